// The front page: a few figures above the live diagram.
import { DAY } from "../diagram/clock.js";
import { createDiagram } from "../diagram/diagram.js";
import { clamp } from "../diagram/view.js";
import { at, get } from "../lib/api.js";
import { h, update } from "../lib/dom.js";
import { NONE, number, percent, start } from "../lib/format.js";
import { follow } from "../lib/live.js";
import { failure, figures, jobLink, loading } from "../lib/widgets.js";

/** @import { Plan, PlanJob } from "../lib/types.js" */

const IN_SERVICE = ["idle", "mixed", "allocated", "completing"];
/** The server draws 3,650 days to either side of its own present, which may differ from ours. */
const REACH = 3600 * DAY;

/** @param {PlanJob[]} waiting @returns {Parameters<typeof figures>[0][0]} */
function nextStart(waiting) {
  const mine = waiting.filter((job) => job.mine);
  if (mine.length === 0) return ["Your next start", NONE, "none planned"];
  const next = mine.reduce((a, b) => (Date.parse(b.start) < Date.parse(a.start) ? b : a));
  return ["Your next start", start(next.start), [next.label && ["job ", jobLink(next.label), ", "],
    next.promised ? `promised by ${start(next.promised)}` : "not promised"]];
}

/** @param {PlanJob[]} jobs */
function yours(jobs) {
  const count = jobs.filter((job) => job.mine).length;
  if (count === 0) return null;
  if (count === jobs.length) return count === 1 ? "yours" : "all yours";
  return `with ${number(count)} of yours`;
}

/** @param {Plan} plan @param {boolean} signedIn */
function summary(plan, signedIn) {
  const running = plan.jobs.filter((job) => job.state === "running");
  const waiting = plan.jobs.filter((job) => job.state === "pending");
  const cpus = plan.nodes.reduce((sum, node) => sum + node.cpus, 0);
  const used = Math.min(cpus, running.reduce((sum, job) => sum + job.cpus, 0));
  const serving = plan.nodes.filter((node) => IN_SERVICE.includes(node.state)).length;
  const more = plan.truncated ? "+" : "";
  return figures([
    ["CPUs in use", percent(cpus && used / cpus) + more, `${number(used)} of ${number(cpus)}`],
    ["Nodes in service", number(serving), `of ${number(plan.nodes.length)}`],
    ["Running", number(running.length) + more, yours(running)],
    ["Waiting", number(waiting.length + plan.later + plan.unplanned) + more,
      plan.unplanned > 0 ? `with ${number(plan.unplanned)} unplanned`
        : plan.later === 0 && yours(waiting)],
    ...(signedIn ? [nextStart(waiting)] : []),
  ]);
}

/** As much of a period as the server draws. @param {number} from @param {number} until */
function withinReach(from, until) {
  const [earliest, latest] = [Date.now() - REACH, Date.now() + REACH];
  return {
    from: new Date(clamp(from, earliest, latest - DAY)).toISOString(),
    until: new Date(clamp(until, earliest + DAY, latest)).toISOString(),
  };
}

/**
 * @param {HTMLElement} root @param {"/plan" | "/public/plan"} path @param {AbortSignal} signal
 * @param {Plan} [known] one that has just been fetched
 */
export function showPlan(root, path, signal, known) {
  const errors = h("div");
  const overview = h("div", { class: "overview" }, loading());
  const frame = h("div", { class: "plan" });
  root.append(errors, overview, frame);
  /** What the viewer has moved to. @type {{from: string, until: string} | undefined} */
  let range;

  const diagram = createDiagram(frame, {
    onSelect(job) {
      if (job.label) location.hash = at`#/jobs/${job.label}`;
    },
    onRange(from, until) {
      range = withinReach(from, until);
      reload();
    },
  });
  signal.addEventListener("abort", () => diagram.destroy());

  const summarise = (/** @type {Plan} */ plan) => update(overview, summary(plan, path === "/plan"));
  const reload = follow(signal, ["plan"], async () => {
    const asked = range;
    try {
      const plan = known ?? await get(path, asked);
      known = undefined;
      if (signal.aborted || asked !== range) return;
      if (!asked) summarise(plan);
      diagram.setPlan(plan);
      update(errors);
    } catch (error) {
      overview.querySelector(".loading")?.remove();
      update(errors, failure(error));
    }
  });
  // The figures are about the present, which another range may leave out.
  follow(signal, [], async () => range && get(path).then(summarise, () => {}));
}

/** @param {import("../lib/view.js").Page} page */
export function show({ root, signal }) {
  root.append(h("h1", { class: "unseen" }, "Plan"));
  showPlan(root, "/plan", signal);
}
