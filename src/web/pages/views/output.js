// The end of a job's output, followed while the job runs.
import { at, get, urlOf } from "../lib/api.js";
import { h, update } from "../lib/dom.js";
import { bytes } from "../lib/format.js";
import { filterBar, segments, valuesOf } from "../lib/forms.js";
import { follow } from "../lib/live.js";
import { card, failure } from "../lib/widgets.js";
import { hasEnded } from "./job_parts.js";

/** @import { Job, Output } from "../lib/types.js" */

const KEPT = 200_000;
const COLOURS_AND_MOVES = new RegExp(`${String.fromCharCode(27)}\\[[0-?]*[ -/]*[@-~]`, "g");

/** Without colour codes, and with only the last state of a line that a progress bar redraws.
 * @param {string} text */
function asOnScreen(text) {
  return text.replace(COLOURS_AND_MOVES, "").split("\n")
    .map((line) => line.split("\r").findLast(Boolean) ?? "").join("\n");
}

/** The last KEPT characters or so of one file. */
class Tail {
  text = "";
  size = 0;
  /** Whether the beginning is missing. */
  cut = false;
  /** Whether the job had ended before the last read, and that reached the file's end. */
  whole = false;
  #next = -KEPT;

  /** @param {string} label @param {string} stream @param {boolean} ended */
  async read(label, stream, ended) {
    /** @type {Output} */
    const part = await get(at`/jobs/${label}/output`, { stream, offset: this.#next });
    if (part.offset !== this.#next) [this.text, this.cut] = ["", part.offset > 0];
    this.text += part.text;
    // Cutting seldom lets a reader keep their place and their selection.
    if (this.text.length > 1.5 * KEPT) [this.text, this.cut] = [this.text.slice(-KEPT), true];
    this.size = part.size;
    this.whole = ended && (part.next_offset >= part.size || part.text === "");
    this.#next = part.size - part.next_offset > KEPT ? -KEPT : part.next_offset;
  }
}

/** Hidden until `setJob` gives it a job whose output the viewer may read.
 * @param {import("../lib/view.js").Page} page */
export function outputPanel({ session, signal }) {
  /** @type {Job | undefined} */
  let job;
  let tail = new Tail();
  const shown = new Text();
  const screen = h("pre", { class: "output", tabindex: 0, role: "region", "aria-label": "Output" },
    shown);
  const errors = h("div");
  const footer = h("p", { class: "muted small" });
  const streams = filterBar(restart,
    segments("Stream", "stream", [["stdout", "stdout"], ["stderr", "stderr"]]));
  const element = card("Output", [errors, screen, footer], streams);
  element.hidden = true;

  /** @param {Job} current */
  function draw(current) {
    const text = asOnScreen(tail.text);
    const atEnd = screen.scrollHeight - screen.scrollTop - screen.clientHeight < 24;
    if (text.startsWith(shown.data)) shown.appendData(text.slice(shown.length));
    else shown.data = text;
    if (atEnd) screen.scrollTop = screen.scrollHeight;
    const silence = current.start ? "Nothing yet." : "It will show here once the job starts.";
    screen.dataset.empty = text ? "" : hasEnded(current) ? "There is no output." : silence;

    const path = valuesOf(streams).stream === "stderr" ? current.stderr : current.stdout;
    const inHome = path?.startsWith(`${session.home}/`) && path.slice(session.home.length + 1);
    const href = inHome && tail.size > 0 && urlOf("/files/content", { path: inHome });
    update(footer, tail.cut && `The end of ${bytes(tail.size)} in `, h("code", {}, path),
      href && [" · ", h("a", { href, download: "" }, "Download")]);
  }

  const readNow = follow(signal, [], async () => {
    const [current, reading] = [job, tail];
    if (!current || element.hidden || reading.whole) return;
    try {
      if (current.start) {
        await reading.read(current.label, valuesOf(streams).stream, hasEnded(current));
      }
      if (reading !== tail) return;
      update(errors);
      draw(current);
    } catch (error) {
      if (reading === tail) update(errors, failure(error));
    }
  }, 1000);

  function restart() {
    tail = new Tail();
    readNow();
  }

  /** @param {Job} fresh */
  function setJob(fresh) {
    const anotherRun = !job || job.start !== fresh.start;
    job = fresh;
    element.hidden = fresh.redacted || Boolean(fresh.array);
    // By default both streams go to one file.
    streams.hidden = !fresh.stderr || fresh.stderr === fresh.stdout;
    if (anotherRun) restart();
  }

  return { element, setJob };
}
