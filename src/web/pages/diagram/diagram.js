// The time-node diagram: nodes as rows, time across. It draws the plan that it is given, and never
// fetches. This file holds its state, and joins its parts.
import { createCamera } from "./camera.js";
import { createCanvases } from "./canvases.js";
import { SECOND } from "./clock.js";
import { createColouring } from "./colouring.js";
import { createTooltip, jobDetails, placeDetails, spoken } from "./details.js";
import { counted, element } from "./elements.js";
import { applyFilter } from "./filter.js";
import { listenForGestures } from "./gestures.js";
import { createLegend, KEYS_TEXT } from "./legend.js";
import { readPalette } from "./palette.js";
import { readPlan } from "./plan.js";
import { boxesOf, createScene, jobAt, tallest, wantedHeight } from "./scene.js";
import { createToolbar } from "./toolbar.js";
import { clamp, panned, revealing, wholeView, zoomedInRows, zoomedInTime } from "./view.js";

/**
 * @typedef {import("./plan.js").Job} Job
 * @typedef {import("./view.js").View} View
 * @typedef {object} Listeners
 * @property {(job: import("./plan.js").PlanJob) => void} [onSelect] A job is to be opened.
 * @property {(from: number, until: number) => void} [onRange] The viewer needs this period's jobs.
 */

const ZOOM_STEP = 2;
const PAN_STEP = 0.2;
const RANGE_DELAY = 300;

