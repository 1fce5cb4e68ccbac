// Bar charts made of plain elements, so that they follow the theme and the width, and print.
import { element } from "../diagram/elements.js";

/**
 * @typedef {object} Bar
 * @property {number} share Of the chart's height.
 * @property {string} title For the pointer.
 * @property {string} [figure] Above the bar.
 *
 * @typedef {{at: number, text: string}} Mark `at` is a share of the chart's width.
 */

/**
 * @param {string} heading @param {string} remark @param {Bar[]} bars @param {Mark[]} marks
 * @param {string} spoken What a screen reader says instead.
 */
export function barChart(heading, remark, bars, marks, spoken) {
  const columns = bars.map(({ share, title, figure }) => {
    const bar = element("i", {}, figure ? element("span", {}, figure) : "");
    bar.style.height = `${100 * share}%`;
    return element("div", { title }, bar);
  });
  const labels = marks.map(({ at, text }) => {
    const label = element("span", {}, text);
    label.style.left = `${100 * at}%`;
    return label;
  });
  const look = bars.some((bar) => bar.figure) ? "bars apart" : "bars";
  return element(
    "section",
    { class: "card" },
    element("h2", {}, heading),
    element("p", {}, remark),
    element("div", { class: look, role: "img", "aria-label": spoken }, ...columns),
    element("div", { class: "marks", "aria-hidden": "true" }, ...labels),
  );
}
