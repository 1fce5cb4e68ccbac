// Books whole nodes, and lists the reservations.
import { at, get, post, remove } from "../lib/api.js";
import { ask, toast } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { checkbox, field, fillIn, like, onSubmit, valuesOf } from "../lib/forms.js";
import { liveQuote, verdict } from "../lib/quotes.js";
import { Pager } from "../lib/table.js";
import { livePart } from "../lib/view.js";
import { badge, button, card, empty, heading, warning } from "../lib/widgets.js";
import { inWordsOf } from "../lib/wording.js";

/** @import { Reservation, ReservationQuote } from "../lib/types.js" */

/** @param {import("../lib/forms.js").Values} values */
function orderOf({ begin, users, maintenance, force, ...rest }) {
  return {
    ...rest, begin: begin && new Date(begin).toISOString(), users: users?.split(/[\s,]+/),
    maintenance: Boolean(maintenance), force: Boolean(force),
  };
}

/** Without the advice that no field can follow. @param {string} path @param {object} order */
function send(path, order) {
  return post(path, order).catch((error) => {
    error.message = error.message.replace(/,? or (end the series with )?--until$/, "")
      .replace(/use --begin instead$/, "submit a job with a later begin instead");
    throw error;
  });
}

/** As a field of the type datetime-local takes it, rounded up. @param {string} text */
function localMinute(text) {
  const minutes = Math.ceil(Date.parse(text) / 60_000) - new Date(text).getTimezoneOffset();
  return new Date(minutes * 60_000).toISOString().slice(0, 16);
}

/** @param {HTMLFormElement} form @param {ReservationQuote} quote
 * @param {(earliest: string) => void} take */
function outlook(form, { granted, reservation, reason, earliest, remarks }, take) {
  if (granted && reservation) {
    const { nodes, next_begin: begin, next_end: end } = reservation;
    const now = !begin || Date.parse(begin) <= Date.now();
    return [verdict("ok", now ? "Free now" : `Free from ${format.start(begin)}`,
      h("p", {}, `You would get ${format.hostList(nodes)} until ${format.time(end)}.`)),
    remarks.map(warning)];
  }
  // The button below says the same as the command line's advice.
  const cause = (reason ?? "").replace(/; the nearest free time is --begin \S+$/, "");
  return [verdict("warn", "Would be refused",
    h("p", {}, format.sentence(inWordsOf(form, earliest ? cause : reason ?? "")))),
    earliest && h("div", { class: "alternative" },
      h("p", {}, `The nearest free time is ${format.start(earliest)}.`),
      button("Use", () => take(earliest), { "aria-label": "Use the nearest free time" }))];
}

/** @param {import("../lib/view.js").Page} page @param {() => void} onBooked */
function bookingForm({ session, signal }, onBooked) {
  const errors = h("div");
  const form = h("form", { class: "with-aside" }, card("New reservation", [
    h("div", { class: "fields" },
      // Without a limit the year takes six digits, which Date cannot read.
      field("From", "begin", like("--begin", { type: "datetime-local", max: "9999-12-31T23:59" }),
        "If empty, the first free time"),
      field("Length", "time", like("-t --time", { value: "1h" }), "Such as 45m, 2h or 1d"),
      field("Nodes", "nodes", like("-N --nodes", { inputmode: "numeric", value: 1 })),
      field("Name", "name", like("--name")),
      field("Also for", "users", like("--for"), "Such as ann, @physics"),
      field("Note", "reason", like("--reason"), "Everybody sees it")),
    h("details", {}, h("summary", {}, "More options"), h("div", { class: "fields" },
      field("Named nodes", "nodelist", like("-w --nodelist"), "Such as n[1-4]"),
      field("Node features", "constraint", like("-C --constraint"), "Such as a&b"),
      session.admin && [
        field("Every week", "every", like("--every"), "Such as Mon-Fri 09:00-10:00"),
        checkbox("Maintenance", "maintenance", like("--maintenance")),
        checkbox("Break promises if need be", "force", like("--force"))])),
  ]));

  /** @param {string} earliest */
  function take(earliest) {
    fillIn(form, { begin: localMinute(earliest) });
    form.dispatchEvent(new Event("input"));
  }

  const quote = liveQuote(form, async () =>
    outlook(form, await send("/reservations/quotes", orderOf(valuesOf(form))), take), signal);
  form.append(h("aside", { class: "card stack", "aria-label": "Whether it would be granted" },
    quote, errors, h("button", { class: "primary" }, "Reserve")));
  onSubmit(form, errors, async (values) => {
    /** @type {Reservation} */
    const made = await send("/reservations", orderOf(values));
    toast(`Reserved ${format.hostList(made.nodes)} as ${made.name}.`);
    form.reset();
    form.dispatchEvent(new Event("input"));
    onBooked();
  });
  return form;
}

/** @param {import("../lib/view.js").Page} page */
export function show(page) {
  const { user, admin } = page.session;

  /** @param {Reservation} reservation */
  const cancel = ({ name }) => ask({
    title: `Give up ${name}?`, yes: "Give it up", no: "Keep it", danger: true,
    body: h("p", {}, "Its running jobs go on, and its waiting jobs become ordinary ones."),
  }, async () => {
    await remove(at`/reservations/${name}`);
    toast(`Gave up ${name}.`);
    list.reload();
  });

  /** @param {Reservation[]} reservations */
  function draw(reservations) {
    if (reservations.length === 0) {
      return h("div", { class: "card" }, empty("reserve", "There are no reservations",
        "One keeps whole nodes for you at a set time, as for a class or a demonstration."));
    }
    return pager.table([
      ["Reservation", (row) => [h("strong", {}, row.name), " ", row.kind !== "booking" &&
        badge(row.kind), row.reason && h("small", {}, row.reason)], "lead text"],
      ["For", (row) => [...new Set([row.owner, ...row.users])].join(", "), "text"],
      ["Nodes", (row) => format.hostList(row.nodes), "text"],
      ["From", (row) => [format.time(row.next_begin), row.every && h("small", {}, row.every)]],
      ["Until", (row) => format.time(row.next_end)],
      ["Actions", (row) => [
        row.usable && h("a", { class: "button", href: at`#/submit?reservation=${row.name}` },
          "Submit to it"),
        (admin || row.owner === user) &&
          button("Cancel", () => cancel(row), { "aria-label": `Cancel ${row.name}` }),
      ], "buttons"],
    ], reservations, (row) => row.name);
  }

  const list = livePart(page, ["plan"], () => get("/reservations"), draw);
  const pager = new Pager(list.redraw);
  page.root.append(heading("Reserve nodes", "A booking takes only what the plan leaves free."),
    bookingForm(page, list.reload), list.element);
}
