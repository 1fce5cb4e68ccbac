// The page's theme as colours for a canvas, and the shades in which jobs are drawn.

/**
 * @typedef {[number, number, number]} Rgb
 * @typedef {{css: string, pixel: number}} Ink `pixel` is how an ImageData holds it.
 * @typedef {Record<"solid" | "light" | "tint" | "faded" | "onSolid" | "onTint", Ink>} Shades
 * @typedef {ReturnType<typeof readPalette>} Palette
 */

/** White text is legible on the first of each pair, and dark text on the second. */
const HUES = [
  ["#2f6fdb", "#6ea3fb"],
  ["#c25a10", "#f5a259"],
  ["#0b8272", "#41c6b0"],
  ["#8250d0", "#b494f5"],
  ["#c93a78", "#f287b4"],
  ["#55801c", "#9fca5e"],
  ["#0b7ba3", "#55c0e6"],
  ["#96700a", "#e0c052"],
  ["#5056b8", "#9599e8"],
  ["#96573f", "#cf9e88"],
];
export const HUE_COUNT = HUES.length;
/** Colours that mean something. They follow the hues in `shades`. */
export const NEUTRAL = HUE_COUNT;
export const GOOD = HUE_COUNT + 1;
export const BAD = HUE_COUNT + 2;

/** @param {HTMLCanvasElement} canvas @param {CanvasRenderingContext2DSettings} [settings] */
export function contextOf(canvas, settings) {
  const context = canvas.getContext("2d", settings);
  if (!context) throw new Error("this browser cannot draw on a canvas");
  return context;
}

/** @param {Rgb} from @param {Rgb} to @param {number} share @returns {Ink} */
function mix(from, to, share) {
  const [red, green, blue] = from.map((part, at) => Math.round(part + (to[at] - part) * share));
  const [pixel] = new Uint32Array(Uint8Array.of(red, green, blue, 255).buffer);
  return { css: `rgb(${red} ${green} ${blue})`, pixel };
}

/** @param {string} colour @param {number} slant 1 or -1. @param {number} ratio */
function hatching(colour, slant, ratio) {
  const tile = document.createElement("canvas");
  const size = (tile.width = tile.height = Math.round(7 * ratio));
  const context = contextOf(tile);
  context.strokeStyle = colour;
  context.lineWidth = ratio;
  for (const shift of [-size, 0, size]) {
    context.moveTo(shift - size, size / 2 + slant * 1.5 * size);
    context.lineTo(shift + 2 * size, size / 2 - slant * 1.5 * size);
  }
  context.stroke();
  const pattern = context.createPattern(tile, "repeat");
  pattern?.setTransform(new DOMMatrix().scale(1 / ratio));
  return pattern ?? colour;
}

/** @param {HTMLElement} within @param {number} ratio Device pixels to a CSS pixel. */
export function readPalette(within, ratio) {
  // The theme may use any notation of CSS, so the browser resolves and paints each colour.
  const probe = within.appendChild(document.createElement("span"));
  const sample = contextOf(document.createElement("canvas"), { willReadFrequently: true });
  /** @param {string} colour @returns {Rgb} */
  const resolve = (colour) => {
    probe.style.color = colour;
    sample.fillStyle = colour.startsWith("#") ? colour : getComputedStyle(probe).color;
    sample.fillRect(0, 0, 1, 1);
    const [red, green, blue] = sample.getImageData(0, 0, 1, 1).data;
    return [red, green, blue];
  };
  const [surface, text, muted, accent, danger, ok, warn] =
    "surface text muted accent danger ok warn".split(" ").map((name) => resolve(`var(--${name})`));
  const dark = surface[1] < text[1];
  const hues = HUES.map((pair) => resolve(pair[dark ? 1 : 0]));
  probe.remove();

  /** @param {Rgb} colour @param {number} [share] */
  const on = (colour, share = 1) => mix(surface, colour, share);
  /** @param {Rgb} colour @returns {Shades} */
  const shadesOf = (colour) => ({
    solid: on(colour),
    light: on(colour, 0.4),
    tint: on(colour, dark ? 0.17 : 0.13),
    faded: on(/** @type {Rgb} */ (colour.map((part, at) => (part + muted[at]) / 2)), 0.36),
    onSolid: on(surface),
    onTint: mix(colour, text, dark ? 0.55 : 0.6),
  });
  /** @param {Rgb} colour @param {number} slant */
  const zone = (colour, slant) => ({
    wash: on(colour, 0.07).css,
    hatch: hatching(on(colour, 0.42).css, slant, ratio),
    edge: on(colour, 0.7).css,
    text: mix(colour, text, 0.25).css,
  });
  return {
    font: getComputedStyle(within).fontFamily,
    surface: on(surface).css,
    text: on(text).css,
    muted: on(muted).css,
    accent: on(accent).css,
    danger: on(danger).css,
    bygone: on(muted, 0.05).css,
    grid: on(muted, 0.13).css,
    rule: on(muted, 0.3).css,
    ghost: on(muted, 0.14),
    busy: on(accent, 0.62).css,
    booked: on(accent, 0.28).css,
    shades: [...hues, muted, ok, danger].map(shadesOf),
    zones: {
      reserved: zone(accent, 1),
      down: zone(danger, -1),
      drained: zone(warn, -1),
      resting: zone(muted, -1),
    },
  };
}
