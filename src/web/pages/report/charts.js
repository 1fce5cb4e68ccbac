// The report's two charts: how long jobs waited, and how full the machine was.
import { clockFor, DAY, durationText, HOUR, MINUTE, SECOND } from "../diagram/clock.js";
import { counted } from "../diagram/elements.js";
import { busyShares, milliseconds } from "../diagram/plan.js";
import { barChart } from "./bars.js";

/** @typedef {import("../diagram/plan.js").Model} Model */

const WAIT_BOUNDS = [SECOND, MINUTE, 10 * MINUTE, HOUR, 6 * HOUR, DAY, 7 * DAY];
const PERIODS = 120;

/** @param {number} share */
export function percentText(share) {
  if (share > 0 && share < 0.0005) return "<0.1%";
  return share < 1 && share >= 0.9995 ? ">99.9%" : `${Number((100 * share).toFixed(1))}%`;
}

/** @param {Model} model */
export function waitChart({ jobs }) {
  const waits = Float64Array.from(
    jobs,
    (job) => job.start - milliseconds(job.source.submit),
  ).sort();
  const counts = new Array(WAIT_BOUNDS.length + 1).fill(0);
  for (const wait of waits) counts[WAIT_BOUNDS.findLastIndex((bound) => wait >= bound) + 1]++;
  const names = [...WAIT_BOUNDS.map((bound) => `<${durationText(bound)}`), "longer"].with(
    0,
    "none",
  );
  const most = Math.max(...counts, 1);
  const bars = counts.map((count, index) => ({
    share: count / most,
    title: `${names[index]}: ${counted(count, "job")}`,
    figure: count > 0 ? percentText(count / jobs.length) : "",
  }));
  /** @param {number} share */
  const within = (share) => durationText(waits[Math.ceil(waits.length * share) - 1] ?? 0);
  return barChart(
    "Waits",
    `The median wait was ${within(0.5)}. Nine jobs in ten waited at most ${within(0.9)}, ` +
      `and 99 in 100 at most ${within(0.99)}.`,
    bars,
    names.map((text, index) => ({ at: (index + 0.5) / names.length, text })),
    bars.map((bar) => bar.title).join(", "),
  );
}

/** @param {Model} model @param {number} from @param {number} until */
export function useChart(model, from, until) {
  const clock = clockFor(model.dated);
  const shares = [...busyShares(model, from, until, PERIODS)];
  const period = (until - from) / PERIODS;
  const range = `${percentText(Math.min(...shares))} to ${percentText(Math.max(...shares))}`;
  return barChart(
    "Utilisation",
    `The share of the machine in use in each ${durationText(Math.max(SECOND, period))}: ${range}.`,
    shares.map((share, index) => ({
      share,
      title: `${clock.text(from + index * period)}: ${percentText(share)}`,
    })),
    clock
      .ticks(from, until, 7)
      .map(({ time, text }) => ({ at: (time - from) / (until - from), text }))
      .filter(({ at }) => at > 0.03 && at < 0.97),
    `Utilisation over time, from ${range}`,
  );
}
