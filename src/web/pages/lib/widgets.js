// The small parts that the views are made of.
import { at } from "./api.js";
import { h, svg } from "./dom.js";
import { sentence, words } from "./format.js";
import { icon } from "./icons.js";

/** @import { Content } from "./dom.js" */
/** @import { IconName } from "./icons.js" */

/** States of jobs, nodes, devices and sensors. Any other is grey. */
const STATES_BY_TONE = {
  accent: ["running", "completing", "mixed", "allocated"],
  ok: ["completed", "idle", "ready", "ok", "on"],
  warn: ["waiting", "draining", "drained", "suspect", "disabled", "warning", "maintenance"],
  danger: ["failed", "timeout", "node_fail", "out_of_memory", "down", "unresponsive", "lost",
    "critical"],
};

/** @param {string} state */
export function badge(state, text = words(state)) {
  const [tone] = Object.entries(STATES_BY_TONE).find(([, states]) => states.includes(state)) ?? [];
  return h("span", { class: `badge ${tone ?? ""}` }, text);
}

/** @param {Content} title @param {Content} about @param {Content[]} actions */
export function heading(title, about, ...actions) {
  return h("header", { class: "heading" },
    h("div", {}, h("h1", {}, title), about && h("p", { class: "muted" }, about)),
    h("div", { class: "actions" }, ...actions));
}

/** @param {string} title @param {Content} content @param {Content[]} actions */
export function card(title, content, ...actions) {
  return h("section", { class: "card", key: title },
    h("header", {}, h("h2", {}, title), h("div", { class: "actions" }, ...actions)), content);
}

/** @param {string} text @param {() => unknown} onclick @param {import("./dom.js").Traits} traits */
export function button(text, onclick, traits = {}) {
  return h("button", { type: "button", key: text, onclick, ...traits }, text);
}

/** @param {string} label */
export function jobLink(label) {
  return h("a", { href: at`#/jobs/${label}` }, label);
}

/** @param {string[]} labels */
export function jobLinks(labels) {
  return labels.flatMap((label, index) => [index > 0 && ", ", jobLink(label)]);
}

/** The server's text, whose commands stand between backticks. @param {string} text */
export function prose(text) {
  return text.split(/`(rota [^`]*)`/)
    .map((part, index) => (index % 2 ? h("code", {}, part) : part));
}

/** @param {IconName} picture @param {string} title @param {Content[]} advice */
export function empty(picture, title, ...advice) {
  return h("div", { class: "empty" },
    icon(picture), h("strong", {}, title), h("p", {}, ...advice));
}

export function loading() {
  return h("div", { class: "loading", role: "status" }, "Loading…");
}

/** @param {unknown} error */
export function messageOf(error) {
  return sentence(error instanceof Error ? error.message : String(error));
}

/** @param {unknown} error */
export function failure(error) {
  return h("div", { class: "notice danger", role: "alert", key: "failure" },
    icon("alert"), h("p", {}, prose(messageOf(error))));
}

/** @param {string} text */
export function warning(text) {
  return h("div", { class: "notice warn" }, icon("alert"), h("p", {}, prose(sentence(text))));
}

/** A bar beside `text`, which says the same in words.
 * @param {number} used @param {number} total @param {string} text */
export function meter(used, total, text, tone = "accent") {
  const share = total > 0 ? Math.min(1, used / total) : 0;
  return h("span", { class: `meter ${tone}` },
    svg("svg", { "aria-hidden": "true" }, svg("rect", { width: `${100 * share}%`, height: 8 })),
    h("span", {}, text));
}

/** @param {[name: string, value: Content, remark?: Content][]} list */
export function figures(list) {
  return h("dl", { class: "figures" }, list.map(([name, value, remark]) =>
    h("div", {}, h("dt", {}, name),
      h("dd", {}, h("strong", {}, value), " ", h("span", {}, remark)))));
}

/** Those with no value are left out. @param {[name: string, value: Content][]} list */
export function facts(list) {
  return h("dl", { class: "facts" }, list.map(([name, value]) =>
    (value || value === 0) && h("div", { key: name }, h("dt", {}, name), h("dd", {}, value))));
}
