// The jobs. One that has ended is a flat, faded block; one that runs is solid; a planned one is
// hollow, with a dashed edge. Blocks too small for that are specks in three strengths.
import { clipped, fitted, trace } from "./brush.js";
import { boxesOf, tallest } from "./scene.js";

/**
 * @typedef {import("./plan.js").Job} Job
 * @typedef {import("./scene.js").Box} Box
 * @typedef {import("./scene.js").Scene} Scene
 * @typedef {ReturnType<typeof import("./specks.js").createSpecks>} Specks
 * @typedef {{job: Job, boxes: Box[]}} Block A job's pieces that are large enough for a shape.
 */

const LEAST_SHAPE = 8;
const RADIUS = 3;
/** Past so many, shapes lose their round corners and dashes, which cost most of their time. */
const MOST_FINE_BLOCKS = 700;
const MOST_RINGED_SPECKS = 300;

/** A replay is all past, and would be all faded. @param {Scene} scene @param {Job} job */
const lookOf = (scene, job) => (scene.model.live ? job.phase : "running");

/** @param {Scene} scene @param {Job} job */
function fillOf(scene, job) {
  const { faded, solid, tint } = scene.palette.shades[job.colour];
  return { past: faded, running: solid, planned: tint }[lookOf(scene, job)].css;
}

/**
 * Fills in the specks, and gives what remains to be drawn and the number of matching jobs in view.
 * This loop is most of a large frame.
 * @param {Scene} scene @param {Specks} specks
 */
export function sortOut(scene, specks) {
  const { model, view, plot, palette } = scene;
  const { tops, bottoms } = model;
  const { ratio } = scene.size;
  const [across, down] = [plot.width * ratio, plot.height * ratio];
  const [perMillisecond, perRow] = [across / (view.until - view.from), down / view.rows];
  const [least, lastRow] = [LEAST_SHAPE * ratio, view.top + view.rows];
  specks.begin(Math.max(1, Math.round(across)), Math.max(1, Math.round(down)));
  /** @type {Block[]} */ const blocks = [];
  /** @type {Job[]} */ const ownSpecks = [];
  let drawn = 0;
  // Shadows first, so that none covers a match that shares its pixel.
  for (const matching of [false, true]) {
    for (const job of model.jobs) {
      if (job.start > view.until) break;
      if (job.end < view.from || job.matches !== matching) continue;
      const left = Math.round(Math.max(-least, (job.start - view.from) * perMillisecond));
      const end = Math.round(Math.min(across + least, (job.end - view.from) * perMillisecond));
      const right = Math.max(left + 1, end - left > 3 ? end - 1 : end);
      const look = lookOf(scene, job);
      const shades = palette.shades[job.colour];
      const ink = look === "running" ? shades.solid : look === "past" ? shades.faded : shades.light;
      const { pixel } = matching ? ink : palette.ghost;
      /** @type {Box[] | null} */
      let boxes = null;
      let seen = false;
      for (let piece = job.firstPiece; piece < job.endPiece; piece++) {
        if (bottoms[piece] <= view.top || tops[piece] >= lastRow) continue;
        seen = true;
        const top = Math.round(Math.max(-least, (tops[piece] - view.top) * perRow));
        const foot = Math.round(Math.min(down + least, (bottoms[piece] - view.top) * perRow));
        const bottom = Math.max(top + 1, foot - top > 3 ? foot - 1 : foot);
        if (!matching || end - left < least || foot - top < least) {
          specks.fill(left, top, right, bottom, pixel);
          continue;
        }
        const [width, height] = [(end - left) / ratio - 1, (foot - top) / ratio - 1];
        (boxes ??= []).push({ x: plot.x + left / ratio, y: plot.y + top / ratio, width, height });
      }
      if (!seen || !matching) continue;
      drawn++;
      if (boxes) blocks.push({ job, boxes });
      else if (model.marksOwn && job.source.mine) ownSpecks.push(job);
    }
  }
  return { blocks, ownSpecks, drawn };
}

/**
 * @param {CanvasRenderingContext2D} context @param {Scene} scene @param {Job} job
 * @param {Box} box @param {boolean} fine
 */
