// Turns the wheel, the mouse and fingers into moves of the view.

/**
 * @typedef {{x: number, y: number}} Point In the plot's element.
 * @typedef {object} Gestures
 * @property {(right: number, down: number) => void} drag In pixels.
 * @property {(inTime: number, inRows: number, about: Point) => void} zoom By these factors.
 * @property {(at: Point | null) => void} point
 * @property {(at: Point, finger: boolean) => void} tap
 * @property {(at: Point) => boolean} isOnNodeAxis
 */

const TAP_SLOP = 5;
/** Fingers that are closer along an axis say nothing about it. */
const LEAST_SPREAD = 40;
const WHEEL_UNITS = [1, 32, 400]; // Pixels, for each of the wheel's deltaMode.

/** @param {HTMLElement} surface @param {Gestures} on */
export function listenForGestures(surface, on) {
  /** @type {Map<number, Point>} */
  const held = new Map();
  let travelled = 0;
  /** @param {MouseEvent} event @returns {Point} */
  const pointOf = (event) => {
    const { left, top } = surface.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  };

  /** @param {Point} from @param {Point} to @param {Point} other The finger that did not move. */
  function pinch(from, to, other) {
    /** @param {"x" | "y"} axis */
    const factor = (axis) => {
      const [before, after] = [from, to].map((at) => Math.abs(at[axis] - other[axis]));
      return Math.min(before, after) < LEAST_SPREAD ? 1 : after / before;
    };
    on.drag((to.x - from.x) / 2, (to.y - from.y) / 2);
    on.zoom(factor("x"), factor("y"), { x: (to.x + other.x) / 2, y: (to.y + other.y) / 2 });
  }

  surface.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    travelled = held.size === 0 ? 0 : Infinity;
    held.set(event.pointerId, pointOf(event));
    surface.setPointerCapture(event.pointerId);
  });
  surface.addEventListener("pointermove", (event) => {
    const [from, to] = [held.get(event.pointerId), pointOf(event)];
    if (!from) {
      if (event.pointerType !== "touch") on.point(to);
      return;
    }
    const other = [...held].find(([id]) => id !== event.pointerId)?.[1];
    held.set(event.pointerId, to);
    travelled += Math.hypot(to.x - from.x, to.y - from.y);
    if (travelled <= TAP_SLOP) return;
    surface.classList.add("dragging");
    on.point(null);
    if (other) pinch(from, to, other);
    else on.drag(to.x - from.x, to.y - from.y);
  });
  /** @param {PointerEvent} event */
  const release = (event) => {
    if (!held.delete(event.pointerId)) return;
    surface.classList.remove("dragging");
    if (event.type === "pointerup" && travelled <= TAP_SLOP) {
      on.tap(pointOf(event), event.pointerType === "touch");
    }
  };
  surface.addEventListener("pointerup", release);
  surface.addEventListener("pointercancel", release);
  surface.addEventListener("pointerleave", () => on.point(null));
  surface.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      const at = pointOf(event);
      const unit = WHEEL_UNITS[event.deltaMode];
      const [across, down] = [event.deltaX * unit, event.deltaY * unit];
      // A pinch on a touchpad comes as a wheel with Ctrl, in small steps.
      const steps = event.ctrlKey ? Math.max(-150, Math.min(150, down * 4)) : down;
      const factor = Math.exp(-steps / 400);
      if (event.shiftKey || Math.abs(across) > Math.abs(down)) on.drag(-(across || down), 0);
      else if (event.altKey || on.isOnNodeAxis(at)) on.zoom(1, factor, at);
      else on.zoom(factor, event.ctrlKey ? factor : 1, at);
    },
    { passive: false },
  );
}
