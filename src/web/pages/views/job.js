// One job: why it waits, its promise, its output and its history. For an array, its tasks.
import { at, get } from "../lib/api.js";
import { h, update } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { Pager } from "../lib/table.js";
import { livePart } from "../lib/view.js";
import { badge, card, facts, figures, heading, jobLink, prose, warning } from "../lib/widgets.js";
import { hasEnded, jobButtons, stateBadge } from "./job_parts.js";
import { outputPanel } from "./output.js";

/** @import { Job } from "../lib/types.js" */

/** @param {Job} job */
function times(job) {
  const run = job.start ? format.secondsBetween(job.start, job.end) : null;
  const limit = format.duration(job.limit_seconds);
  const waited = job.start ? format.secondsBetween(job.submit, job.start) : 0;
  return figures([
    ["Submitted", format.time(job.submit)],
    ["Promised", job.promised ? `by ${format.start(job.promised)}` : format.NONE],
    job.start ? ["Started", format.time(job.start),
      waited >= 1 && `after ${format.duration(waited)}`]
      : ["Expected", format.start(hasEnded(job) ? null : job.expected)],
    run === null || job.array ? ["Time limit", limit]
      : [hasEnded(job) ? "Ran for" : "Has run for", format.duration(run), `of ${limit}`],
  ]);
}

/** @param {import("../lib/types.js").JobArray} array */
function taskCounts(array) {
  return figures([
    ["Tasks waiting", format.number(array.waiting),
      array.waiting > 0 && array.last_promised && `last by ${format.start(array.last_promised)}`],
    ["Running", format.number(array.running), array.max_running && `of ${array.max_running}`],
    ["Completed", format.number(array.completed), `of ${format.number(array.count)}`],
    ["Failed", format.number(array.failed), array.dropped > 0 && `and ${array.dropped} dropped`],
  ]);
}

/** @param {string | null | undefined} text */
function code(text) {
  return text && h("code", {}, text);
}

/** @param {Job} job */
function details(job) {
  const nodes = job.nodes.length === 1
    ? h("a", { href: at`#/nodes/${job.nodes[0]}` }, job.nodes[0])
    : job.nodes.length > 0 && format.hostList(job.nodes);
  return card("Details", facts([
    ["Owner", job.user], ["Queue", job.queue], ["Project", job.project],
    ["Reservation", job.reservation], ["Array", job.array_id && jobLink(String(job.array_id))],
    ["Indices", job.array?.indices], ["Failed tasks", job.array?.failed_indices],
    ["Request", code(job.request?.options)], ["CPUs", job.cpu_count], ["Nodes", nodes],
    ["Dependency", code(job.dependency)], ["Command", code(job.command)],
    ["Folder", code(job.directory)], ["Comment", job.comment], ["Exit status", job.exit_code],
    ["CPU time", job.cpu_seconds ? format.duration(job.cpu_seconds) : null],
    ["Efficiency", job.efficiency ? format.percent(job.efficiency) : null],
    ["Peak memory", job.peak_memory_bytes ? format.bytes(job.peak_memory_bytes) : null],
  ]));
}

/** @param {Job} job */
function changes(job) {
  const events = [
    ...job.changes.map((change) => ({
      ...change, state: change.state === "pending" ? "waiting" : change.state })),
    ...job.withdrawn_promises.map((withdrawn) => ({
      at: withdrawn.at, state: "promise moved",
      note: `It was by ${format.start(withdrawn.promised)}: ${format.words(withdrawn.cause)}.`,
    })),
  ].sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  return events.length > 0 && card("History", h("ol", { class: "history" }, events.map((event) =>
    h("li", {}, h("time", { datetime: event.at }, format.time(event.at, true)), badge(event.state),
      event.note && h("span", {}, event.note)))));
}

/** Those that have become jobs of their own. @param {Job} array @returns {Promise<Job[]>} */
async function tasksOf(array) {
  if (!array.start) return [];
  const [live, ended] = await Promise.all([
    get("/jobs", { user: array.user }),
    get("/jobs", { user: array.user, ended: true, since: array.submit })]);
  /** @type {Job[]} */
  const tasks = [...live, ...ended].filter((job) => job.array_id === array.id);
  // One that ended between the two answers is in both.
  return [...new Map(tasks.map((task) => [task.label, task])).values()]
    .sort((a, b) => Number(a.array_index) - Number(b.array_index));
}

/** @param {import("../lib/view.js").Page} page */
export function show(page) {
  const output = outputPanel(page);
  const record = h("div", { class: "columns" });

  async function load() {
    /** @type {Job} */
    const job = [await get(at`/jobs/${page.name}`)].flat()[0];
    output.setJob(job);
    update(record, details(job), changes(job));
    return { job, tasks: job.array ? await tasksOf(job) : [] };
  }

  /** @param {{job: Job, tasks: Job[]}} data */
  function draw({ job, tasks }) {
    const title = [h("span", { class: "muted" }, page.name), " ", job.name, " ", stateBadge(job)];
    return [
      heading(title, h("span", { class: "why" }, prose(job.why)),
        jobButtons(job, page.name, page.session, part.reload)),
      (job.warnings ?? []).map(warning),
      job.redacted && warning(`this job is ${job.user}’s, so its request and output are private`),
      times(job),
      job.array && taskCounts(job.array),
      tasks.length > 0 && pager.table([
        ["Task", (task) => jobLink(task.label), "lead"],
        ["State", stateBadge],
        ["Nodes", (task) => format.hostList(task.nodes)],
        ["Started", (task) => format.time(task.start)],
        ["Ended", (task) => format.time(task.end)],
        ["Status", (task) => task.exit_code ?? format.NONE, "number"],
      ], tasks, (task) => task.label),
    ];
  }

  const part = livePart(page, ["plan"], load, draw, 10_000);
  const pager = new Pager(part.redraw, 20);
  page.root.append(h("a", { class: "back", href: "#/jobs" }, "All jobs"), part.element,
    output.element, record);
}
