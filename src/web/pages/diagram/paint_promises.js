// Promises: a diamond at the time by which a job was to start, tied to its start by a line. One
// that has been kept is history: its diamond is small, and its line passes behind the jobs.
import { clipped } from "./brush.js";
import { SECOND } from "./clock.js";
import { boxesOf, tallest } from "./scene.js";

/**
 * @typedef {import("./plan.js").Job} Job
 * @typedef {import("./paint_jobs.js").Block} Block
 * @typedef {import("./scene.js").Scene} Scene
 */

/** More marks than one to so many square pixels would hide the jobs. */
const AREA_PER_MARK = 6000;
const LEAST_HEIGHT = 10;

/** @param {Job} job */
export const isLate = (job) => job.start > job.promised + 2 * SECOND;

/** @param {Job} job */
const isKept = (job) => job.phase !== "planned" && !isLate(job);

/** Under the label, and on the lower edge where the block has no room for both.
 * @param {import("./scene.js").Box} box */
const levelIn = (box) => Math.round(box.y + box.height - (box.height >= 26 ? 6 : 1)) + 0.5;

/**
 * @param {CanvasRenderingContext2D} context @param {Scene} scene @param {Job} job
 * @param {import("./scene.js").Box} box @param {boolean} strong
 */
export function paintPromise(context, scene, job, box, strong) {
  const { palette } = scene;
  const [start, x] = [scene.x(job.start), scene.x(job.promised)];
  const y = levelIn(box);
  const quiet = !strong && isKept(job);
  const radius = strong ? 5 : quiet ? 2.5 : 3.5;
  const own = strong || (scene.model.marksOwn && job.source.mine);
  const usual = own ? palette.text : palette.shades[job.colour].onTint.css;
  const ink = isLate(job) ? palette.danger : usual;
  context.strokeStyle = context.fillStyle = ink;
  if (!quiet) {
    // The line is faint where it crosses other jobs.
    const within = strong ? x : Math.min(x, box.x + box.width);
    context.fillRect(start, y - 0.5, within - start, strong ? 1.5 : 1);
    context.globalAlpha = 0.3;
    context.fillRect(within, y - 0.5, x - within, 1);
  }
  context.globalAlpha = quiet ? 0.6 : 1;
  context.beginPath();
  context.moveTo(x - radius, y);
  context.lineTo(x, y - radius);
  context.lineTo(x + radius, y);
  context.lineTo(x, y + radius);
  context.closePath();
  context.strokeStyle = palette.surface;
  context.lineWidth = 2;
  context.stroke();
  context.fill();
  context.globalAlpha = 1;
}

/**
 * Marks as many kinds of job as there is room for: late ones, the viewer's, those that wait, and
 * then those that have started. Zooming in or filtering makes room.
 * @param {Scene} scene @param {Block[]} blocks @param {Job[]} ownSpecks
 */
export function chooseMarks(scene, blocks, ownSpecks) {
  const waitingSpecks = ownSpecks.filter((job) => job.phase === "planned");
  const marks = [
    ...blocks.filter(({ boxes }) => tallest(boxes).height >= LEAST_HEIGHT),
    ...waitingSpecks.map((job) => ({ job, boxes: boxesOf(scene, job) })),
  ].filter(({ job, boxes }) => {
    // The promise of a job that started when it was to says nothing more than its block.
    const apart = Math.abs(scene.x(job.promised) - scene.x(job.start)) >= 4;
    return boxes.length > 0 && !Number.isNaN(job.promised) && (job.phase === "planned" || apart);
  });
  /** @param {Job} job */
  const rank = (job) => {
    if (isLate(job)) return 0;
    if (job.phase !== "planned") return job.phase === "running" ? 3 : 4;
    return scene.model.marksOwn && job.source.mine ? 1 : 2;
  };
  let room = (scene.plot.width * scene.plot.height) / AREA_PER_MARK;
  return [0, 1, 2, 3, 4].flatMap((wanted) => {
    const kind = marks.filter(({ job }) => rank(job) === wanted);
    room -= kind.length;
    return room < 0 ? [] : kind;
  });
}

/** To be painted before the jobs.
 * @param {CanvasRenderingContext2D} context @param {Scene} scene @param {Block[]} marks */
export function paintKeptLines(context, scene, marks) {
  clipped(context, scene.plot, () => {
    context.globalAlpha = 0.25;
    for (const { job, boxes } of marks.filter((mark) => isKept(mark.job))) {
      const [start, y] = [scene.x(job.start), levelIn(tallest(boxes))];
      context.fillStyle = scene.palette.shades[job.colour].onTint.css;
      context.fillRect(start, y - 0.5, scene.x(job.promised) - start, 1);
    }
    context.globalAlpha = 1;
  });
}

/** @param {CanvasRenderingContext2D} context @param {Scene} scene @param {Block[]} marks */
export function paintPromises(context, scene, marks) {
  clipped(context, scene.plot, () => {
    for (const { job, boxes } of marks) paintPromise(context, scene, job, tallest(boxes), false);
  });
}
