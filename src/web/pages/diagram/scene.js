// One frame's geometry: where times and rows fall on the canvas, and what lies under a point.
// Lengths are CSS pixels, on whole device pixels.
import { clockFor } from "./clock.js";
import { clamp } from "./view.js";

/**
 * @typedef {import("./plan.js").Job} Job
 * @typedef {import("./plan.js").Model} Model
 * @typedef {{x: number, y: number, width: number, height: number}} Box
 * @typedef {{width: number, height: number, ratio: number}} Size
 * @typedef {ReturnType<typeof createScene>} Scene
 */

const AXIS_HEIGHT = 32;
const STRIP_HEIGHT = 46;
/** How far a box is followed past the edge. A canvas is slow, or wrong, with far larger ones. */
const OVERHANG = 8;

/** The height past which rows would only grow fat. @param {Model} model */
export function wantedHeight(model) {
  const rowHeight = clamp(model.mostCpus * 30, 44, 240);
  return AXIS_HEIGHT + Math.max(180, model.nodes.length * rowHeight) + STRIP_HEIGHT;
}

/**
 * @param {Model} model @param {import("./view.js").View} view @param {number} now
 * @param {Size} size @param {import("./palette.js").Palette} palette
 */
export function createScene(model, view, now, size, palette) {
  const { width, height, ratio } = size;
  /** @param {number} length */
  const snap = (length) => Math.round(length * ratio) / ratio;
  const longestName = model.nodes.reduce((most, node) => Math.max(most, node.name.length), 0);
  const left = snap(clamp(24 + 6.8 * longestName, 54, Math.max(54, Math.min(170, width / 5))));
  const top = snap(AXIS_HEIGHT);
  const bottom = snap(Math.max(top + 1, height - STRIP_HEIGHT));
  /** @type {Box} */
  const plot = { x: left, y: top, width: Math.max(1, width - left), height: bottom - top };
  const perMillisecond = plot.width / (view.until - view.from);
  const rowHeight = plot.height / view.rows;
  /** @param {number} time */
  const x = (time) =>
    snap(clamp(left + (time - view.from) * perMillisecond, left - OVERHANG, width + OVERHANG));
  /** @param {number} row */
  const y = (row) =>
    snap(clamp(top + (row - view.top) * rowHeight, top - OVERHANG, bottom + OVERHANG));
  const clock = clockFor(model.dated);
  return {
    model,
    view,
    now,
    size,
    palette,
    clock,
    plot,
    /** @type {Box} */
    strip: { x: left, y: bottom + 9, width: plot.width, height: STRIP_HEIGHT - 9 },
    rowHeight,
    ticks: clock.ticks(view.from, view.until, Math.max(2, plot.width / 78)),
    hairline: 1 / ratio,
    snap,
    x,
    y,
    /** @param {number} at */
    timeAt: (at) => view.from + (at - left) / perMillisecond,
    /** @param {number} at */
    rowAt: (at) => view.top + (at - top) / rowHeight,
    /** @param {number} weight @param {number} [pixels] */
    font: (weight, pixels = 11) => `${weight} ${pixels}px ${palette.font}`,
  };
}

/** A job's pieces that are in view. @param {Scene} scene @param {Job} job @returns {Box[]} */
export function boxesOf(scene, job) {
  const { model, view } = scene;
  if (job.start > view.until || job.end < view.from) return [];
  const x = scene.x(job.start);
  const width = Math.max(scene.hairline, scene.x(job.end) - x);
  const boxes = [];
  for (let piece = job.firstPiece; piece < job.endPiece; piece++) {
    if (model.bottoms[piece] <= view.top || model.tops[piece] >= view.top + view.rows) continue;
    const y = scene.y(model.tops[piece]);
    const height = Math.max(scene.hairline, scene.y(model.bottoms[piece]) - y);
    boxes.push({ x, y, width, height });
  }
  return boxes;
}

/** @param {Box[]} boxes Not empty. */
export const tallest = (boxes) =>
  boxes.reduce((best, box) => (box.height > best.height + 1 ? box : best));

/** @param {Box} box @param {number} x @param {number} y */
export const contains = (box, x, y) =>
  x >= box.x && x <= box.x + box.width && y >= box.y && y <= box.y + box.height;

/**
 * The nearest job that passes the filter, if one is within `reach` pixels.
 * @param {Scene} scene @param {number} x @param {number} y @param {number} reach
 */
export function jobAt(scene, x, y, reach) {
  if (!contains(scene.plot, x, y)) return null;
  const [earliest, latest] = [scene.timeAt(x - reach), scene.timeAt(x + reach)];
  /** @type {Job | null} */
  let nearest = null;
  let least = reach;
  for (const job of scene.model.jobs) {
    if (job.start > latest) break;
    if (job.end < earliest || !job.matches) continue;
    for (const box of boxesOf(scene, job)) {
      const across = Math.max(0, box.x - x, x - box.x - box.width);
      const distance = across + Math.max(0, box.y - y, y - box.y - box.height);
      if (distance <= least) [nearest, least] = [job, distance];
    }
  }
  return nearest;
}

/** @param {Scene} scene @param {number} x @param {number} y */
export function zoneAt(scene, x, y) {
  if (!contains(scene.plot, x, y)) return undefined;
  const [time, row] = [scene.timeAt(x), scene.rowAt(y)];
  return scene.model.zones.find(
    (zone) =>
      zone.start <= time &&
      time < zone.end &&
      zone.nodes.some(([first, count]) => row >= first && row < first + count),
  );
}
