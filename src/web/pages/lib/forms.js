// Labelled fields, and forms that are sent only once at a time.
import { h, update } from "./dom.js";
import { failure } from "./widgets.js";
import { errorInWordsOf } from "./wording.js";

/** @import { Content, Traits } from "./dom.js" */
/** @typedef {Record<string, string>} Values */

/** @param {string} label @param {HTMLElement} control @param {Content} [hint] */
export function labelled(label, control, hint) {
  return h("label", { class: "field" },
    h("span", {}, label), control, hint && h("small", {}, hint));
}

/** @param {string} name @param {Traits} traits */
export function input(name, traits = {}) {
  const verbatim = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };
  return h("input", { name, ...verbatim, ...traits });
}

/** @param {string} label @param {string} name @param {Traits} traits @param {Content} [hint] */
export function field(label, name, traits = {}, hint = undefined) {
  return labelled(label, input(name, traits), hint);
}

/** @param {string} name @param {[value: string, text: string][]} choices @param {Traits} traits */
export function select(name, choices, traits = {}) {
  return h("select", { name, ...traits },
    choices.map(([value, text]) => h("option", { value }, text)));
}

/** @param {string} label @param {string} name @param {Traits} traits */
export function checkbox(label, name, traits = {}) {
  return h("label", { class: "check" }, h("input", { type: "checkbox", name, ...traits }), label);
}

/** The trait of a control that does what the command line's `options` do.
 * @param {string} options with blanks between them @param {Traits} traits */
export function like(options, traits = {}) {
  return { "data-options": options, ...traits };
}

/** One of a few, as a row of buttons. The first is chosen.
 * @param {string} label @param {string} name @param {[value: string, text: string][]} choices */
export function segments(label, name, choices) {
  return h("div", { class: "segments", role: "radiogroup", "aria-label": label },
    choices.map(([value, text], index) => h("label", {},
      h("input", { type: "radio", name, value, checked: index === 0 }), h("span", {}, text))));
}

/** What is filled in. Only a text area keeps the blanks at its ends.
 * @param {HTMLFormElement} form @returns {Values} */
export function valuesOf(form) {
  const entries = [...new FormData(form)].map(([name, value]) => {
    const verbatim = form.elements.namedItem(name) instanceof HTMLTextAreaElement;
    return [name, verbatim ? String(value) : String(value).trim()];
  });
  return Object.fromEntries(entries.filter(([, value]) => value.trim() !== ""));
}

/** @param {HTMLFormElement} form @param {Values} values */
export function fillIn(form, values) {
  for (const [name, value] of Object.entries(values)) {
    const control = form.elements.namedItem(name);
    if (control instanceof HTMLInputElement && control.type === "checkbox") control.checked = true;
    else if (control && "value" in control) control.value = value;
  }
}

/** Controls that act as they change. @param {() => void} onChange @param {Content[]} controls */
export function filterBar(onChange, ...controls) {
  const form = h("form", { class: "filters" }, ...controls);
  form.oninput = onChange;
  form.onsubmit = (event) => event.preventDefault();
  return form;
}

/**
 * Has `form` call `send`, but not again before that is done. An error is shown in `errors`, and
 * the form stays as it was typed.
 * @param {HTMLFormElement} form @param {Element} errors @param {(values: Values) => unknown} send
 */
export function onSubmit(form, errors, send) {
  form.addEventListener("input", () => update(errors));
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (form.hasAttribute("aria-busy")) return;
    form.setAttribute("aria-busy", "true");
    update(errors);
    try {
      await send(valuesOf(form));
    } catch (error) {
      update(errors, failure(errorInWordsOf(form, error)));
      errors.scrollIntoView({ block: "nearest" });
    } finally {
      form.removeAttribute("aria-busy");
    }
  };
}
