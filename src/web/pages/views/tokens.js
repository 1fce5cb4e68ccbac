// Tokens for scripts and laptops, and the browsers that are signed in.
import { at, get, post, remove } from "../lib/api.js";
import { ask, openDialog, toast } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { time } from "../lib/format.js";
import { field, input, labelled } from "../lib/forms.js";
import { Pager } from "../lib/table.js";
import { livePart } from "../lib/view.js";
import { button, heading } from "../lib/widgets.js";

/** @import { Token } from "../lib/types.js" */

/** @param {Token} made */
function showSecret({ token = "", expires }) {
  const secret = input("token", { readonly: true, value: token, class: "secret" });
  const copied = h("span", { class: "muted", role: "status" });
  async function copy() {
    secret.select();
    copied.textContent = await navigator.clipboard.writeText(token)
      .then(() => "Copied.", () => "The browser would not. Copy it by hand.");
  }
  const dialog = openDialog("Your new token", h("div", { class: "stack" },
    h("p", {}, `It is shown only now. Whoever has it can act as you until ${time(expires)}.`),
    labelled("Token", secret, "Send it as “Authorization: Bearer”, or set ROTA_TOKEN to it"),
    h("div", { class: "actions" }, copied, button("Copy", copy),
      button("Done", () => dialog.close(), { class: "primary" }))));
  secret.select();
}

/** @param {import("../lib/view.js").Page} page */
export function show(page) {
  async function make() {
    /** @type {Token | undefined} */
    let made;
    await ask({
      title: "New token", yes: "Make it",
      body: [field("Name", "name", {}, "A note for yourself, such as laptop"),
        field("Life", "expires", {}, [
          `Such as 8h. It ends with this sign-in at the latest, ${time(page.session.expires)}; `,
          h("code", {}, "rota web token"), " makes longer ones."])],
    }, async (order) => {
      made = await post("/tokens", order);
      list.reload();
    });
    if (made) showSecret(made);
  }

  /** @param {Token} token */
  const revoke = ({ id, name, kind }) => ask({
    title: `Revoke ${name ?? id}?`, yes: "Revoke", danger: true,
    body: h("p", {}, kind === "session" ? "That browser will be signed out, even if it is this one."
      : "Whatever uses it will be refused from now on."),
  }, async () => {
    await remove(at`/tokens/${id}`);
    toast(`Revoked ${name ?? id}.`);
    list.reload();
  });

  /** @param {Token[]} tokens */
  function draw(tokens) {
    return pager.table([
      ["Name", (token) => token.name ?? h("span", { class: "muted" }, "No name"), "lead text"],
      ["Kind", (token) => (token.kind === "session" ? "Browser" : "Token")],
      ["Id", (token) => h("code", {}, token.id)],
      ["Made", (token) => time(token.created), "minor"],
      ["Expires", (token) => time(token.expires)],
      ["Actions", (token) => button("Revoke", () => revoke(token),
        { "aria-label": `Revoke ${token.name ?? token.id}` }), "buttons"],
    ], tokens, (token) => token.id);
  }

  const list = livePart(page, [], () => get("/tokens"), draw);
  const pager = new Pager(list.redraw);
  page.root.append(
    heading("Tokens", ["A token lets a script or a laptop act as you, through the ",
      h("a", { href: "/api/v1/openapi.json" }, "REST API"), "."],
    button("New token", make, { class: "primary" })),
    list.element);
}
