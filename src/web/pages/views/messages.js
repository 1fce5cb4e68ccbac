// Messages between the users and the admins.
import { get, post } from "../lib/api.js";
import { report, toast } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { time } from "../lib/format.js";
import { field, fillIn, labelled, onSubmit, select, valuesOf } from "../lib/forms.js";
import { recall, remember } from "../lib/storage.js";
import { livePart } from "../lib/view.js";
import { button, card, empty, heading } from "../lib/widgets.js";
import { showUnread } from "../shell.js";

/** @import { Message, Session } from "../lib/types.js" */

/** @type {Record<string, string>} */
const AUDIENCES = { admins: "the admins", users: "you", everybody: "everybody" };

/** @param {Session} session */
function writingForm({ user, admin }) {
  const draftKey = `message-${user}`;
  const errors = h("div");
  const text = h("textarea", { name: "text", rows: 6, required: true });
  const users = field("Users", "to", {}, "Names, with commas between them");
  const audiences = select("audience",
    [["users", "Some users"], ["everybody", "Everybody"], ["admins", "The admins"]]);
  const form = h("form", { class: "stack" }, admin && [labelled("To", audiences), users],
    labelled("Message", text), errors,
    h("div", { class: "actions" }, h("button", { class: "primary" }, "Send")));

  function onChange() {
    users.hidden = audiences.value !== "users";
    remember("sessionStorage", draftKey, JSON.stringify(valuesOf(form)));
  }

  fillIn(form, JSON.parse(recall("sessionStorage", draftKey) ?? "{}"));
  form.oninput = onChange;
  onChange();
  onSubmit(form, errors, async ({ audience, to = "", ...rest }) => {
    const names = audience === "users" ? to.split(/[\s,]+/).filter(Boolean) : undefined;
    if (names?.length === 0) throw new Error("name at least one user, or choose other readers");
    await post("/messages", { ...rest, to: names, all: audience === "everybody" });
    toast(`The message has gone to ${names?.join(", ") ?? AUDIENCES[audience ?? "admins"]}.`);
    text.value = "";
    onChange();
  });

  /** @param {string} to */
  function reply(to) {
    fillIn(form, { audience: "users", to });
    onChange();
    text.focus();
  }

  return { element: card(admin ? "Write" : "Write to the admins", form), reply };
}

/** @param {import("../lib/view.js").Page} page */
export function show(page) {
  const writing = writingForm(page.session);
  /** The cluster forgets a message once it is read, so these stay until the user leaves.
   * @type {Message[]} */
  const read = [];

  async function markRead() {
    await report(post("/messages/read").then((taken) => read.push(...taken)), "Marked as read.");
    inbox.restart();
  }

  /** @param {Message[]} messages */
  const list = (messages) => h("ol", { class: "messages" }, messages.toReversed().map((message) =>
    h("li", {},
      h("header", {}, h("strong", {}, message.from),
        h("span", { class: "muted" },
          `to ${AUDIENCES[message.audience] ?? message.audience}, ${time(message.time)}`),
        page.session.admin && message.audience === "admins" &&
          button("Reply", () => writing.reply(message.from))),
      h("p", {}, message.text))));

  /** @param {Message[]} unread */
  function draw(unread) {
    showUnread(unread.length);
    return [
      card("Unread", unread.length > 0 ? list(unread)
        : empty("messages", "No unread messages", "New ones appear here as they come."),
      unread.length > 0 && button("Mark as read", markRead)),
      read.length > 0 && card("Just read",
        [h("p", { class: "muted small" }, "These are gone once you leave this page."), list(read)]),
    ];
  }

  const inbox = livePart(page, ["message"], () => get("/messages"), draw);
  page.root.append(heading("Messages", null),
    h("div", { class: "columns" }, inbox.element, writing.element));
}
