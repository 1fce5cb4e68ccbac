// The frame around every view: navigation, the account, the theme and the state of the link.
import { get } from "./lib/api.js";
import { byId, h, update } from "./lib/dom.js";
import { icon } from "./lib/icons.js";
import { follow } from "./lib/live.js";
import { remember } from "./lib/storage.js";

/** @import { IconName } from "./lib/icons.js" */

/** @type {[place: string, title: string, picture: IconName][]} */
const PLACES = [
  ["", "Plan", "plan"], ["jobs", "Jobs", "jobs"], ["submit", "Submit", "submit"],
  ["reserve", "Reserve", "reserve"], ["nodes", "Nodes", "nodes"], ["usage", "Usage", "usage"],
  ["messages", "Messages", "messages"], ["files", "Files", "folder"],
  ["tokens", "Tokens", "tokens"],
];

/** @type {IconName[]} */
const THEMES = ["system", "light", "dark"];

/** @param {boolean} open */
function setMenu(open) {
  byId("menu").setAttribute("aria-expanded", String(open));
}

function themeButton() {
  const { dataset } = document.documentElement;
  const control = h("button", { id: "theme", class: "quiet", type: "button" });
  let index = Math.max(0, THEMES.findIndex((theme) => theme === dataset.theme));

  function apply() {
    const [theme, next] = [index, index + 1].map((each) => THEMES[each % THEMES.length]);
    control.ariaLabel = control.title = `Theme: ${theme}. Change to ${next}`;
    update(control, icon(theme));
    if (theme === "system") delete dataset.theme;
    else dataset.theme = theme;
  }

  control.onclick = () => {
    index += 1;
    apply();
    remember("localStorage", "theme", dataset.theme ?? null);
  };
  apply();
  return control;
}

/** @param {import("./lib/types.js").Session | null} session @param {() => unknown} signOut */
export function drawShell(session, signOut) {
  const menu = byId("menu");
  menu.hidden = !session;
  menu.onclick = () => setMenu(menu.getAttribute("aria-expanded") === "false");
  update(menu, icon("menu"));
  setMenu(false);
  byId("pages").onclick = () => setMenu(false);
  byId("top").onkeydown = (event) => {
    if (event.key !== "Escape") return;
    setMenu(false);
    menu.focus();
  };
  byId("skip").onclick = (event) => {
    event.preventDefault(); // Its address would be taken for a view's.
    byId("main").focus();
  };
  byId("cluster").textContent = session?.cluster ?? "";
  update(byId("pages"), session && PLACES.map(([place, title, picture]) =>
    h("a", { href: `#/${place}` }, icon(picture), title,
      place === "messages" && h("span", { id: "unread" }))));
  byId("account").replaceChildren(themeButton());
  if (!session) return;
  const leave = { class: "quiet", type: "button", title: "Sign out", "aria-label": "Sign out" };
  byId("account").append(
    h("span", { id: "user" }, session.user, session.admin && h("small", {}, " admin")),
    h("button", { id: "sign-out", onclick: signOut, ...leave }, icon("leave")));
}

/** @param {string} place */
export function markPlace(place) {
  for (const link of byId("pages").children) {
    if (link.getAttribute("href") === `#/${place}`) link.setAttribute("aria-current", "page");
    else link.removeAttribute("aria-current");
  }
}

/** @param {boolean} up */
export function showLink(up) {
  update(byId("link"), !up && "The connection is lost, so this may be out of date. Trying again…");
}

/** @param {number} count */
export function showUnread(count) {
  const place = document.getElementById("unread");
  if (place) update(place, count > 0 && [count, h("span", { class: "unseen" }, " unread")]);
}

/** @param {AbortSignal} signal */
export function watchMessages(signal) {
  // The messages' own view reports errors; a missing count needs none.
  const count = () => get("/messages").then((list) => showUnread(list.length), () => {});
  follow(signal, ["message"], count, 300_000);
}
