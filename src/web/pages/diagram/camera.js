// Where the diagram looks: the view that the viewer chose, the glide towards it, and its drift
// with the present.
import { between, confined, firstView, panned } from "./view.js";

/** @typedef {import("./view.js").View} View */

const GLIDE_MILLISECONDS = 180;

/** @param {MediaQueryList} stillness Matches if the viewer wants no animation. */
export function createCamera(stillness) {
  /** @type {View} */
  let target = { from: 0, until: 1, top: 0, rows: 1 };
  /** @type {{from: View, began: number} | null} */
  let glide = null;
  let nodes = 0;
  let chosen = false;
  let placed = false;
  /** The present as of `target`, while the view follows it. */
  let followed = NaN;

  const shown = () => {
    const share = glide ? (performance.now() - glide.began) / GLIDE_MILLISECONDS : 1;
    if (share >= 1) glide = null;
    return glide ? between(glide.from, target, 1 - (1 - share) ** 3) : target;
  };

  return {
    shown,
    target: () => target,
    isGliding: () => glide !== null,
    isFollowing: () => !Number.isNaN(followed),

    /** @param {View} view @param {boolean} smoothly */
    move(view, smoothly) {
      glide = smoothly && !stillness.matches ? { from: shown(), began: performance.now() } : null;
      target = confined(view, nodes);
      chosen = true;
      if (followed < target.from || followed > target.until) followed = NaN;
    },

    /** @param {number} now NaN to stop. */
    follow(now) {
      followed = now;
    },

    /** @param {number} now */
    drift(now) {
      if (Number.isNaN(followed)) return;
      target = panned(target, (now - followed) / (target.until - target.from), 0);
      followed = now;
    },

    /**
     * A view that the viewer chose stays. Any other gives way once the jobs call for a quite
     * different one, as when the first is submitted.
     * @param {import("./plan.js").Model} model @param {number} now
     */
    adapt(model, now) {
      const showedAll = target.rows >= nodes;
      nodes = model.nodes.length;
      target = confined(showedAll ? { ...target, rows: nodes } : target, nodes);
      if (chosen) return;
      const suited = firstView(model, now);
      const growth = (suited.until - now) / (target.until - now);
      const scale = (suited.until - suited.from) / (target.until - target.from);
      if (placed && growth < 1.3 && scale > 0.5 && scale < 2) return;
      glide = placed && !stillness.matches ? { from: shown(), began: performance.now() } : null;
      [target, followed, placed] = [suited, now, true];
    },
  };
}
