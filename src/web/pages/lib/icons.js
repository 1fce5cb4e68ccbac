// Line drawings on a grid of 20, in the colour of the text.
import { svg } from "./dom.js";

const RING = "M10 3a7 7 0 1 0 0 14a7 7 0 0 0 0-14";
const PATHS = {
  plan: "M3 5h7M7 10h10M3 15h4M11 15h4M14 5h3",
  jobs: "M7.5 5H17M7.5 10H17M7.5 15H17M3 5h.5M3 10h.5M3 15h.5",
  submit: `${RING}M10 7v6M7 10h6`,
  reserve: "M3.5 5h13v11.5h-13zM3.5 9h13M7 3v3M13 3v3",
  nodes: "M3 4h14v5H3zM3 11h14v5H3zM6 6.5h.5M6 13.5h.5",
  usage: "M4 16v-5M8 16V4M12 16V8M16 16v-3",
  messages: "M3 4h14v9.5H9L5.5 17v-3.5H3z",
  folder: "M2.5 4.5H8L9.5 7h8v9h-15z",
  file: "M5 2.5h6L15.5 7v10.5H5zM11 2.5V7h4.5",
  tokens: "M6.5 10a3.5 3.5 0 1 0 0 7a3.5 3.5 0 0 0 0-7M9 11l7.5-7.5M14 6l2.5 2.5",
  system: "M3 4h14v9.5H3zM7 17h6M10 13.5V17",
  light: "M10 7a3 3 0 1 0 0 6a3 3 0 0 0 0-6M10 2v2M10 16v2M2 10h2M16 10h2M4.5 4.5l1 1" +
    "M14.5 14.5l1 1M4.5 15.5l1-1M14.5 5.5l1-1",
  dark: "M16.5 12A7 7 0 1 1 8 3.5a6.2 6.2 0 0 0 8.5 8.5",
  leave: "M8 3.5H4v13h4M9 10h8M14 7l3 3l-3 3",
  menu: "M3 5h14M3 10h14M3 15h14",
  upload: "M10 13V3.5M6.5 7L10 3.5L13.5 7M3.5 13v3.5h13V13",
  remove: "M3.5 6h13M8 6V3.5h4V6M5 6l1 10.5h8L15 6",
  alert: `${RING}M10 6.5v4M10 13.4v.1`,
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export function icon(name) {
  const traits = { class: "icon", viewBox: "0 0 20 20", "aria-hidden": "true" };
  return svg("svg", traits, svg("path", { d: PATHS[name] }));
}
