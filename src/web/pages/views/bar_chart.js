// Bars over time. Places are percentages, so the chart fits any width with its text unstretched.
import { h, svg } from "../lib/dom.js";

const LEVELS = [1, 0.75, 0.5, 0.25, 0];
const MOST_LABELS = 5;

/**
 * @param {string} title @param {{label: string, value: number}[]} bars
 * @param {number} top the value at the top of the axis @param {(value: number) => string} text
 */
export function barChart(title, bars, top, text) {
  const slot = 100 / bars.length;
  const labelStep = Math.ceil(bars.length / MOST_LABELS);
  const grid = LEVELS.map((level) => {
    const y = `${100 * (1 - level)}%`;
    return [svg("line", { x1: 0, x2: "100%", y1: y, y2: y }),
      svg("text", { class: "level", x: -8, y, dy: 4 }, text(level * top))];
  });
  const columns = bars.map(({ label, value }, index) => {
    const height = value > 0 ? Math.min(100, Math.max(1, (100 * value) / top)) : 0;
    const across = { x: `${slot * (index + 0.15)}%`, width: `${slot * 0.7}%` };
    return svg("g", {}, svg("title", {}, `${label}: ${text(value)}`),
      svg("rect", { class: "slot", ...across, height: "100%" }),
      svg("rect", { ...across, y: `${100 - height}%`, height: `${height}%`, rx: 2 }),
      (bars.length - 1 - index) % labelStep === 0 &&
        svg("text", { x: `${slot * (index + 0.5)}%`, y: "100%", dy: 18 }, label));
  });
  const inWords = bars.map((bar) => `${bar.label}: ${text(bar.value)}`).join("; ");
  return h("div", { class: "chart" },
    svg("svg", { role: "img", "aria-label": `${title}. ${inWords}` }, grid, columns));
}
