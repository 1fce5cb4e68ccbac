// What every view is given, and the part of a view that shows live data.
import { h, update } from "./dom.js";
import { follow } from "./live.js";
import { failure, loading } from "./widgets.js";

/**
 * @typedef {object} Page
 * @property {HTMLElement} root  empty, for the view to fill
 * @property {import("./types.js").Session} session
 * @property {string} name  what follows the view's own name in the address, such as a job's label
 * @property {URLSearchParams} query
 * @property {AbortSignal} signal  aborts when the user leaves the view
 */

/**
 * An element that shows what `load` gives, and follows `topics`. If a later load fails, the last
 * good data stays below the error.
 * @template Data
 * @param {Page} page @param {string[]} topics @param {() => Promise<Data>} load
 * @param {(data: Data) => import("./dom.js").Content} draw @param {number} [every]
 */
export function livePart(page, topics, load, draw, every) {
  const element = h("div", { class: "stack" }, loading());
  /** @type {{data: Data} | undefined} */
  let last;
  /** @type {unknown} */
  let error;
  let asked = 0;

  function redraw() {
    if (last || error) update(element, error ? failure(error) : null, last && draw(last.data));
  }

  const loadNow = follow(page.signal, topics, async () => {
    const question = asked;
    const answer = await load().then((data) => ({ data }), (cause) => ({ cause }));
    if (question !== asked || page.signal.aborted) return;
    if ("data" in answer) last = answer;
    error = "cause" in answer ? answer.cause : undefined;
    redraw();
  }, every);

  /** Loads afresh, and ignores an answer that is on its way. */
  function reload() {
    asked += 1;
    loadNow();
  }

  /** Likewise, when the question has changed and the data on show is of no more use. */
  function restart() {
    last = error = undefined;
    update(element, loading());
    reload();
  }

  return { element, redraw, reload, restart };
}
