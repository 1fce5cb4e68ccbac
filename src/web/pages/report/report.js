// The page of `rota simulate --html`: a replay's figures, its diagram and its charts.
import { clockFor, durationText, SECOND } from "../diagram/clock.js";
import { createDiagram } from "../diagram/diagram.js";
import { counted, countText, element } from "../diagram/elements.js";
import { milliseconds, readPlan } from "../diagram/plan.js";
import { percentText, useChart, waitChart } from "./charts.js";

/**
 * @typedef {Record<string, number | null>} Summary As in `rota simulate --json`.
 * @typedef {{policy: string, summary: Summary}} Outcome
 * @typedef {Outcome & {trace: string, dated: boolean, others?: Outcome[],
 *   plan: import("../diagram/plan.js").Plan}} Report
 */

/** @param {number} seconds */
const secondsText = (seconds) => durationText(seconds * SECOND);

/** A key of the summary, its name, and its form.
 * @type {[string, string, (value: number) => string][]} */
const FIGURES = [
  ["jobs", "Jobs", countText],
  ["mean_wait", "Mean wait", secondsText],
  ["max_wait", "Longest wait", secondsText],
  ["mean_bounded_slowdown", "Mean bounded slowdown", (value) => value.toFixed(value < 10 ? 2 : 1)],
  ["utilization", "Utilisation", percentText],
  ["broken_promises", "Broken promises", countText],
  ["promised_at_submit", "Promised at submission", countText],
  ["mean_promised_wait", "Mean promised wait", secondsText],
  ["refused", "Refused", countText],
  ["cut_short", "Cut short", countText],
  ["skipped", "Skipped in the trace", countText],
];
const HEADLINE_FIGURES = 6;

/** Null for what does not apply. @param {Summary} summary @param {typeof FIGURES[0]} figure */
function figureText(summary, [key, , text]) {
  const value = summary[key];
  const applies = !key.includes("promise") || summary.mean_promised_wait != null;
  return value != null && applies ? text(value) : null;
}

/** @param {Summary} summary */
function headline(summary) {
  const tiles = FIGURES.slice(0, HEADLINE_FIGURES).flatMap((figure) => {
    const text = figureText(summary, figure);
    if (text === null) return [];
    return element("div", { class: "card" }, element("dt", {}, figure[1]), element("dd", {}, text));
  });
  return element("dl", { class: "figures" }, ...tiles);
}

/** @param {Outcome[]} outcomes */
function comparison(outcomes) {
  const heads = outcomes.map(({ policy }) => element("th", { scope: "col" }, policy));
  const rows = FIGURES.flatMap((figure) => {
    const texts = outcomes.map(({ summary }) => figureText(summary, figure));
    if (texts.every((text) => text === null)) return [];
    const cells = texts.map((text) => element("td", {}, text ?? "–"));
    return element("tr", {}, element("th", { scope: "row" }, figure[1]), ...cells);
  });
  return element(
    "section",
    { class: "card table" },
    element("h2", {}, outcomes.length > 1 ? "Side by side" : "All figures"),
    element(
      "table",
      {},
      element("thead", {}, element("tr", {}, element("td"), ...heads)),
      element("tbody", {}, ...rows),
    ),
  );
}

/** @param {HTMLElement} page @param {Report} report */
function showReport(page, report) {
  const plan = { ...report.plan, dated: report.dated };
  const model = readPlan(plan);
  const { jobs } = model;
  const clock = clockFor(report.dated);
  const from = milliseconds(plan.from, 0);
  const until = Math.max(from + SECOND, milliseconds(plan.until, 0));
  const facts = [
    `policy: ${report.policy}`,
    counted(
      plan.nodes.length,
      plan.nodes.some((node) => node.name.includes("..")) ? "row" : "node",
    ),
    durationText(until - from) + (report.dated ? ` from ${clock.text(from)}` : ""),
  ];
  const extent =
    `The figures are of the whole trace, and the pictures of ${counted(jobs.length, "job")} ` +
    `up to ${clock.text(until)}. For others, give rota simulate the option --skip TIME.`;
  const isPart = model.truncated || jobs.length < (report.summary.jobs ?? 0);
  const picture = element("div", { class: "picture" });
  const charts = jobs.length > 0 ? [waitChart(model), useChart(model, from, until)] : [];
  document.title = `${report.trace} · Rota simulation`;
  page.replaceChildren(
    element(
      "header",
      {},
      element("p", { class: "kind" }, "Rota simulation"),
      element("h1", {}, report.trace),
      element("p", {}, facts.join(" · ")),
    ),
    headline(report.summary),
    ...(isPart ? [element("p", { class: "extent" }, extent)] : []),
    picture,
    element("div", { class: "charts" }, ...charts),
    comparison([report, ...(report.others ?? [])]),
  );
  createDiagram(picture).setPlan(plan);
}

const [page, data] = [document.querySelector("main"), document.getElementById("report")];
if (page && data) showReport(page, JSON.parse(data.textContent));
