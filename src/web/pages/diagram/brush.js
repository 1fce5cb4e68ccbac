// Small things that every painter draws.

/** @typedef {import("./scene.js").Box} Box */

/** @param {CanvasRenderingContext2D} context @param {Box} box @param {() => void} paint */
export function clipped(context, box, paint) {
  context.save();
  context.beginPath();
  context.rect(box.x, box.y, box.width, box.height);
  context.clip();
  paint();
  context.restore();
}

/**
 * Starts a path around `box`, so far inside it.
 * @param {CanvasRenderingContext2D} context @param {Box} box @param {number} radius
 * @param {number} [inset]
 */
export function trace(context, box, radius, inset = 0) {
  const [width, height] = [box.width - 2 * inset, box.height - 2 * inset];
  context.beginPath();
  context.roundRect(box.x + inset, box.y + inset, width, height, radius);
}

/**
 * As much of `text` as fits, or nothing if that would be too little to read.
 * @param {CanvasRenderingContext2D} context @param {string} text @param {number} room
 */
export function fitted(context, text, room) {
  if (room < 12) return "";
  const letters = Array.from(text.slice(0, 400));
  let candidate = letters.join("");
  for (let count = letters.length; ;) {
    const { width } = context.measureText(candidate);
    if (width <= room) return candidate;
    count = Math.min(count - 1, Math.floor((count * room) / width));
    if (count < 3) return "";
    candidate = `${letters.slice(0, count).join("").trimEnd()}…`;
  }
}

/**
 * Text on a rounded plate that is centred on a point.
 * @param {CanvasRenderingContext2D} context @param {string} text @param {number} x
 * @param {number} y @param {string} plate @param {string} ink
 */
export function badge(context, text, x, y, plate, ink) {
  const width = Math.ceil(context.measureText(text).width) + 14;
  trace(context, { x: Math.round(x - width / 2), y: Math.round(y - 9), width, height: 18 }, 9);
  context.fillStyle = plate;
  context.fill();
  context.fillStyle = ink;
  context.textAlign = "center";
  context.fillText(text, x, Math.round(y) + 0.5);
  context.textAlign = "left";
}
