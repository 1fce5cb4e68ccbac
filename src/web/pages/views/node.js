// One node: its health, its jobs and devices, and for admins its sensors and power.
import { at, get } from "../lib/api.js";
import { ask, toast } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { NONE, counted, mebibytes, number, time } from "../lib/format.js";
import { table } from "../lib/table.js";
import { livePart } from "../lib/view.js";
import { badge, button, card, facts, figures, heading, jobLink, jobLinks, messageOf, meter, prose }
  from "../lib/widgets.js";
import { drainButton, order } from "./node_parts.js";

/** @import { ClusterNode, Device, Mark, Sensor } from "../lib/types.js" */

/** @type {[title: string, body: {action: string, graceful?: boolean}, effect: string][]} */
const SWITCHES = [
  ["Switch on", { action: "on" }, "The machine will boot."],
  ["Shut down", { action: "off", graceful: true }, "Its system will be asked to shut down."],
  ["Cut the power", { action: "off" }, "The power will go off at once."],
  ["Power cycle", { action: "cycle" }, "The power will go off at once, and then on."],
  ["Reset", { action: "reset" }, "The machine will restart at once."],
];

/** @param {Mark | null} mark */
function marked(mark) {
  return mark && [mark.reason, h("small", {}, time(mark.at), mark.by && `, by ${mark.by}`)];
}

/** @param {ClusterNode} node */
function overview(node) {
  const { used, free_memory_mib: free } = node;
  const networks = Object.entries(node.networks).map((network) => network.join(": "));
  return [
    figures([
      ["CPUs in use", number(used.cpus), `of ${number(node.cpus)}`],
      ["Load", node.load?.toFixed(2) ?? NONE, node.load == null ? "not known" : "last minute"],
      ["Memory booked", mebibytes(used.memory_mib), `of ${mebibytes(node.memory_mib)}`],
      ["Memory free", mebibytes(free), free == null && "not known"],
    ]),
    card("Details", facts([
      ["Health", marked(node.illness) ?? (["down", "unresponsive"].includes(node.state)
        ? "Its agent does not answer" : "No check fails")],
      ["Drained", marked(node.drain)], ["Fault", marked(node.fault)],
      ["Jobs", node.jobs.length > 0 ? jobLinks(node.jobs) : "None"],
      ["GPUs", node.gpus > 0 && `${used.gpus} of ${node.gpus} in use`],
      ["Scratch", node.scratch_mib > 0 &&
        `${mebibytes(used.scratch_mib)} of ${mebibytes(node.scratch_mib)} booked`],
      ["Reservations", node.reservations.join(", ")], ["Features", node.features.join(", ")],
      ["Networks", networks.join(", ")],
    ])),
  ];
}

/** @param {Device[]} devices */
function deviceTable(devices) {
  if (devices.length === 0) return h("p", { class: "muted" }, "None has been found on it.");
  return table([
    ["Device", (row) => [`${row.index}: ${row.model ?? row.kind}`, h("small", {}, row.id)], "lead"],
    ["State", (row) => [badge(row.state), row.reason && h("small", {}, row.reason)], "text"],
    ["Job", (row) => (row.job ? jobLink(row.job) : NONE)],
    ["Busy", ({ utilisation: busy }) => (busy == null ? NONE : meter(busy, 100, `${busy}%`))],
    ["Memory", ({ memory_used_mib: used, memory_total_mib: total }) =>
      (total ? meter(used ?? 0, total, `${mebibytes(used)} of ${mebibytes(total)}`) : NONE)],
    ["Power", (row) => (row.milliwatts ? `${number(row.milliwatts / 1000)} W` : NONE), "number"],
  ], devices, (row) => row.id);
}

/** @param {{sensors: Sensor[], off: boolean, error: string | null}} report */
function sensorTable({ sensors, off, error }) {
  if (error) return excuse(error);
  return table([
    ["Sensor", (row) => row.name, "lead text"],
    ["Kind", (row) => row.kind, "minor"],
    ["Reading", ({ value, unit, detail }) =>
      [value != null && `${number(value, 1)} ${unit ?? ""}`.trim(), detail].filter(Boolean)
        .join(", ") || NONE, "text"],
    ["Health", ({ health, thresholds }) => [badge(off ? "off" : health),
      thresholds.length > 0 && h("small", {}, `past ${thresholds.join(", ")}`)]],
  ], sensors, (row) => row.name);
}

/** Many nodes have no BMC, and a user may not see all devices. Neither is a fault.
 * @param {unknown} error */
function excuse(error) {
  return h("p", { class: "muted" }, prose(messageOf(error)));
}

/** A node need not be among the machines that Rota boots. @param {{status?: number}} error */
function noPower(error) {
  const unknown = "Rota knows of no BMC for this node; `rota node add` with --bmc names one";
  return card("Power and sensors", excuse(error.status === 404 ? unknown : error));
}

/** @param {string} name @param {(typeof SWITCHES)[0]} choice @param {() => void} onDone */
async function askToSwitch(name, [title, body, effect], onDone) {
  /** @type {string[] | null} */
  const jobs = await get(at`/nodes/${name}`).then((node) => node.jobs, () => null);
  const danger = body.action !== "on";
  const hit = jobs?.length ? `That will hit ${counted(jobs.length, "job")}: ${jobs.join(", ")}.`
    : jobs ? "No job runs there." : "That will hit any job that runs there.";
  await ask({
    title: `${title}: ${name}?`, yes: title, danger, body: h("p", {}, effect, danger && ` ${hit}`),
  }, async () => {
    await order(at`/nodes/${name}/power`, body);
    toast(`${title}: done for ${name}.`);
    onDone();
  });
}

/** What the machine's BMC says. @param {import("../lib/view.js").Page} page */
function machinePart(page) {
  const path = at`/nodes/${page.name}`;
  /** @type {ReturnType<typeof livePart>} */
  const part = livePart(page, [], async () => {
    const power = await get(`${path}/power`).catch((error) => ({ error }));
    if (power.error) return { power, sensors: null };
    return { power, sensors: await get(`${path}/sensors`).catch((error) => ({ error })) };
  }, ({ power, sensors }) => (power.error ? noPower(power.error) : [
    card("Power", h("div", { class: "actions" }, badge(power.power), SWITCHES
      .filter(([, { action }]) => power.power !== (action === "on" ? "on" : "off"))
      .map((choice) => button(choice[0], () => askToSwitch(page.name, choice, part.reload))))),
    card("Sensors", sensorTable(sensors)),
  ]), 60_000);
  return part.element;
}

/** @param {import("../lib/view.js").Page} page */
export function show(page) {
  const path = at`/nodes/${page.name}`;
  const { admin } = page.session;
  /** @type {() => void} */
  const reload = () => state.reload();
  const state = livePart(page, ["plan", "node"], () => get(path), (node) => {
    if (!hardware.hasChildNodes()) hardware.append(...hardwareParts());
    return [heading([node.name, " ", badge(node.state)], node.reason,
      admin && drainButton(node, reload)), overview(node)];
  });

  // These ask the node itself, so they wait until it is known to exist.
  const hardware = h("div", { class: "stack" });
  const hardwareParts = () => [
    livePart(page, [], () => get(`${path}/devices`).catch((error) => ({ error })), (answer) =>
      card("Devices", answer.error ? excuse(answer.error) : deviceTable(answer)), 10_000).element,
    admin ? machinePart(page) : ""];
  page.root.append(h("a", { class: "back", href: "#/nodes" }, "All nodes"),
    state.element, hardware);
}
