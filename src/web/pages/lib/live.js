// Keeps views up to date from the server's event stream.
//
// A hidden tab closes its stream and asks for nothing: a browser allows only six connections to a
// server, and nobody is looking.
import { urlOf } from "./api.js";

const TOPICS = ["plan", "job", "node", "message"];
const LONGEST_PAUSE = 30_000;
const SHORTEST_PAUSE = 1000;

/** Has an event for each topic, and "resumed" when some may have been missed. */
const news = new EventTarget();

/**
 * Listens until `signal` aborts. `onLink` is told whenever the stream opens or breaks.
 * @param {string} path @param {(up: boolean) => void} onLink @param {AbortSignal} signal
 */
export function listen(path, onLink, signal) {
  /** @type {EventSource | undefined} */
  let stream;
  let retry = 0;
  let pause = SHORTEST_PAUSE;

  function close() {
    clearTimeout(retry);
    stream?.close();
  }

  function open() {
    close();
    if (document.hidden || signal.aborted) return;
    stream = new EventSource(urlOf(path));
    for (const topic of TOPICS) {
      stream.addEventListener(topic, () => news.dispatchEvent(new Event(topic)));
    }
    stream.onopen = () => {
      pause = SHORTEST_PAUSE;
      onLink(true);
      news.dispatchEvent(new Event("resumed"));
    };
    // By itself the browser would give up for good after a refusal.
    stream.onerror = () => {
      close();
      retry = setTimeout(open, pause);
      pause = Math.min(2 * pause, LONGEST_PAUSE / 3);
      onLink(false);
    };
  }

  document.addEventListener("visibilitychange", open, { signal });
  signal.addEventListener("abort", close);
  open();
}

/**
 * Runs `load` now, after each event of `topics`, and at least every `every` ms. Runs never
 * overlap, and each is followed by a rest of twice its length, so a slow server is asked less.
 * Returns a function that asks for a run with no rest before it.
 * @param {AbortSignal} signal @param {string[]} topics @param {() => Promise<void>} load
 */
export function follow(signal, topics, load, every = LONGEST_PAUSE) {
  let timer = 0;
  let running = false;
  let restUntil = 0;
  /** @type {"none" | "soon" | "now"} */
  let wish = "none";

  function schedule() {
    clearTimeout(timer);
    if (running || signal.aborted) return;
    const rest = Math.max(0, restUntil - performance.now());
    const delay = { now: 0, soon: rest, none: Math.max(rest, every) }[wish];
    timer = setTimeout(() => document.hidden || run(), delay);
  }

  async function run() {
    const began = performance.now();
    running = true;
    wish = "none";
    try {
      await load();
    } finally {
      const now = performance.now();
      running = false;
      restUntil = now + Math.min(Math.max(SHORTEST_PAUSE, 2 * (now - began)), LONGEST_PAUSE);
      schedule();
    }
  }

  function wishSoon() {
    if (wish === "none") wish = "soon";
    schedule();
  }

  for (const topic of [...topics, "resumed"]) news.addEventListener(topic, wishSoon, { signal });
  document.addEventListener("visibilitychange", wishSoon, { signal });
  signal.addEventListener("abort", () => clearTimeout(timer));
  void run();
  return () => {
    wish = "now";
    schedule();
  };
}
