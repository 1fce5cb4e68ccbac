// What is said of the thing under the pointer: in the tooltip, and to a screen reader.
import { durationText } from "./clock.js";
import { counted, element } from "./elements.js";
import { isLate } from "./paint_promises.js";
import { busyShares, milliseconds } from "./plan.js";
import { contains, zoneAt } from "./scene.js";
import { clamp } from "./view.js";

/**
 * @typedef {import("./scene.js").Scene} Scene
 * @typedef {{title: string, rows: [string, string | null | undefined][]}} Details
 */

const MOST_RANGES = 3;

/** @param {Scene} scene @param {number[][]} ranges Each starts with a first row and a count. */
function nodesText({ model }, ranges) {
  /** @type {number[][]} */
  const joined = [];
  for (const [first, count] of [...ranges].sort((a, b) => a[0] - b[0])) {
    const last = joined.at(-1);
    if (last && first <= last[1]) last[1] = Math.max(last[1], first + count);
    else joined.push([first, first + count]);
  }
  const names = joined.slice(0, MOST_RANGES).map(([first, end]) => {
    const name = model.nodes[first]?.name;
    return end - first > 1 ? `${name} to ${model.nodes[end - 1]?.name}` : name;
  });
  const total = joined.reduce((sum, [first, end]) => sum + end - first, 0);
  const list = names.join(", ") + (joined.length > MOST_RANGES ? ", …" : "");
  return total > 2 ? `${total}: ${list}` : list;
}

/** @param {Scene} scene @param {number} time */
function momentText({ clock, now }, time) {
  if (!Number.isFinite(time)) return null;
  const text = clock.text(time, now);
  if (Number.isNaN(now)) return text;
  const distance = durationText(time - now);
  return time > now ? `${text} (in ${distance})` : `${text} (${distance} ago)`;
}

/** @param {Scene} scene @param {import("./plan.js").Job} job @returns {Details} */
export function jobDetails(scene, job) {
  const { source, phase } = job;
  const promised = momentText(scene, job.promised);
  const waited = job.start - milliseconds(source.submit);
  const length = Number.isFinite(job.end) ? durationText(job.end - job.start) : "none";
  return {
    title: [source.label, source.name].filter(Boolean).join(" ") || "Booked",
    rows: [
      ["State", source.state.replaceAll("_", " ")],
      ["User", source.user && source.user + (source.mine && scene.model.marksOwn ? " (you)" : "")],
      ["Queue", source.queue],
      ["Project", source.project],
      ["Nodes", nodesText(scene, source.places)],
      ["CPUs", scene.model.live ? String(source.cpus ?? job.cpus) : null],
      [phase === "planned" ? "Expected" : "Started", momentText(scene, job.start)],
      ["Promised by", promised],
      ["Late by", isLate(job) ? durationText(job.start - job.promised) : null],
      ["Waited", phase !== "planned" && waited >= 1000 ? durationText(waited) : null],
      [phase === "past" ? "Ran for" : "Time limit", length],
    ],
  };
}

/**
 * Of a point with no job: a node's name, the strip, a reservation or an outage.
 * @param {Scene} scene @param {number} x @param {number} y @returns {Details | null}
 */
export function placeDetails(scene, x, y) {
  const { model, plot, strip } = scene;
  if (contains(strip, x, y)) {
    const [share] = busyShares(model, scene.timeAt(x), scene.timeAt(x + 1), 1);
    const title = `${Math.round(share * 100)}% of ${counted(model.capacity, "CPU")}`;
    return { title, rows: [["At", momentText(scene, scene.timeAt(x))]] };
  }
  const node = model.nodes[Math.floor(scene.rowAt(y))];
  if (node && contains({ ...plot, x: 0, width: plot.x }, x, y)) {
    const { name, state, reason, cpus } = node;
    return {
      title: name,
      rows: [
        ["State", state],
        ["Reason", reason],
        ["CPUs", String(cpus)],
      ],
    };
  }
  const zone = zoneAt(scene, x, y);
  if (!zone) return null;
  return {
    title: zone.title,
    rows: [
      [zone.kind === "reserved" ? "Owner" : "Reason", zone.detail],
      ["Nodes", nodesText(scene, zone.nodes)],
      ["From", momentText(scene, zone.start)],
      ["Until", momentText(scene, zone.end)],
    ],
  };
}

/** @param {Details} details */
export function spoken({ title, rows }) {
  const known = rows.filter(([, value]) => value);
  return `${[title, ...known.map(([name, value]) => `${name}: ${value}`)].join(". ")}.`;
}

export function createTooltip() {
  const tip = element("div", { class: "diagram-tip", "aria-hidden": "true", hidden: "" });
  return {
    element: tip,
    hide() {
      tip.hidden = true;
    },
    /**
     * Beside `anchor`, on the side that has room.
     * @param {Details} details @param {import("./scene.js").Box} anchor
     * @param {import("./scene.js").Size} within
     */
    show({ title, rows }, anchor, within) {
      const cells = rows.flatMap(([name, value]) =>
        value ? [element("dt", {}, name), element("dd", {}, value)] : [],
      );
      tip.replaceChildren(element("strong", {}, title), element("dl", {}, ...cells));
      tip.hidden = false;
      const [width, height] = [tip.offsetWidth, tip.offsetHeight];
      const [right, left] = [anchor.x + anchor.width + 14, anchor.x - 14 - width];
      const [below, above] = [anchor.y + anchor.height + 12, anchor.y - 12 - height];
      const beside = right + width <= within.width || left >= 0;
      const x = right + width <= within.width ? right : beside ? left : anchor.x;
      const y = beside ? anchor.y : below + height <= within.height ? below : above;
      tip.style.left = `${clamp(x, 4, within.width - width - 4)}px`;
      tip.style.top = `${clamp(y, 4, within.height - height - 4)}px`;
    },
  };
}
