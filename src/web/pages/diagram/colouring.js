// Which colour each job gets. A user or a queue keeps its colour while the page is open.
import { BAD, GOOD, HUE_COUNT, NEUTRAL } from "./palette.js";

/**
 * @typedef {"user" | "queue" | "project" | "name" | "state"} Aspect
 * @typedef {{text: string, colour: number}} Key
 * @typedef {import("./plan.js").Job} Job
 */

/** @type {Record<string, number>} */
const STATE_COLOURS = {
  running: 0,
  completing: 6,
  pending: 3,
  completed: GOOD,
  cancelled: NEUTRAL,
};

/** The values that jobs have, the commonest first. @param {Job[]} jobs @param {Aspect} aspect */
export function valuesOf(jobs, aspect) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const job of jobs) {
    const value = job.source[aspect];
    if (value) counts.set(value, (counts.get(value) ?? 0) + 1);
  }
  return [...counts].sort((a, b) => b[1] - a[1]).map(([value]) => value);
}

export function createColouring() {
  /** @type {Partial<Record<Aspect, Map<string, number>>>} */
  const given = {};

  /** Sets each job's `colour`. @param {Job[]} jobs @param {Aspect} aspect @returns {Key[]} */
  return (jobs, aspect) => {
    const values = valuesOf(jobs, aspect);
    // The viewer comes first, and so has the same colour every day.
    const viewer = aspect === "user" && jobs.find((job) => job.source.mine)?.source.user;
    if (viewer) values.unshift(...values.splice(values.indexOf(viewer), 1));
    const before = given[aspect];
    /** @type {Map<string, number>} */
    const colours = new Map();
    const uses = new Array(HUE_COUNT).fill(0);
    for (const value of values) {
      const kept = aspect === "state" ? (STATE_COLOURS[value] ?? BAD) : before?.get(value);
      if (kept === undefined) continue;
      colours.set(value, kept);
      if (kept < HUE_COUNT) uses[kept]++;
    }
    for (const value of values.filter((each) => !colours.has(each))) {
      const rarest = uses.indexOf(Math.min(...uses));
      colours.set(value, rarest);
      uses[rarest]++;
    }
    given[aspect] = colours;
    const unknown = values.length > 0 ? NEUTRAL : 0;
    for (const job of jobs) job.colour = colours.get(job.source[aspect] ?? "") ?? unknown;
    return values.map((text) => ({ text, colour: colours.get(text) ?? unknown }));
  };
}
