// Blocks too small for a shape, written straight into pixels. A canvas takes about a microsecond
// for a rectangle, and a year's replay has millions.
import { contextOf } from "./palette.js";

export function createSpecks() {
  const canvas = document.createElement("canvas");
  const context = contextOf(canvas);
  let image = new ImageData(1, 1);
  let pixels = new Uint32Array(image.data.buffer);
  let [width, height] = [1, 1];
  let used = false;

  return {
    /** In device pixels, as is the rest. @param {number} across @param {number} down */
    begin(across, down) {
      if (across !== width || down !== height) {
        [width, height] = [canvas.width, canvas.height] = [across, down];
        image = new ImageData(width, height);
        pixels = new Uint32Array(image.data.buffer);
      } else if (used) {
        pixels.fill(0);
      }
      used = false;
    },

    /**
     * @param {number} left @param {number} top @param {number} right @param {number} bottom
     * @param {number} pixel
     */
    fill(left, top, right, bottom, pixel) {
      const [first, end] = [Math.max(0, left), Math.min(width, right)];
      for (let row = Math.max(0, top); row < bottom && row < height; row++) {
        for (let at = row * width + first; at < row * width + end; at++) pixels[at] = pixel;
      }
      used = true;
    },

    /** @param {CanvasRenderingContext2D} target @param {import("./scene.js").Box} box */
    paint(target, box) {
      if (!used) return;
      context.putImageData(image, 0, 0);
      target.drawImage(canvas, box.x, box.y, box.width, box.height);
    },
  };
}
