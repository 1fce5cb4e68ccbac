// Under the diagram: what its shapes and colours mean, how many jobs it has, and its keys.
import { counted, countText, element } from "./elements.js";

const MOST_KEYS = 8;
const CONTROLS = [
  ["Drag, or arrow keys", "move"],
  ["Wheel, or + −", "zoom in time"],
  ["Alt+wheel, or ] [", "zoom across nodes"],
  ["Pinch", "zoom both ways"],
  ["0", "fit all jobs"],
  ["f", "follow the present"],
  ["j k", "next and previous job"],
  ["Enter", "open the job"],
  ["/", "find jobs"],
];

export const KEYS_TEXT =
  "Press j and k for the next and previous job, Enter to open it, the arrow keys to move, " +
  "and plus and minus to zoom.";

/** @param {string} look @param {string} text @param {string} [colour] */
function entry(look, text, colour) {
  const swatch = element("i", { class: `diagram-swatch ${look}` });
  if (colour) swatch.style.background = colour;
  return element("li", {}, swatch, element("span", {}, text));
}

export function createLegend() {
  const shapes = element("ul", { "aria-label": "Shapes" });
  const colours = element("ul", { "aria-label": "Colours" });
  const count = element("span", { class: "diagram-count" });
  const rows = CONTROLS.flatMap(([how, what]) => [element("dt", {}, how), element("dd", {}, what)]);
  const help = element("details", {}, element("summary", {}, "Keys"), element("dl", {}, ...rows));
  const end = element("div", { class: "diagram-end" }, count, help);
  return {
    element: element("div", { class: "diagram-legend" }, shapes, colours, end),
    /**
     * @param {import("./plan.js").Model} model @param {number} matching
     * @param {import("./colouring.js").Key[]} keys @param {import("./palette.js").Palette} palette
     */
    show(model, matching, keys, palette) {
      const { live, jobs, zones } = model;
      /** @param {string} kind */
      const has = (kind) => zones.some((zone) => zone.kind === kind);
      /** @type {[boolean, string, string][]} */
      const looks = [
        [live, "past", "Ended"],
        [live, "running", "Running"],
        [live, "planned", "Planned"],
        [model.marksOwn, "own", "Mine"],
        [jobs.some((job) => !Number.isNaN(job.promised)), "promise", "Promised by"],
        [jobs.some((job) => job.failed), "failed", live ? "Failed" : "Cut short"],
        [has("reserved"), "reserved", "Reserved"],
        [has("down"), "down", "Down"],
        [has("drained"), "drained", "Drained"],
        [has("resting"), "resting", "Not ready"],
      ];
      shapes.replaceChildren(
        ...looks.flatMap(([used, look, text]) => (used ? entry(look, text) : [])),
      );
      colours.replaceChildren(
        ...keys
          .slice(0, MOST_KEYS)
          .map(({ text, colour }) => entry("hue", text, palette.shades[colour].solid.css)),
      );
      if (keys.length > MOST_KEYS) {
        colours.append(element("li", {}, `and ${countText(keys.length - MOST_KEYS)} more`));
      }
      count.textContent = [
        (matching < jobs.length ? `${countText(matching)} of ` : "") + counted(jobs.length, "job"),
        model.later > 0 && `${countText(model.later)} more later`,
        model.unplanned > 0 && `${countText(model.unplanned)} more not planned yet`,
        model.truncated && "some are left out",
      ]
        .filter(Boolean)
        .join(" · ");
    },
  };
}
