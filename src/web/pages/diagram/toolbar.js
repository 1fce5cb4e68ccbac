// The filters and the buttons above the diagram.
import { valuesOf } from "./colouring.js";
import { element } from "./elements.js";

/**
 * @typedef {import("./colouring.js").Aspect} Aspect
 * @typedef {"timeOut" | "timeIn" | "rowsOut" | "rowsIn" | "fit" | "now"} Command
 */

/** @type {Aspect[]} */
const ASPECTS = ["user", "queue", "project", "name", "state"];
const STATES = [
  ["", "Any state"],
  ["running", "Running"],
  ["planned", "Planned"],
  ["past", "Ended"],
  ["failed", "Failed"],
];

/** Replacing equal options would close a list that is open.
 * @param {HTMLSelectElement} select @param {string[][]} options Values and their texts. */
function offer(select, options) {
  const same = (/** @type {string[]} */ [value], /** @type {number} */ index) =>
    select.options[index].value === value;
  if (options.length === select.options.length && options.every(same)) return;
  const chosen = select.value;
  select.replaceChildren(...options.map(([value, text]) => new Option(text, value)));
  if (options.some(([value]) => value === chosen)) select.value = chosen;
}

/** @param {() => void} onChange @param {Record<Command, () => void>} commands */
export function createToolbar(onChange, commands) {
  const search = element("input", {
    class: "diagram-search",
    type: "search",
    placeholder: "Find jobs",
    "aria-label": "Find jobs by number, name, user, queue or project",
    autocomplete: "off",
    spellcheck: "false",
  });
  const [user, queue, state, colour] = ["User", "Queue", "State", "Colour"].map((name) =>
    element("select", { "aria-label": name }),
  );
  offer(state, STATES);
  offer(
    colour,
    ASPECTS.map((aspect) => [aspect, `Colour by ${aspect}`]),
  );
  let colourChosen = false;
  colour.addEventListener("change", () => (colourChosen = true));
  search.addEventListener("input", onChange);
  for (const select of [user, queue, state, colour]) select.addEventListener("change", onChange);

  /** @param {string} text @param {string} name @param {() => void} action */
  const button = (text, name, action) => {
    const made = element("button", { type: "button", title: name }, text);
    if (text.length === 1) made.setAttribute("aria-label", name);
    made.addEventListener("click", action);
    return made;
  };
  const mine = button("Mine", "Only my jobs", () => {
    mine.ariaPressed = String(mine.ariaPressed !== "true");
    onChange();
  });
  const more = button("Filters", "More filters", () => {
    more.ariaExpanded = String(bar.classList.toggle("open"));
  });
  mine.ariaPressed = more.ariaExpanded = "false";
  more.className = "diagram-more";
  /** @param {string} name @param {() => void} out @param {() => void} closer */
  const zoomer = (name, out, closer) =>
    element(
      "div",
      { class: "diagram-zoom", role: "group", "aria-label": name },
      button("−", `Zoom out: ${name.toLowerCase()}`, out),
      element("span", { "aria-hidden": "true" }, name),
      button("+", `Zoom in: ${name.toLowerCase()}`, closer),
    );
  const now = button("Now", "Follow the present", commands.now);
  const bar = element(
    "div",
    { class: "diagram-toolbar" },
    search,
    more,
    element("div", { class: "diagram-filters" }, user, queue, state, mine, colour),
    element(
      "div",
      { class: "diagram-moves" },
      zoomer("Time", commands.timeOut, commands.timeIn),
      zoomer("Nodes", commands.rowsOut, commands.rowsIn),
      button("Fit", "Show all jobs that match", commands.fit),
      now,
    ),
  );

  return {
    element: bar,
    search,
    /** @returns {import("./filter.js").Filter} */
    filter: () => ({
      text: search.value,
      user: user.value,
      queue: queue.value,
      state: state.value,
      mine: mine.ariaPressed === "true",
    }),
    aspect: () => /** @type {Aspect} */ (colour.value),
    /** @param {boolean} following */
    showFollowing(following) {
      now.ariaPressed = String(following);
    },
    /** Offers what the plan has, and hides what would change nothing.
     * @param {import("./plan.js").Model} model */
    adapt(model) {
      /** @param {HTMLSelectElement} select @param {Aspect} aspect */
      const list = (select, aspect) => {
        const values = new Set(valuesOf(model.jobs, aspect));
        if (select.value) values.add(select.value);
        offer(select, [["", `Any ${aspect}`], ...[...values].sort().map((each) => [each, each])]);
        select.hidden = values.size < 2 && !select.value;
      };
      list(user, "user");
      list(queue, "queue");
      if (!colourChosen) colour.value = model.severalUsers ? "user" : "name";
      mine.hidden = !model.marksOwn && mine.ariaPressed !== "true";
      state.hidden = now.hidden = !model.live;
    },
  };
}
