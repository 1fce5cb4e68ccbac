// What surrounds the jobs: the grid, both axes, the strip of CPUs in use, and the present.
import { badge, fitted } from "./brush.js";
import { busyShares, troubleOf } from "./plan.js";
import { clamp } from "./view.js";

/** @typedef {import("./scene.js").Scene} Scene */

const ROW_STEPS = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10000, 50000, 200000];

/** The rows that get a name and a line. @param {Scene} scene */
function namedRows({ model, view, rowHeight }) {
  const step = ROW_STEPS.find((each) => each * rowHeight >= (each === 1 ? 13 : 26)) ?? 1e6;
  const end = Math.min(model.nodes.length, view.top + view.rows);
  const rows = [];
  for (let row = Math.floor(view.top / step) * step; row < end; row += step) rows.push(row);
  return rows;
}

/** @param {CanvasRenderingContext2D} context @param {Scene} scene */
export function paintGrid(context, scene) {
  const { plot, palette, size, hairline } = scene;
  context.fillStyle = palette.surface;
  context.fillRect(0, 0, size.width + 1, size.height + 1);
  if (scene.model.live) {
    context.fillStyle = palette.bygone;
    context.fillRect(
      plot.x,
      plot.y,
      clamp(scene.x(scene.now) - plot.x, 0, plot.width),
      plot.height,
    );
  }
  context.fillStyle = palette.grid;
  for (const row of namedRows(scene)) {
    const y = scene.y(row) - hairline;
    if (y > plot.y) context.fillRect(0, y, size.width, hairline);
  }
  for (const tick of scene.ticks) {
    context.fillStyle = tick.major ? palette.rule : palette.grid;
    context.fillRect(scene.x(tick.time), plot.y, hairline, plot.height);
  }
}

/** @param {CanvasRenderingContext2D} context @param {Scene} scene */
function paintNodeAxis(context, scene) {
  const { model, view, plot, palette } = scene;
  const bottom = plot.y + plot.height;
  const end = Math.min(model.nodes.length, view.top + view.rows);
  for (let row = Math.floor(view.top); row < end; row++) {
    const trouble = troubleOf(model.nodes[row].state);
    if (!trouble) continue;
    const y = Math.max(plot.y, scene.y(row));
    context.fillStyle = palette.zones[trouble].edge;
    context.fillRect(plot.x - 4, y, 3, Math.max(2, Math.min(bottom, scene.y(row + 1)) - y - 1));
  }
  context.font = scene.font(500);
  context.textAlign = "right";
  for (const row of namedRows(scene)) {
    const [top, foot] = [Math.max(plot.y, scene.y(row)), Math.min(bottom, scene.y(row + 1))];
    const y = scene.rowHeight >= 13 ? (top + foot) / 2 : scene.y(row) + 7;
    if (y < plot.y + 5 || y > bottom - 5) continue;
    const { name, state } = model.nodes[row];
    const trouble = troubleOf(state);
    context.fillStyle = trouble ? palette.zones[trouble].text : palette.muted;
    // Names differ at their ends, so a long one loses its beginning.
    const fits = fitted(context, name, plot.x - 14).length;
    const text = fits < name.length ? `…${name.slice(name.length - fits + 1)}` : name;
    context.fillText(text, plot.x - 10, scene.snap(y) + 0.5);
  }
  context.textAlign = "left";
  if (view.rows < model.nodes.length) {
    const perRow = plot.height / model.nodes.length;
    const length = Math.max(12, view.rows * perRow);
    context.fillStyle = palette.muted;
    context.fillRect(1, Math.min(plot.y + view.top * perRow, bottom - length), 3, length);
  }
}

/** @param {CanvasRenderingContext2D} context @param {Scene} scene */
function paintTimeAxis(context, scene) {
  const { plot, palette, size, view, now, hairline } = scene;
  const y = plot.y / 2;
  const showsNow = now >= view.from && now <= view.until;
  context.font = scene.font(600);
  context.fillStyle = palette.text;
  context.fillText(scene.clock.context(view.from, view.until), 10, y);
  context.textAlign = "center";
  for (const tick of scene.ticks) {
    const x = scene.x(tick.time);
    context.fillStyle = palette.rule;
    context.fillRect(x, plot.y - 5, hairline, 5);
    context.font = scene.font(tick.major ? 600 : 400);
    const half = context.measureText(tick.text).width / 2;
    const covered = showsNow && Math.abs(x - scene.x(now)) < half + 22;
    if (covered || x - half < plot.x || x + half > size.width - 2) continue;
    context.fillStyle = tick.major ? palette.text : palette.muted;
    context.fillText(tick.text, x, y);
  }
  context.textAlign = "left";
  context.fillStyle = palette.rule;
  context.fillRect(0, plot.y - hairline, size.width, hairline);
  context.fillRect(0, plot.y + plot.height, size.width, hairline);
  context.fillRect(plot.x - hairline, plot.y, hairline, plot.height);
  if (!showsNow) return;
  const x = scene.x(now);
  context.fillStyle = palette.text;
  context.fillRect(scene.snap(x - 0.75), y, scene.snap(1.5), size.height - y);
  context.font = scene.font(600);
  badge(context, "now", x, y, palette.text, palette.surface);
}

/** @param {CanvasRenderingContext2D} context @param {Scene} scene @param {boolean} filtered */
function paintStrip(context, scene, filtered) {
  const { model, view, strip, palette } = scene;
  const count = Math.ceil(strip.width);
  const bottom = strip.y + strip.height;
  const present = model.live ? scene.x(scene.now) - strip.x : count;
  for (const shadow of filtered ? [true, false] : [false]) {
    busyShares(model, view.from, view.until, count, !shadow).forEach((share, part) => {
      context.fillStyle = shadow
        ? palette.ghost.css
        : part < present
          ? palette.busy
          : palette.booked;
      const [left, right] = [scene.snap(strip.x + part), scene.snap(strip.x + part + 1)];
      context.fillRect(left, bottom - share * strip.height, right - left, share * strip.height);
    });
  }
  context.fillStyle = palette.grid;
  context.fillRect(strip.x, strip.y - scene.hairline, strip.width, scene.hairline);
  context.font = scene.font(400, 10);
  context.fillStyle = palette.muted;
  context.textAlign = "right";
  context.fillText("100%", strip.x - 10, strip.y + 2);
  context.fillText("in use", strip.x - 10, bottom - 10);
  context.textAlign = "left";
}

/** @param {CanvasRenderingContext2D} context @param {Scene} scene @param {boolean} filtered */
export function paintFrame(context, scene, filtered) {
  paintStrip(context, scene, filtered);
  paintNodeAxis(context, scene);
  paintTimeAxis(context, scene);
}
