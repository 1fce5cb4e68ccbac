// The window on the plan: a period, and a range of rows. Views are values; each move makes one.
import { DAY, HOUR, MINUTE, SECOND } from "./clock.js";

/**
 * @typedef {{from: number, until: number, top: number, rows: number}} View
 * @typedef {import("./plan.js").Model} Model
 */

const SHORTEST = 5 * SECOND;
const LONGEST = 7300 * DAY;
const FARTHEST = 400 * 365 * DAY;
/** A long replay opens on so many jobs. All at once would be a blur. */
const LEGIBLE_JOBS = 600;

/** @param {number} value @param {number} least @param {number} most */
export const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

/** @param {number[]} values Not empty. @param {number} share */
function quantile(values, share) {
  return Float64Array.from(values).sort()[Math.round((values.length - 1) * share)];
}

/** @param {View} view @param {number} nodes @returns {View} */
export function confined(view, nodes) {
  const all = Math.max(1, nodes);
  const rows = clamp(view.rows, 1, all);
  const from = clamp(view.from, -FARTHEST, FARTHEST);
  return { from, until: from + view.until - view.from, top: clamp(view.top, 0, all - rows), rows };
}

/** By shares of the window. @param {View} view @param {number} right @param {number} down */
export function panned(view, right, down) {
  const shift = (view.until - view.from) * right;
  const { from, until, top, rows } = view;
  return { from: from + shift, until: until + shift, top: top + rows * down, rows };
}

/** @param {View} view @param {number} factor @param {number} pivot The share that stays put. */
export function zoomedInTime(view, factor, pivot) {
  const before = view.until - view.from;
  const span = clamp(before / factor, SHORTEST, LONGEST);
  const from = view.from + (before - span) * pivot;
  return { ...view, from, until: from + span };
}

/** @param {View} view @param {number} factor @param {number} pivot @param {number} nodes */
export function zoomedInRows(view, factor, pivot, nodes) {
  const rows = clamp(view.rows / factor, 1, Math.max(1, nodes));
  return { ...view, top: view.top + (view.rows - rows) * pivot, rows };
}

/** @param {View} from @param {View} to @param {number} share @returns {View} */
export function between(from, to, share) {
  /** @param {keyof View} key */
  const mix = (key) => from[key] + (to[key] - from[key]) * share;
  return { from: mix("from"), until: mix("until"), top: mix("top"), rows: mix("rows") };
}

/** Moves no more than is needed to show a job. @param {View} view @param {Model} model
 * @param {import("./plan.js").Job} job @returns {View} */
export function revealing(view, model, job) {
  const span = view.until - view.from;
  const row = model.tops[job.firstPiece];
  const inTime = job.start < view.until - span / 100 && job.end > view.from + span / 100;
  const inRows = row >= view.top && row < view.top + view.rows - 0.01;
  const from = inTime ? view.from : job.start - span / 3;
  const top = inRows ? view.top : Math.floor(row) + 0.5 - view.rows / 2;
  return { from, until: from + span, top, rows: view.rows };
}

/** @param {Model} model @param {number} from @param {number} until @returns {View} */
function ofAllNodes(model, from, until) {
  const span = clamp(until - from, 2 * SHORTEST, LONGEST);
  const rows = Math.max(1, model.nodes.length);
  return { from: from - span / 60, until: from + span + span / 60, top: 0, rows };
}

/** Shows every job that passes the filter. @param {Model} model @param {number} now */
export function wholeView(model, now) {
  let [from, until] = [Infinity, -Infinity];
  for (const job of model.jobs) {
    if (!job.matches) continue;
    from = Math.min(from, job.start);
    until = Math.max(until, Number.isFinite(job.end) ? job.end : Math.max(job.start, now || 0));
  }
  return from > until ? aroundNow(model, now || 0) : ofAllNodes(model, from, until);
}

/** @param {Model} model @param {number} now @returns {View} */
function aroundNow(model, now) {
  const past = model.jobs.filter((job) => job.phase === "past").slice(-60);
  const usualRun =
    past.length > 0
      ? quantile(
          past.map((job) => job.end - job.start),
          0.5,
        )
      : 0;
  const coming = model.jobs.filter((job) => job.phase !== "past");
  const ends = coming.map((job) => (Number.isFinite(job.end) ? job.end : job.start + HOUR) - now);
  // A few long jobs, or a distant reservation, must not squeeze all the rest.
  let ahead = ends.length > 0 ? Math.min(quantile(ends, 1), 2.5 * quantile(ends, 0.9)) : 0;
  if (past.length >= 3 && coming.length > 0 && coming.every((job) => job.phase === "running")) {
    // Time limits say little where jobs end long before them.
    ahead = Math.min(ahead, Math.max(20 * usualRun, 3 * (now - coming[0].start)));
  }
  const reserved = model.zones.filter((zone) => zone.kind === "reserved" && zone.end > now);
  if (coming.length === 0 && reserved.length > 0) {
    ahead = Math.min(...reserved.map((zone) => Math.min(zone.end - now, 7 * DAY)));
  }
  if (ahead > 0) {
    ahead = Math.max(ahead, MINUTE / 2);
    const history = now - (model.jobs[0]?.start ?? now);
    return ofAllNodes(model, now - clamp(history, ahead / 12, ahead / 2), now + ahead);
  }
  if (past.length === 0) return ofAllNodes(model, now - HOUR / 4, now + HOUR);
  const sinceLast = now - past[past.length - 1].start;
  const back = Math.max(MINUTE, Math.min(now - past[0].start, 2 * sinceLast + 60 * usualRun));
  return ofAllNodes(model, now - back, now + back / 3);
}

/** What suits the jobs, be they seconds or days long. @param {Model} model @param {number} now */
export function firstView(model, now) {
  if (model.live) return aroundNow(model, now);
  const { jobs } = model;
  if (jobs.length <= 2 * LEGIBLE_JOBS) return wholeView(model, now);
  const from = Math.max(jobs[0].start, model.from);
  const next = jobs.findIndex((job) => job.start > from) + LEGIBLE_JOBS;
  return next < LEGIBLE_JOBS || next >= jobs.length
    ? wholeView(model, now)
    : ofAllNodes(model, from, jobs[next].start);
}
