// The form for a new job, beside the start that it would be promised.
import { at, download, get, post } from "../lib/api.js";
import { ask, toast } from "../lib/dialogs.js";
import { h, update } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { checkbox, field, fillIn, input, labelled, like, onSubmit, select, valuesOf }
  from "../lib/forms.js";
import { liveQuote, verdict } from "../lib/quotes.js";
import { recall, remember } from "../lib/storage.js";
import { button, card, failure, heading, warning } from "../lib/widgets.js";
import { controlFor, inWordsOf } from "../lib/wording.js";
import { contentOf, pickFile, readable } from "./folder.js";

/** @import { Values } from "../lib/forms.js" */
/** @import { Alternative, Quote, Rights } from "../lib/types.js" */

const LARGEST_SCRIPT = 8 * 2 ** 20;

/** Splits at blanks that are not in quotes. @param {string} text */
function wordsOf(text) {
  const words = text.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

/** Whether the script or the other options name the job. The field would overrule them.
 * @param {Values} values */
function hasOwnName({ script = "", options = "" }) {
  const naming = /^\s*#((ROTA|SBATCH).*\s(-[A-Za-z]*J|--job-name)|PBS.*\s-N)/m;
  return naming.test(`#ROTA ${options}\n${script}`);
}

/** @param {Values} values @param {string} home */
function orderOf(values, home) {
  const { hold, exclusive, options = "", ...rest } = values;
  // People write paths as for a shell, and none stands between the form and the cluster.
  for (const name of ["directory", "output", "error"]) {
    if (/^~(\/|$)/.test(rest[name] ?? "")) rest[name] = home + rest[name].slice(1);
  }
  const flags = { hold: Boolean(hold), exclusive: Boolean(exclusive) };
  // The command line would call it "stdin", which means nothing here.
  const fallback = hasOwnName(values) ? {} : { name: "untitled" };
  return { ...fallback, ...rest, ...flags, options: wordsOf(options) };
}

/** @param {Quote} quote */
function outlook(quote) {
  if (quote.starts_now) return verdict("ok", "Starts now", h("p", {}, "There is room for it."));
  if (quote.promised) {
    return verdict("accent", `Starts by ${format.start(quote.promised)}`,
      h("p", {}, "That is a promise.",
        quote.expected && ` Expected: ${format.start(quote.expected)}.`));
  }
  return verdict("warn", quote.expected ? `Expected ${format.start(quote.expected)}` : "Would wait",
    h("p", {}, `No promise yet${quote.reason ? `: ${format.words(quote.reason)}` : ""}.`));
}

/** @param {HTMLFormElement} form @param {Alternative[]} others
 * @param {(other: Alternative) => void} take */
function alternatives(form, others, take) {
  return others.map((other) => h("div", { class: "alternative", key: other.options },
    h("p", {}, `With ${inWordsOf(form, other.options)} it would start `,
      other.starts_now ? "now." : `at about ${format.start(other.expected)}.`),
    button("Use", () => take(other), { "aria-label": `Use ${other.options}` })));
}

/** @param {Rights} rights */
function resourceFields(rights) {
  const count = { inputmode: "numeric" };
  /** @param {string} name @param {string} options @param {string[]} choices */
  const menu = (name, options, choices) =>
    select(name, ["", ...choices].map((choice) => [choice, choice || "Default"]), like(options));
  return [
    h("p", { class: "muted small" },
      "An empty field leaves it to the script’s #ROTA or #SBATCH lines, and to the defaults."),
    h("div", { class: "fields" },
      field("Name", "name", like("-J --job-name")),
      field("Time limit", "time", like("-t --time"), "Such as 45m, 2h or 1d"),
      field("Nodes", "nodes", like("-N --nodes", count)),
      field("Tasks", "tasks", like("-n --ntasks", count)),
      field("CPUs per task", "cpus_per_task", like("-c --cpus-per-task", count)),
      field("Memory per node", "memory", like("--mem"), "Such as 500M or 4G"),
      field("GPUs", "gpus", like("--gpus", count)),
      labelled("Queue", menu("queue", "-p --partition", rights.queues.map((queue) => queue.name))),
      rights.projects.length > 0 &&
        labelled("Project", menu("project", "-A --account", rights.projects))),
    h("details", {}, h("summary", {}, "More options"), h("div", { class: "fields" },
      field("Working folder", "directory", like("-D --chdir"), "From your own folder"),
      field("Tasks per node", "tasks_per_node", like("--ntasks-per-node", count)),
      field("Array", "array", like("--array"), "Such as 0-99%10"),
      field("Dependency", "dependency", like("--dependency"), "Such as afterok:812"),
      field("Reservation", "reservation", like("--reservation")),
      field("Node features", "constraint", like("-C --constraint"), "Such as a&b"),
      field("Output file", "output", like("-o --output")),
      field("Error file", "error", like("-e --error"), "By default the output file"),
      labelled("Other options", input("options"), "As for rota submit"),
      checkbox("Whole nodes", "exclusive", like("--exclusive")),
      checkbox("Hold until I release it", "hold", like("--hold")))),
  ];
}

/** @param {string} path @param {import("../lib/types.js").FileEntry} entry */
async function readScript(path, { name, size }) {
  if (size > LARGEST_SCRIPT) {
    throw new Error(`${name} is too large for a script; write one that runs it`);
  }
  const content = await download(contentOf(path));
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(content);
    if (!text.includes("\0")) return text;
  } catch {
    // It gets the same answer as a program.
  }
  throw new Error(`${name} is not text in UTF-8; save it as that, or write a script that runs it`);
}

