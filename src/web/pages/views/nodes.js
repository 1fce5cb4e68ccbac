// All nodes, with their health and how much of each is in use.
import { at, get, queryText } from "../lib/api.js";
import { h, update } from "../lib/dom.js";
import { NONE, counted, mebibytes, number, percent } from "../lib/format.js";
import { fillIn, filterBar, input, segments, valuesOf } from "../lib/forms.js";
import { Pager } from "../lib/table.js";
import { livePart } from "../lib/view.js";
import { badge, empty, figures, heading, jobLinks, meter } from "../lib/widgets.js";
import { drainButton } from "./node_parts.js";

/** @import { ClusterNode, Resources } from "../lib/types.js" */

const JOBS_NAMED = 3;

/** @param {ClusterNode} node */
function groupOf({ state }) {
  if (["mixed", "allocated", "completing"].includes(state)) return "busy";
  return state === "idle" ? "idle" : "out";
}

/** @param {ClusterNode[]} nodes */
function summary(nodes) {
  /** @param {keyof Resources} kind @param {(amount: number) => string} text */
  function use(kind, text) {
    const total = nodes.reduce((sum, node) => sum + node[kind], 0);
    const used = nodes.reduce((sum, node) => sum + node.used[kind], 0);
    return total > 0 ? [percent(used / total), `${text(used)} of ${text(total)}`] : [NONE, "none"];
  }
  const out = nodes.filter((node) => groupOf(node) === "out").length;
  const [cpus, memory, gpus] = [use("cpus", number), use("memory_mib", mebibytes),
    use("gpus", number)];
  return figures([
    ["In service", number(nodes.length - out), `of ${counted(nodes.length, "node")}`],
    ["CPUs in use", cpus[0], cpus[1]], ["Memory booked", memory[0], memory[1]],
    ["GPUs in use", gpus[0], gpus[1]],
  ]);
}

/** @param {ClusterNode} node */
function jobsOn({ name, jobs }) {
  if (jobs.length === 0) return NONE;
  if (jobs.length <= JOBS_NAMED) return [jobs.length === 1 ? "job " : "jobs ", jobLinks(jobs)];
  return h("a", { href: at`#/nodes/${name}` }, counted(jobs.length, "job"));
}

/** @param {import("../lib/view.js").Page} page */
export function show(page) {
  const overview = h("div");
  const filters = filterBar(() => {
    history.replaceState(null, "", `#/nodes${queryText(valuesOf(filters))}`);
    pager.turnTo(0);
  },
  segments("Which nodes", "group",
    [["", "All"], ["busy", "Busy"], ["idle", "Idle"], ["out", "Out of service"]]),
  input("find", { type: "search", placeholder: "Name, state, feature…", "aria-label": "Find" }));
  fillIn(filters, Object.fromEntries(page.query));

  /** @param {ClusterNode[]} all */
  function draw(all) {
    update(overview, summary(all));
    const { group, find = "" } = valuesOf(filters);
    const nodes = all.filter((node) => (!group || groupOf(node) === group) &&
      [node.name, node.state, node.reason, node.features].join(" ").toLowerCase()
        .includes(find.toLowerCase()));
    if (nodes.length === 0) {
      return h("div", { class: "card" }, all.length > 0 ? empty("nodes", "No node matches")
        : empty("nodes", "There are no nodes yet", h("code", {}, "rota node add"), " adds some."));
    }
    return pager.table([
      ["Node", (node) => h("a", { href: at`#/nodes/${node.name}` }, node.name), "lead"],
      ["State", (node) => [badge(node.state), node.reason && h("small", {}, node.reason)], "text"],
      ["CPUs", (node) => meter(node.used.cpus, node.cpus, `${node.used.cpus} of ${node.cpus}`)],
      ["Memory", ({ used, memory_mib: total }) =>
        meter(used.memory_mib, total, `${mebibytes(used.memory_mib)} of ${mebibytes(total)}`),
      "minor"],
      all.some((node) => node.gpus > 0) && ["GPUs", ({ used, gpus }) =>
        (gpus > 0 ? meter(used.gpus, gpus, `${used.gpus} of ${gpus}`) : NONE)],
      ["Load", (node) => node.load?.toFixed(1) ?? NONE, "number"],
      ["Jobs", jobsOn],
      page.session.admin && ["Actions", (node) => drainButton(node, list.reload), "buttons"],
    ], nodes, (node) => node.name);
  }

  const list = livePart(page, ["plan", "node"], () => get("/nodes"), draw);
  const pager = new Pager(list.redraw);
  page.root.append(heading("Nodes", null), overview, filters, list.element);
}
