// The cluster's use over a range of time, below the projects' grants.
import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { duration, hours, number, percent } from "../lib/format.js";
import { filterBar, segments, select, valuesOf } from "../lib/forms.js";
import { Pager } from "../lib/table.js";
import { livePart } from "../lib/view.js";
import { card, empty, figures, heading, meter } from "../lib/widgets.js";
import { barChart } from "./bar_chart.js";
import { grantsPart } from "./grants.js";

/** @import { Figures, Usage } from "../lib/types.js" */

const REFRESH = 300_000;

/** Every day or month of the range, since a report has no row for an idle one.
 * @param {number} days @param {boolean} monthly */
function periodsOf(days, monthly) {
  const now = new Date();
  const count = monthly ? 12 : days;
  return Array.from({ length: count }, (_, index) => {
    const back = count - 1 - index;
    const date = new Date(Date.UTC(now.getFullYear(), now.getMonth() - (monthly ? back : 0),
      monthly ? 1 : now.getDate() - back));
    return date.toISOString().slice(0, monthly ? 7 : 10);
  });
}

/** @param {string[]} periods @param {Figures[]} rows */
function charts(periods, rows) {
  const byName = new Map(rows.map((row) => [row.name ?? "", row]));
  // The cluster's days may be ahead of the browser's.
  const names = [...new Set([...periods, ...byName.keys()])].sort();
  /** @param {(row: Figures) => number | null} valueOf */
  const bars = (valueOf) => names.map((name) => {
    const row = byName.get(name);
    const label = new Date(name).toLocaleDateString(undefined,
      { timeZone: "UTC", month: "short", day: name.length > 7 ? "numeric" : undefined });
    return { label, value: (row && valueOf(row)) ?? 0 };
  });
  const waits = bars((row) => row.mean_wait_seconds);
  const longest = Math.max(...waits.map((bar) => bar.value));
  const waitTop = [60, 240, 1200, 3600, 14_400, 43_200].find((top) => top >= longest) ??
    Math.ceil(longest / 86_400) * 86_400;
  return h("div", { class: "columns" },
    card("Utilisation", barChart("Utilisation", bars((row) => row.utilisation), 1, percent)),
    card("Mean wait", barChart("Mean wait", waits, waitTop, duration)));
}

/** @param {import("../lib/view.js").Page} page */
export function show(page) {
  const filters = filterBar(() => report.reload(),
    segments("Range", "days",
      [["7", "7 days"], ["30", "30 days"], ["90", "90 days"], ["365", "A year"]]),
    select("by", ["project", "user", "queue", "node"].map((by) => [by, `By ${by}`]),
      { "aria-label": "Rows of the table" }));

  async function load() {
    const { days, by } = valuesOf(filters);
    const monthly = days === "365";
    const periods = periodsOf(Number(days), monthly);
    const since = monthly ? `${periods[0]}-01` : periods[0];
    /** @type {Usage[]} */
    const [overTime, shares] = await Promise.all([monthly ? "month" : "day", by]
      .map((grouping) => get("/usage", { by: grouping, since })));
    return { periods, by, overTime, shares };
  }

  /** @param {Awaited<ReturnType<typeof load>>} data @returns {import("../lib/dom.js").Content} */
  function draw({ periods, by, overTime, shares: { rows, others, total } }) {
    if (total.jobs === 0) {
      return h("div", { class: "card" }, empty("usage", "No job has run in this time"));
    }
    const sorted = rows.toSorted((a, b) => b.cpu_hours - a.cpu_hours);
    return [
      figures([["Utilisation", percent(total.utilisation)], ["CPU-hours", hours(total.cpu_hours)],
        ["Jobs", number(total.jobs)], ["Mean wait", duration(total.mean_wait_seconds)]]),
      charts(periods, overTime.rows),
      pager.table([
        [by[0].toUpperCase() + by.slice(1), (row) => row.name ?? "(none)", "lead text"],
        ["CPU-hours", (row) => meter(row.cpu_hours, total.cpu_hours, hours(row.cpu_hours))],
        ["Jobs", (row) => number(row.jobs), "number"],
        ["Utilisation", (row) => percent(row.utilisation), "number"],
        ["Mean wait", (row) => duration(row.mean_wait_seconds), "number"],
        ["Efficiency", (row) => percent(row.efficiency), "number"],
      ], others ? [...sorted, { ...others, name: "(others)" }] : sorted, (row) => row.name ?? ""),
    ];
  }

  const report = livePart(page, [], load, draw, REFRESH);
  const pager = new Pager(report.redraw, 20);
  page.root.append(
    heading("Usage", "A job is charged for the CPUs that it holds, for as long as it runs."),
    grantsPart(page), filters, report.element);
}