/** @param {HTMLElement} container @param {Listeners} [listeners] */
export function createDiagram(container, { onSelect, onRange } = {}) {
  const stillness = matchMedia("(prefers-reduced-motion: reduce)");
  const camera = createCamera(stillness);
  const colourJobs = createColouring();
  let model = readPlan({ nodes: [], jobs: [] });
  let hasPlan = false;
  let matching = 0;
  /** The cluster's clock less the browser's. */
  let skew = NaN;
  const now = () => Date.now() + skew;
  /** @type {import("./palette.js").Palette | null} */ let palette = null;
  /** @type {import("./scene.js").Scene | null} */ let scene = null;
  /** @type {import("./gestures.js").Point | null} */ let pointer = null;
  /** @type {Job | null} */ let selected = null;
  /** @type {import("./colouring.js").Key[] | null} What the legend has yet to show. */
  let newKeys = null;
  let [frame, ticker, rangeTimer] = [0, 0, 0];
  let stale = true;
  /** The end of the period that it last asked for. */
  let askedUntil = Infinity;

  /** Where the present is, if the view follows it. */
  const pivot = () => {
    const { from, until } = camera.target();
    return camera.isFollowing() ? (now() - from) / (until - from) : 0.5;
  };
  /** @param {number} factor */
  const zoomRows = (factor) => {
    const view = camera.target();
    const row = selected ? model.tops[selected.firstPiece] : view.top + view.rows / 2;
    const share = clamp((row - view.top) / view.rows, 0, 1);
    move(zoomedInRows(view, factor, share, model.nodes.length), true);
  };
  /** @param {number} right @param {number} down @param {boolean} smoothly */
  const pan = (right, down, smoothly) => {
    if (right !== 0) camera.follow(NaN);
    move(panned(camera.target(), right, down), smoothly);
  };
  const commands = {
    timeIn: () => move(zoomedInTime(camera.target(), ZOOM_STEP, pivot()), true),
    timeOut: () => move(zoomedInTime(camera.target(), 1 / ZOOM_STEP, pivot()), true),
    rowsIn: () => zoomRows(ZOOM_STEP),
    rowsOut: () => zoomRows(1 / ZOOM_STEP),
    fit() {
      camera.follow(NaN);
      move(wholeView(model, now()), true);
    },
    now() {
      const view = camera.target();
      const wasFollowing = camera.isFollowing();
      if (wasFollowing || !model.live) pan(0, 0, false);
      else pan((now() - view.from) / (view.until - view.from) - 0.25, 0, true);
      camera.follow(wasFollowing ? NaN : now());
    },
  };

  const toolbar = createToolbar(() => {
    sift();
    live.textContent = `${counted(matching, "job")} shown.`;
  }, commands);
  const canvases = createCanvases();
  const tooltip = createTooltip();
  const legend = createLegend();
  const notice = element("p", { class: "diagram-notice" }, "Loading the plan…");
  const live = element("div", { class: "diagram-live", "aria-live": "polite" });
  const plot = element(
    "div",
    {
      class: "diagram-plot",
      tabindex: "0",
      role: "application",
      "aria-label": `Jobs by node and time. ${KEYS_TEXT}`,
    },
    ...canvases.elements,
    notice,
    tooltip.element,
  );
  const root = element("div", { class: "diagram" }, toolbar.element, plot, legend.element, live);
  container.append(root);

  /** @param {boolean} [picture] Whether more than the rings and the tooltip has changed. */
  function repaint(picture = true) {
    stale ||= picture;
    frame ||= requestAnimationFrame(paint);
  }

  function paint() {
    frame = 0;
    if (!hasPlan || plot.clientWidth === 0) return;
    if (scene?.size.ratio !== devicePixelRatio) palette = null;
    if (!palette) {
      palette = readPalette(root, devicePixelRatio);
      newKeys ??= colourJobs(model.jobs, toolbar.aspect());
    }
    if (newKeys) legend.show(model, matching, newKeys, palette);
    newKeys = null;
    if (stale || !scene) scene = paintPicture(palette);
    paintDetails(scene);
    stale = false;
    if (camera.isGliding()) repaint();
  }

  /** @param {import("./palette.js").Palette} colours */
  function paintPicture(colours) {
    const ratio = devicePixelRatio;
    const [width, height] = [plot.clientWidth, plot.clientHeight].map(
      (length) => Math.round(length * ratio) / ratio,
    );
    camera.drift(now());
    const view = camera.shown();
    const made = createScene(model, view, now(), { width, height, ratio }, colours);
    const drawn = canvases.paintPicture(made, matching < model.jobs.length);
    if (drawn > 0 && !Number(root.dataset.drawn)) performance.mark("diagram-drawn");
    Object.assign(root.dataset, { drawn, matching, ...view, gliding: camera.isGliding() });
    notice.hidden = drawn > 0;
    notice.textContent = drawn > 0 ? "" : whyEmpty();
    // A finger scrolls the page, unless there are more rows to scroll to.
    plot.style.touchAction = view.rows < model.nodes.length ? "none" : "pan-y";
    toolbar.showFollowing(camera.isFollowing());
    clearTimeout(ticker);
    const perPixel = (view.until - view.from) / width;
    const pause = clamp(perPixel, stillness.matches ? 5 * SECOND : SECOND / 4, 30 * SECOND);
    if (model.live) ticker = setTimeout(repaint, pause);
    return made;
  }

  function whyEmpty() {
    if (model.nodes.length === 0) return "This cluster has no nodes yet.";
    if (model.jobs.length === 0)
      return "Nothing runs or is planned. Jobs appear as they are submitted.";
    return matching === 0 ? "No job matches the filters." : "No jobs here. Fit shows them all.";
  }

  /** @param {import("./scene.js").Scene} of */
  function paintDetails(of) {
    const pointed = pointer && jobAt(of, pointer.x, pointer.y, 2);
    canvases.paintRings(of, [selected, pointed]);
    plot.classList.toggle("opens", Boolean(onSelect && pointed?.source.label));
    const under =
      pointer && (pointed ? jobDetails(of, pointed) : placeDetails(of, pointer.x, pointer.y));
    const boxes = selected ? boxesOf(of, selected) : [];
    if (pointer && under) tooltip.show(under, { ...pointer, width: 0, height: 0 }, of.size);
    else if (selected && boxes.length > 0)
      tooltip.show(jobDetails(of, selected), tallest(boxes), of.size);
    else tooltip.hide();
  }

  function sift() {
    matching = applyFilter(model.jobs, toolbar.filter());
    newKeys = colourJobs(model.jobs, toolbar.aspect());
    if (!selected?.matches) selected = null;
    repaint();
  }

  /** @param {View} view @param {boolean} smoothly */
  function move(view, smoothly) {
    camera.move(view, smoothly);
    repaint();
    clearTimeout(rangeTimer);
    rangeTimer = setTimeout(askForRange, RANGE_DELAY);
  }

  function askForRange() {
    const { from, until } = camera.target();
    if (!model.truncated && from >= model.from && until <= model.until) return;
    // With a margin, so that the next small move needs no more.
    const margin = (until - from) / 2;
    const kept = model.truncated ? [] : [model.from, model.until].filter(Number.isFinite);
    askedUntil = Math.max(until + margin, ...kept);
    onRange?.(Math.min(from - margin, ...kept), askedUntil);
  }

  /** @param {Job | null} job */
  function select(job) {
    selected = job;
    pointer = null;
    live.textContent = job && scene ? spoken(jobDetails({ ...scene, model }, job)) : "";
    repaint(false);
  }

  /** Goes through the jobs that match in the order of their starts. @param {1 | -1} direction */
  function step(direction) {
    const jobs = model.jobs.filter((job) => job.matches);
    const inView = () => jobs.findIndex((job) => scene && boxesOf(scene, job).length > 0);
    const index = selected ? jobs.indexOf(selected) + direction : Math.max(0, inView());
    const job = jobs[clamp(index, 0, jobs.length - 1)];
    if (!job) return;
    select(job);
    const view = camera.target();
    const next = revealing(view, model, job);
    if (next.from !== view.from) camera.follow(NaN);
    if (next.from !== view.from || next.top !== view.top) move(next, true);
  }

  function open() {
    if (selected?.source.label) onSelect?.(selected.source);
  }

  /** @type {Record<string, () => void>} */
  const keys = {
    ArrowLeft: () => pan(-PAN_STEP, 0, true),
    ArrowRight: () => pan(PAN_STEP, 0, true),
    ArrowUp: () => pan(0, -PAN_STEP, true),
    ArrowDown: () => pan(0, PAN_STEP, true),
    PageUp: () => pan(0, -1, true),
    PageDown: () => pan(0, 1, true),
    "+": commands.timeIn,
    "=": commands.timeIn,
    "-": commands.timeOut,
    "]": commands.rowsIn,
    "[": commands.rowsOut,
    0: commands.fit,
    f: commands.now,
    j: () => step(1),
    n: () => step(1),
    k: () => step(-1),
    p: () => step(-1),
    Enter: open,
    Escape: () => select(null),
    "/": () => toolbar.search.focus(),
  };
  plot.addEventListener("keydown", (event) => {
    // Many keyboards need AltGr, which comes as Ctrl and Alt, or Option for a bracket.
    const isShortcut =
      event.metaKey || (event.ctrlKey !== event.altKey && !"[]".includes(event.key));
    if (isShortcut || !Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    keys[event.key]();
  });
  toolbar.search.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    plot.focus();
    selected = null;
    step(1);
  });

  listenForGestures(plot, {
    isOnNodeAxis: (at) => at.x < (scene?.plot.x ?? 0),
    drag(right, down) {
      if (scene) pan(-right / scene.plot.width, -down / scene.plot.height, false);
    },
    zoom(inTime, inRows, about) {
      if (!scene) return;
      const { x, y, width, height } = scene.plot;
      const view = zoomedInTime(camera.target(), inTime, clamp((about.x - x) / width, 0, 1));
      move(
        zoomedInRows(view, inRows, clamp((about.y - y) / height, 0, 1), model.nodes.length),
        false,
      );
    },
    point(at) {
      if (at || pointer) repaint(false);
      pointer = at;
    },
    tap(at, finger) {
      const job = scene && jobAt(scene, at.x, at.y, finger ? 10 : 2);
      // A finger cannot hover, so its first tap shows the details and its second opens.
      const opens = !finger || job === selected;
      select(job);
      if (opens) open();
      // The finger's leaving follows at once, and must not take these details with it.
      if (finger && !job) setTimeout(() => (pointer = at));
    },
  });

  const restyle = () => {
    palette = null;
    repaint();
  };
  const darkness = matchMedia("(prefers-color-scheme: dark)");
  darkness.addEventListener("change", restyle);
  const themeWatch = new MutationObserver(restyle);
  themeWatch.observe(document.documentElement, { attributes: true });
  const sizeWatch = new ResizeObserver(() => {
    const same = (/** @type {number} */ length, other = 0) => Math.abs(length - other) < 1;
    const { width, height } = scene?.size ?? {};
    if (!same(plot.clientWidth, width) || !same(plot.clientHeight, height)) repaint();
  });
  sizeWatch.observe(plot);

  return {
    /** The viewer's zoom, filters and selection stay. @param {import("./plan.js").Plan} plan */
    setPlan(plan) {
      const before = selected;
      model = readPlan(plan);
      hasPlan = true;
      // Each plan is a little old when it comes, and the present must not jitter with that.
      const measured = model.now - Date.now();
      if (!(Math.abs(measured - skew) < 10 * SECOND) || measured > skew) skew = measured;
      const label = before?.source.label;
      const runs = label ? model.jobs.filter((job) => job.source.label === label) : [];
      selected = runs.find((job) => job.start === before?.start) ?? runs.at(-1) ?? null;
      plot.style.setProperty("--wanted-height", `${wantedHeight(model)}px`);
      toolbar.adapt(model);
      sift();
      camera.drift(now());
      camera.adapt(model, now());
      // A view that follows the present leaves that period in time.
      if (camera.target().until > askedUntil) askForRange();
    },

    destroy() {
      cancelAnimationFrame(frame);
      clearTimeout(ticker);
      clearTimeout(rangeTimer);
      darkness.removeEventListener("change", restyle);
      themeWatch.disconnect();
      sizeWatch.disconnect();
      root.remove();
    },
  };
}
