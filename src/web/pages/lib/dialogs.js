// Questions in the browser's own modal dialog, and short reports of what was done.
import { byId, h } from "./dom.js";
import { onSubmit } from "./forms.js";
import { button, messageOf } from "./widgets.js";

/** @import { Content } from "./dom.js" */

/** Shows a dialog, which is gone once closed. @param {string} title @param {Content[]} content */
export function openDialog(title, ...content) {
  const dialog = h("dialog", { "aria-label": title }, h("h2", {}, title), ...content);
  dialog.onclose = () => dialog.remove();
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * Asks before `act`. The dialog stays open, with the error, if that fails. The focus starts on the
 * first field, or else on the harmless button.
 * @param {{title: string, body: Content, yes: string, no?: string, danger?: boolean}} question
 * @param {(values: import("./forms.js").Values) => unknown} act
 * @returns {Promise<boolean>} whether it was done
 */
export function ask({ title, body, yes, no = "Cancel", danger = false }, act = () => {}) {
  const errors = h("div");
  const form = h("form", { class: "stack" }, body, errors, h("div", { class: "actions" },
    button(no, () => dialog.close()), h("button", { class: danger ? "grave" : "primary" }, yes)));
  const dialog = openDialog(title, form);
  onSubmit(form, errors, async (values) => {
    await act(values);
    dialog.close("done");
  });
  return new Promise((answer) => {
    dialog.addEventListener("close", () => answer(dialog.returnValue === "done"));
  });
}

/** @param {string} text */
export function toast(text, tone = "") {
  const note = h("p", { class: `toast ${tone}` }, text);
  note.onclick = () => note.remove();
  byId("toasts").replaceChildren(note);
  setTimeout(() => note.remove(), tone ? 15_000 : 4000);
}

/** Says `done` once `work` is, or else why it failed.
 * @param {Promise<unknown>} work @param {string} done */
export function report(work, done) {
  return work.then(() => toast(done), (error) => toast(messageOf(error), "danger"));
}
