// What the list of nodes and a node's own page share.
import { at, post } from "../lib/api.js";
import { ask, report, toast } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { field } from "../lib/forms.js";
import { button } from "../lib/widgets.js";

/** @import { ClusterNode } from "../lib/types.js" */

/** For a call that answers with one node's outcome. @param {string} path @param {object} [body] */
export async function order(path, body) {
  const { error } = await post(path, body);
  if (error) throw new Error(error);
}

/** An admin's Drain, or Resume. @param {ClusterNode} node @param {() => void} onDone */
export function drainButton({ name, drain, fault }, onDone) {
  const resume = () => report(order(at`/nodes/${name}/resume`), `Resumed ${name}.`).then(onDone);
  const askToDrain = () => ask({
    title: `Drain ${name}?`, yes: "Drain",
    body: [h("p", {}, "No more jobs will start there. Those that run go on."),
      field("Reason", "reason", { required: true }, "Everybody sees it")],
  }, async ({ reason }) => {
    await order(at`/nodes/${name}/drain`, { reason });
    toast(`Drained ${name}.`);
    onDone();
  });
  const text = drain || fault ? "Resume" : "Drain";
  return button(text, drain || fault ? resume : askToDrain,
    { key: "drain", "aria-label": `${text} ${name}` });
}