/** @param {import("../lib/view.js").Page} page */
export async function show({ root, session, query, signal }) {
  /** The quote says what is wrong if the cluster does not answer. @type {Rights} */
  const rights = await get("/rights").catch(() => ({ queues: [], projects: [] }));
  if (signal.aborted) return;
  const draftKey = `draft-${session.user}`;
  const editor = h("textarea", {
    name: "script", class: "editor", rows: 9, required: true, wrap: "off", spellcheck: "false",
    autocapitalize: "off", "aria-label": "Script", placeholder: "#!/bin/bash\nrota run ./solver" });
  const scriptErrors = h("div");
  const errors = h("div");
  const form = h("form", { class: "with-aside" }, h("div", { class: "stack" },
    card("Script", [scriptErrors, editor], button("Open from my folder…", openScript)),
    card("Resources", resourceFields(rights))));

  /** @param {Values} values */
  function change(values) {
    fillIn(form, values);
    const more = /** @type {HTMLDetailsElement} */ (form.querySelector("details"));
    more.open ||= Object.keys(valuesOf(form)).some((name) => more.querySelector(`[name=${name}]`));
    form.dispatchEvent(new Event("input"));
  }

  /** That of the file that was opened last. Unlike a typed name, it goes with its script. */
  let fileName = "";

  async function openScript() {
    const picked = await pickFile();
    if (!picked) return;
    try {
      const { name } = picked.entry;
      const script = await readScript(picked.path, picked.entry);
      const body = h("p", {}, `${name} will take the place of what is in the editor.`);
      const loses = editor.value.trim() !== "" && editor.value !== script;
      if (loses && !await ask({ title: "Replace the script?", body, yes: "Replace" })) return;
      const { name: typed = fileName, options = "" } = valuesOf(form);
      if (typed === fileName) change({ name: hasOwnName({ script, options }) ? "" : name });
      fileName = name;
      change({ script, directory: readable(picked.folder) });
      update(scriptErrors);
    } catch (error) {
      update(scriptErrors, failure(error));
    }
  }

  /** @param {Alternative} other */
  function take(other) {
    const [option, value] = other.options.split(/[ =]/);
    const name = controlFor(form, option)?.getAttribute("name");
    const { options = "" } = valuesOf(form);
    change(name ? { [name]: value } : { options: `${options} ${option}=${value}`.trim() });
  }

  change({ ...JSON.parse(recall("sessionStorage", draftKey) ?? "{}"),
    ...(query.has("reservation") && { reservation: query.get("reservation") }) });
  // A reload, a look at another page or an ended sign-in must not cost what was typed.
  form.oninput = () => remember("sessionStorage", draftKey, JSON.stringify(valuesOf(form)));

  const quote = liveQuote(form, async () => {
    // The resources alone decide the start, so there is an answer before there is a script.
    const order = orderOf({ script: "#!/bin/sh\ntrue\n", ...valuesOf(form) }, session.home);
    /** @type {Quote} */
    const answer = await post("/quotes", order);
    return [outlook(answer), alternatives(form, answer.alternatives, take),
      [...answer.warnings, ...answer.remarks].map((text) => warning(inWordsOf(form, text)))];
  }, signal);
  form.append(h("aside", { class: "card stack", "aria-label": "When it would start" },
    quote, errors, h("button", { class: "primary" }, "Submit")));

  onSubmit(form, errors, async (values) => {
    const job = await post("/jobs", orderOf(values, session.home));
    remember("sessionStorage", draftKey, null);
    toast(`Submitted job ${job.id}.`);
    if (signal.aborted) return;
    form.inert = true; // Until the next view is there.
    location.hash = at`#/jobs/${job.id}`;
  });
  root.append(heading("Submit a job", "The start is worked out as you type."), form);
}
