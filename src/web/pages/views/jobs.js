// The list of jobs: those that wait or run, or those that have ended.
import { at, get, queryText } from "../lib/api.js";
import { h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { fillIn, filterBar, input, segments, select, valuesOf } from "../lib/forms.js";
import { Pager } from "../lib/table.js";
import { livePart } from "../lib/view.js";
import { empty, heading, meter } from "../lib/widgets.js";
import { hasEnded, isHeld, jobButtons, stateBadge, stateOf } from "./job_parts.js";

/** @import { Job } from "../lib/types.js" */

const MOST_ENDED = 1000;
const LIVE_STATES = ["running", "waiting", "held"];
const ENDED_STATES = ["completed", "failed", "cancelled", "timeout", "out_of_memory", "node_fail"];

/** @param {Job} job */
function title(job) {
  return h("a", { class: "named", href: at`#/jobs/${job.array ? job.id : job.label}` },
    h("span", {}, job.label), " ", job.name);
}

/** @param {Job} job */
function progress(job) {
  if (job.array?.waiting && !isHeld(job)) {
    const { waiting, count, last_promised: last } = job.array;
    return [`${format.number(waiting)} of ${format.counted(count, "task")} to start`,
      last && h("small", {}, `the last by ${format.start(last)}`)];
  }
  if (job.start && !job.array) {
    const run = format.secondsBetween(job.start, job.end);
    const text = `${format.duration(run)} of ${format.duration(job.limit_seconds)}`;
    return hasEnded(job) ? format.duration(run) : meter(run, job.limit_seconds ?? 0, text);
  }
  if (hasEnded(job)) return format.NONE;
  if (job.promised) return `starts by ${format.start(job.promised)}`;
  if (job.expected) return `expected ${format.start(job.expected)}`;
  return h("span", { class: "muted", title: job.why },
    isHeld(job) ? "until released" : format.words(job.reason ?? "no promise yet"));
}

/** @param {Job} job */
function size(job) {
  if (!job.cpu_count) return format.NONE;
  const nodes = job.nodes.length > 0 && job.nodes.length <= 2
    ? format.hostList(job.nodes) : format.counted(job.node_count ?? 1, "node");
  return `${format.counted(job.cpu_count, "CPU")} on ${nodes}`;
}

/** @param {Job} job @param {string} wanted */
function matches(job, wanted) {
  const text = [job.label, job.name, job.user, job.queue, job.project, job.nodes].join(" ");
  return wanted.toLowerCase().split(/\s+/).every((word) => text.toLowerCase().includes(word));
}

/** @param {string[]} states */
function stateOptions(states) {
  return [new Option("Any state", ""), ...states.map((s) => new Option(format.words(s), s))];
}

/** @param {import("../lib/view.js").Page} page */
export function show(page) {
  const states = select("state", [], { "aria-label": "State" });
  const filters = filterBar(onFilter,
    segments("Which jobs", "ended", [["", "Live"], ["true", "Ended"]]),
    select("whose", [["", "Mine"], ["all", "Everyone’s"]], { "aria-label": "Whose jobs" }),
    states,
    input("find", { type: "search", placeholder: "Name, id, queue, node…", "aria-label": "Find" }));
  states.append(...stateOptions(page.query.has("ended") ? ENDED_STATES : LIVE_STATES));
  fillIn(filters, Object.fromEntries(page.query));
  let chosen = valuesOf(filters);

  function onFilter() {
    const before = chosen;
    const { ended } = valuesOf(filters);
    if (ended !== before.ended) {
      states.replaceChildren(...stateOptions(ended ? ENDED_STATES : LIVE_STATES));
    }
    chosen = valuesOf(filters);
    history.replaceState(null, "", `#/jobs${queryText(chosen)}`);
    const asksAnother = ended !== before.ended || chosen.whose !== before.whose ||
      (ended && chosen.state !== before.state);
    if (asksAnother) list.restart();
    pager.turnTo(0);
  }

  /** @returns {Promise<Job[]>} */
  async function load() {
    const { ended, whose, state } = chosen;
    const past = ended && { ended, state, limit: MOST_ENDED };
    return (await get("/jobs", { mine: !whose, ...past })).reverse();
  }

  /** @param {Job[]} all @returns {import("../lib/dom.js").Content} */
  function draw(all) {
    const { ended, whose, state, find } = chosen;
    const jobs = all.filter((job) =>
      (!state || stateOf(job) === state) && (!find || matches(job, find)));
    if (jobs.length === 0) {
      return h("div", { class: "card" }, state || find
        ? empty("jobs", "No job matches", "Try another state, or fewer words.")
        : empty("jobs", ended ? "No job has ended yet" : "Nothing waits or runs",
          h("a", { href: "#/submit" }, "Submit a job"), ", and see at once when it will start."));
    }
    return [
      pager.table([
        ["Job", title, "lead text"],
        Boolean(whose) && ["User", (job) => job.user],
        ["State", stateBadge],
        ["Queue", (job) => job.queue, "minor"],
        ["Size", size],
        [ended ? "Ran for" : "Time", progress],
        Boolean(ended) && ["Ended", (job) => format.time(job.end)],
        Boolean(ended) && ["Status", (job) => job.exit_code ?? format.NONE, "number minor"],
        !ended &&
          ["Actions", (job) => jobButtons(job, job.label, page.session, list.reload), "buttons"],
      ], jobs, (job) => job.label),
      ended && all.length >= MOST_ENDED && h("p", { class: "muted" },
        `These are the newest ${format.number(MOST_ENDED)}. `, h("code", {}, "rota history"),
        " has the rest."),
    ];
  }

  const list = livePart(page, ["plan"], load, draw, 10_000);
  const pager = new Pager(list.redraw);
  page.root.append(
    heading("Jobs", null, h("a", { class: "button primary", href: "#/submit" }, "Submit a job")),
    filters, list.element);
}