function paintShape(context, scene, job, box, fine) {
  const shades = scene.palette.shades[job.colour];
  const look = lookOf(scene, job);
  const own = scene.model.marksOwn && job.source.mine;
  context.fillStyle = fillOf(scene, job);
  if (fine) {
    trace(context, box, RADIUS);
    context.fill();
  } else {
    context.fillRect(box.x, box.y, box.width, box.height);
  }
  if (look !== "planned" && !own) return;
  const { palette } = scene;
  context.strokeStyle = !own ? shades.solid.css : look === "past" ? palette.muted : palette.text;
  context.lineWidth = own && look !== "past" ? 1.5 : 1;
  const inset = context.lineWidth / 2;
  if (fine) {
    context.setLineDash(look === "planned" ? [4, 2.5] : []);
    trace(context, box, RADIUS - inset, inset);
    context.stroke();
  } else {
    context.strokeRect(box.x + inset, box.y + inset, box.width - 2 * inset, box.height - 2 * inset);
  }
}

/** @param {CanvasRenderingContext2D} context @param {Scene} scene @param {Box} box */
function paintCross(context, scene, box) {
  const [x, y] = [
    box.x + box.width - Math.min(8, box.width / 2),
    box.y + Math.min(9, box.height / 2),
  ];
  context.beginPath();
  for (const side of [-2.5, 2.5]) {
    context.moveTo(x - 2.5, y - side);
    context.lineTo(x + 2.5, y + side);
  }
  context.strokeStyle = scene.model.live ? scene.palette.danger : scene.palette.surface;
  context.lineWidth = 1.5;
  context.stroke();
}

/**
 * @param {CanvasRenderingContext2D} context @param {Scene} scene @param {Job} job
 * @param {Box} box
 */
function paintLabel(context, scene, job, box) {
  const { plot } = scene;
  const [x, y] = [Math.max(box.x, plot.x) + 6, Math.max(box.y, plot.y)];
  const room = Math.min(box.x + box.width, plot.x + plot.width) - x - (job.failed ? 15 : 4);
  const height = Math.min(box.y + box.height, plot.y + plot.height) - y;
  if (height < 12 || room < 14) return;
  const { label, name, user } = job.source;
  const shades = scene.palette.shades[job.colour];
  /** On a plate, so that no line crosses it out.
   * @param {string} text @param {number} left @param {number} middle */
  const write = (text, left, middle) => {
    context.fillStyle = fillOf(scene, job);
    context.fillRect(left - 1, middle - 5, context.measureText(text).width + 2, 9);
    context.fillStyle = (lookOf(scene, job) === "running" ? shades.onSolid : shades.onTint).css;
    context.fillText(text, left, middle);
  };
  context.font = scene.font(600);
  const whole = name ? fitted(context, name, room) : "";
  // A number that is cut short would be another job's.
  const title = whole || (label && context.measureText(label).width <= room ? label : "");
  if (!title) return;
  const twoLines = height >= 42;
  const baseline = scene.snap(y + (twoLines ? 12 : Math.min(12, height / 2) + 0.5));
  write(title, x, baseline);
  const used = twoLines ? 0 : context.measureText(title).width + 6;
  context.font = scene.font(400);
  const rest = [title === label ? null : label, scene.model.severalUsers && user].filter(Boolean);
  for (; rest.length > 0 && room - used > 14; rest.pop()) {
    const text = (title === label && !twoLines ? "· " : "") + rest.join(" · ");
    if (context.measureText(text).width > room - used) continue;
    write(text, x + used, baseline + (twoLines ? 14 : 0));
    break;
  }
}

/**
 * @param {CanvasRenderingContext2D} context @param {Scene} scene @param {Specks} specks
 * @param {ReturnType<typeof sortOut>} sorted
 */
export function paintJobs(context, scene, specks, { blocks, ownSpecks }) {
  specks.paint(context, scene.plot);
  clipped(context, scene.plot, () => {
    const fine = blocks.length <= MOST_FINE_BLOCKS;
    for (const { job, boxes } of blocks) {
      for (const box of boxes) paintShape(context, scene, job, box, fine);
    }
    context.setLineDash([]);
    if (ownSpecks.length > MOST_RINGED_SPECKS) return;
    context.strokeStyle = scene.palette.text;
    context.lineWidth = 1;
    for (const job of ownSpecks.filter((each) => each.phase !== "past")) {
      for (const box of boxesOf(scene, job)) {
        context.strokeRect(box.x - 0.5, box.y - 0.5, box.width + 1, box.height + 1);
      }
    }
  });
}

/** @param {CanvasRenderingContext2D} context @param {Scene} scene @param {Block[]} blocks */
export function paintLabels(context, scene, blocks) {
  clipped(context, scene.plot, () => {
    for (const { job, boxes } of blocks) {
      for (const box of boxes) paintLabel(context, scene, job, box);
      if (job.failed) paintCross(context, scene, tallest(boxes));
    }
  });
}
