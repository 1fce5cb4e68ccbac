// Asks the server about a form while it is being filled in.
import { h, update } from "./dom.js";
import { follow } from "./live.js";
import { messageOf, prose } from "./widgets.js";
import { errorInWordsOf } from "./wording.js";

const TYPING_PAUSE = 250;

/** @param {string} tone @param {string} title @param {import("./dom.js").Content[]} details */
export function verdict(tone, title, ...details) {
  return h("div", { class: `verdict ${tone}` }, h("strong", {}, title), ...details);
}

/**
 * An element that shows what `ask` draws: again after each change of `form`, and of the plan. An
 * answer about an earlier state of the form is dropped.
 * @param {HTMLFormElement} form @param {() => Promise<import("./dom.js").Content>} ask
 * @param {AbortSignal} signal
 */
export function liveQuote(form, ask, signal) {
  const element = h("div", { class: "quote stack", role: "status", "aria-busy": "true" },
    verdict("", "Asking…"));
  let edits = 0;
  let timer = 0;

  const askNow = follow(signal, ["plan"], async () => {
    const asked = edits;
    const content = await ask().catch((error) => {
      const refused = error.status >= 400 && error.status < 500;
      return verdict("danger", refused ? "Would be refused" : "No answer",
        h("p", {}, prose(messageOf(errorInWordsOf(form, error)))));
    });
    if (asked !== edits) return;
    update(element, content);
    element.removeAttribute("aria-busy");
  });

  form.addEventListener("input", () => {
    edits += 1;
    element.setAttribute("aria-busy", "true");
    clearTimeout(timer);
    timer = setTimeout(askNow, TYPING_PAUSE);
  });
  return element;
}
