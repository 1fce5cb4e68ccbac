// Finds out who is looking, and keeps the frame and the view true to that.
import { ApiError, get, remove, signIn } from "./lib/api.js";
import { byId, h } from "./lib/dom.js";
import { listen } from "./lib/live.js";
import { forgetDrafts } from "./lib/storage.js";
import { button, failure } from "./lib/widgets.js";
import { showView, startRouter } from "./router.js";
import { drawShell, showLink, watchMessages } from "./shell.js";

/** Aborts when the viewer changes. */
let visit = new AbortController();

function beginVisit() {
  visit.abort();
  visit = new AbortController();
  showLink(true);
  return visit.signal;
}

async function signOut() {
  const { toast } = await import("./lib/dialogs.js");
  try {
    await remove("/session");
    forgetDrafts();
    welcome("You have signed out.");
  } catch (error) {
    if (error instanceof ApiError && error.status !== 401) toast(error.message, "danger");
  }
}

/** @param {string} [note] why the viewer is not signed in */
function welcome(note) {
  const signal = beginVisit();
  drawShell(null, signOut);
  void showView("Sign in", signal, async (root) => {
    (await import("./views/sign_in.js")).show(root, note, signal);
  });
}

/** @param {import("./lib/types.js").Session} session */
function enter(session) {
  const signal = beginVisit();
  signIn.addEventListener("expired", () => welcome("Your sign-in has ended."), { signal });
  drawShell(session, signOut);
  startRouter(session, signal);
  watchMessages(signal);
  let linked = true;
  listen("/events", (up) => {
    linked = up;
    if (up) return showLink(true);
    // A stream does not say why it broke. This tells an ended sign-in from a lost server.
    return get("/session").catch(() => {}).then(() => signal.aborted || showLink(linked));
  }, signal);
}

async function start() {
  const spentLink = location.hash.startsWith("#/signin");
  if (spentLink) history.replaceState(null, "", "#/");
  try {
    enter(await get("/session"));
  } catch (error) {
    if (error instanceof ApiError && error.status === 401) {
      welcome(spentLink ? "That link has been used, or has expired. Each works once." : undefined);
      return;
    }
    drawShell(null, signOut);
    byId("main").replaceChildren(h("div", { class: "stack" },
      failure(error), h("p", {}, button("Try again", () => location.reload()))));
  }
}

void start();
