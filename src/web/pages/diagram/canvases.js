// The two canvases: the picture, and over it the rings around the jobs that are pointed at or
// selected, so that a move of the mouse does not paint the picture again.
import { badge, clipped, trace } from "./brush.js";
import { element } from "./elements.js";
import { paintFrame, paintGrid } from "./paint_frame.js";
import { paintJobs, paintLabels, sortOut } from "./paint_jobs.js";
import { chooseMarks, paintKeptLines, paintPromise, paintPromises } from "./paint_promises.js";
import { paintZoneNames, paintZones } from "./paint_zones.js";
import { contextOf } from "./palette.js";
import { boxesOf, tallest } from "./scene.js";
import { createSpecks } from "./specks.js";

/** @typedef {import("./scene.js").Scene} Scene */

/** @param {CanvasRenderingContext2D} context @param {import("./scene.js").Size} size */
function prepare(context, { width, height, ratio }) {
  const { canvas } = context;
  const [across, down] = [Math.round(width * ratio), Math.round(height * ratio)];
  if (canvas.width !== across || canvas.height !== down)
    [canvas.width, canvas.height] = [across, down];
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;
  context.setTransform(ratio, 0, 0, ratio, 0, 0);
  context.textBaseline = "middle";
}

/**
 * @param {CanvasRenderingContext2D} context @param {Scene} scene
 * @param {import("./plan.js").Job} job
 */
function paintRing(context, scene, job) {
  const { plot, palette, view } = scene;
  const boxes = boxesOf(scene, job);
  if (boxes.length === 0) return;
  const showsPromise = job.promised >= view.from && job.promised <= view.until;
  clipped(context, plot, () => {
    for (const [colour, width] of /** @type {const} */ ([
      [palette.surface, 4],
      [palette.text, 2],
    ])) {
      context.strokeStyle = colour;
      context.lineWidth = width;
      for (const box of boxes) {
        trace(context, box, 4, -1);
        context.stroke();
      }
    }
    if (Number.isNaN(job.promised)) return;
    const box = tallest(boxes);
    context.fillStyle = palette.text;
    for (let y = plot.y; showsPromise && y < box.y + box.height; y += 5) {
      context.fillRect(scene.x(job.promised) - 0.5, y, 1, 2);
    }
    paintPromise(context, scene, job, box, true);
  });
  if (!showsPromise) return;
  context.font = scene.font(600);
  badge(context, "promised", scene.x(job.promised), plot.y / 2, palette.accent, palette.surface);
}

export function createCanvases() {
  const [lower, upper] = [element("canvas"), element("canvas")];
  const [picture, rings] = [contextOf(lower), contextOf(upper)];
  const specks = createSpecks();
  return {
    elements: [lower, upper],

    /** Gives the number of matching jobs in view. @param {Scene} scene @param {boolean} filtered */
    paintPicture(scene, filtered) {
      prepare(picture, scene.size);
      paintGrid(picture, scene);
      paintZones(picture, scene);
      const sorted = sortOut(scene, specks);
      const marks = chooseMarks(scene, sorted.blocks, sorted.ownSpecks);
      paintKeptLines(picture, scene, marks);
      paintJobs(picture, scene, specks, sorted);
      paintPromises(picture, scene, marks);
      paintFrame(picture, scene, filtered);
      paintLabels(picture, scene, sorted.blocks);
      paintZoneNames(picture, scene);
      return sorted.drawn;
    },

    /** @param {Scene} scene @param {(import("./plan.js").Job | null)[]} jobs */
    paintRings(scene, jobs) {
      upper.hidden = !jobs.some(Boolean);
      if (upper.hidden) return;
      prepare(rings, scene.size);
      rings.clearRect(0, 0, scene.size.width, scene.size.height);
      for (const job of new Set(jobs)) if (job) paintRing(rings, scene, job);
    },
  };
}
