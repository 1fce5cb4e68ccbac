// For a viewer who is not signed in: how to sign in, and the diagram if the site publishes it.
import { get } from "../lib/api.js";
import { byId, h } from "../lib/dom.js";
import { listen } from "../lib/live.js";
import { warning } from "../lib/widgets.js";
import { showLink } from "../shell.js";
import { showPlan } from "./plan.js";

/** @param {HTMLElement} root @param {string | undefined} note @param {AbortSignal} signal */
export async function show(root, note, signal) {
  // The link opens in a tab of its own. Its cookie then serves this one too.
  addEventListener("focus", () => get("/session").then(() => location.reload(), () => {}),
    { signal });
  const plan = await get("/public/plan").catch(() => null);
  if (signal.aborted) return;
  const command = h("code", {}, "rota web login");
  if (!plan) {
    root.append(h("section", { class: "card stack sign-in" },
      h("h1", {}, "Sign in"), note && warning(note),
      h("ol", {},
        h("li", {}, "Log in to the host that serves this page, as with ssh."),
        h("li", {}, "Run ", command, "."),
        h("li", {}, "Open the link that it prints.")),
      h("p", { class: "muted" }, "There is no password. The link works once, and soon expires.")));
    return;
  }
  byId("cluster").textContent = plan.cluster;
  document.title = "Plan · Rota";
  root.append(h("h1", { class: "unseen" }, "Plan"), note ? warning(note) : "",
    h("p", { class: "muted" }, "This is the public plan, with no names. To sign in, run ", command,
      " on the host that serves this page, and open the link that it prints."));
  showPlan(root, "/public/plan", signal, plan);
  listen("/public/events", showLink, signal);
}
