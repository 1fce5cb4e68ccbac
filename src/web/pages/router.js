// Shows the view that the address names: #/jobs, #/jobs/812, #/files?path=runs.
import { byId, h } from "./lib/dom.js";
import { empty, failure } from "./lib/widgets.js";
import { markPlace } from "./shell.js";
import * as plan from "./views/plan.js";

/** @typedef {{show: (page: import("./lib/view.js").Page) => unknown}} View */

/** A key that ends in a slash takes a name after it.
 * @type {Map<string, [title: string, load: () => View | Promise<View>]>} */
const VIEWS = new Map();
VIEWS.set("", ["Plan", () => plan])
  .set("jobs", ["Jobs", () => import("./views/jobs.js")])
  .set("jobs/", ["Job", () => import("./views/job.js")])
  .set("submit", ["Submit", () => import("./views/submit.js")])
  .set("reserve", ["Reserve", () => import("./views/reserve.js")])
  .set("nodes", ["Nodes", () => import("./views/nodes.js")])
  .set("nodes/", ["Node", () => import("./views/node.js")])
  .set("usage", ["Usage", () => import("./views/usage.js")])
  .set("messages", ["Messages", () => import("./views/messages.js")])
  .set("files", ["Files", () => import("./views/files.js")])
  .set("tokens", ["Tokens", () => import("./views/tokens.js")]);

/** Has `fill` make the content of <main>.
 * @param {string} title @param {AbortSignal} signal @param {(root: HTMLElement) => unknown} fill */
export async function showView(title, signal, fill) {
  const root = h("div", { class: "stack" });
  const main = byId("main");
  // A keyboard or a screen reader goes on from the new view; at first, from the very top.
  if (main.querySelector(".stack")) main.focus({ preventScroll: true });
  main.replaceChildren(root);
  scrollTo(0, 0);
  document.title = `${title} · Rota`;
  signal.addEventListener("abort", () => {
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  });
  try {
    await fill(root);
  } catch (error) {
    root.replaceChildren(failure(error));
  }
}

/** @param {string} text */
function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** @param {import("./lib/types.js").Session} session @param {AbortSignal} signedIn */
export function startRouter(session, signedIn) {
  let stay = new AbortController();

  function route() {
    stay.abort();
    stay = new AbortController();
    const { signal } = stay;
    const [, place, rest, search] = /^#?\/?([^/?]*)\/?([^?]*)(.*)/.exec(location.hash) ?? [];
    const name = decoded(rest);
    const query = new URLSearchParams(search);
    const [title, load] = VIEWS.get(name ? `${place}/` : place) ?? [];
    markPlace(place);
    void showView(title ? `${title} ${name}`.trim() : "No such page", signal, async (root) => {
      const view = await load?.();
      if (signal.aborted) return;
      const home = h("a", { href: "#/" }, "Go to the plan");
      if (view) await view.show({ root, session, name, query, signal });
      else root.append(empty("alert", "There is no such page", home));
    });
  }

  addEventListener("hashchange", route, { signal: signedIn });
  signedIn.addEventListener("abort", () => stay.abort());
  route();
}
