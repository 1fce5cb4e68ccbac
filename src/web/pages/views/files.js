// The user's own folder: browse, upload, download, make folders and delete.
import { post, remove, urlOf } from "../lib/api.js";
import { ask, toast } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { NONE, bytes, counted, time } from "../lib/format.js";
import { checkbox, field, filterBar, input, valuesOf } from "../lib/forms.js";
import { icon } from "../lib/icons.js";
import { Pager } from "../lib/table.js";
import { livePart } from "../lib/view.js";
import { button, empty, heading, messageOf, warning } from "../lib/widgets.js";
import { contentOf, entryName, isFolder, joined, listFolder, trail } from "./folder.js";
import { queueUpload, uploads, uploadsPanel } from "./uploads.js";

/** @import { FileEntry } from "../lib/types.js" */
/** @import { Page } from "../lib/view.js" */

/** @param {string} path */
function addressOf(path) {
  return path ? `#/files?path=${path}` : "#/files";
}

/** Asks before it replaces any. @param {Page} page @param {string} folder @param {File[]} files */
async function uploadInto(page, folder, files) {
  try {
    const present = new Set((await listFolder(folder)).entries.map((entry) => entry.name));
    const clashes = files.map((file) => file.name).filter((name) => present.has(name));
    if (clashes.length > 0 && !await ask({
      title: `Replace ${counted(clashes.length, "file")}?`, yes: "Replace", danger: true,
      body: h("p", {}, `This folder already has ${clashes.join(", ")}.`),
    })) return;
    for (const file of files) {
      queueUpload(joined(folder, file.name), file, page.session.max_upload_bytes);
    }
  } catch (error) {
    toast(messageOf(error), "danger");
  }
}

/** Takes files that are dropped anywhere on the page.
 * @param {Page} page @param {(files: File[]) => unknown} take */
function acceptDrops({ root, signal }, take) {
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    root.classList.add("dropping");
  }, { signal });
  addEventListener("dragleave", () => root.classList.remove("dropping"), { signal });
  addEventListener("drop", (event) => {
    root.classList.remove("dropping");
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    if ([...event.dataTransfer.items].some((item) => item.webkitGetAsEntry()?.isDirectory)) {
      toast("A folder cannot be dropped. Drop its files, or copy it with rota cp.", "danger");
    } else {
      take([...event.dataTransfer.files]);
    }
  }, { signal });
}

/** @param {Page} page */
export function show(page) {
  const folder = /[?&]path=([^&#]*?)\/*(?:&|$)/.exec(location.hash)?.[1] ?? "";
  const chooser = h("input", { type: "file", multiple: true, hidden: true });
  chooser.onchange = () => {
    void uploadInto(page, folder, [...chooser.files ?? []]);
    chooser.value = "";
  };
  acceptDrops(page, (files) => uploadInto(page, folder, files));

  const makeFolder = () => ask({
    title: "New folder", yes: "Make it", body: field("Name", "name", { required: true }),
  }, async ({ name = "" }) => {
    await post(`/files/folder?path=${joined(folder, name)}`);
    list.reload();
  });

  /** @param {FileEntry} entry */
  const askToDelete = (entry) => ask({
    title: `Delete this ${entry.link ? "link" : isFolder(entry) ? "folder" : "file"}?`,
    yes: "Delete", danger: true,
    body: [h("p", {}, h("strong", {}, entry.name), " will be gone for good."),
      isFolder(entry) && !entry.link && checkbox("With all that it holds", "recursive")],
  }, async ({ recursive }) => {
    await remove(`/files?path=${joined(folder, entry)}${recursive ? "&recursive=true" : ""}`);
    toast(`Deleted ${entry.name}.`);
    list.reload();
  });

  /** @param {FileEntry} entry */
  function link(entry) {
    const path = joined(folder, entry);
    const target = isFolder(entry) ? { href: addressOf(path) }
      : { href: urlOf(contentOf(path)), download: entry.name };
    return h("a", { class: "entry", ...target }, entryName(entry));
  }

  /** @param {Awaited<ReturnType<typeof listFolder>>} listing */
  function draw({ type, entries, truncated }) {
    if (type === "file") {
      return h("div", { class: "card" }, empty("folder", "This is a file, not a folder",
        h("a", { href: urlOf(contentOf(folder)) }, "Download it")));
    }
    const { find = "", dotted } = valuesOf(filters);
    const shown = entries.filter(({ name }) =>
      (dotted || !name.startsWith(".")) && name.toLowerCase().includes(find.toLowerCase()));
    if (shown.length === 0) {
      return h("div", { class: "card" }, find ? empty("folder", "No name matches")
        : empty("upload", "Nothing here yet", "Drop files on this page to upload them."));
    }
    return [truncated && warning("this folder has too many entries to list them all"), pager.table([
      ["Name", link, "lead text"],
      ["Size", (entry) => (isFolder(entry) ? NONE : bytes(entry.size)), "number"],
      ["Changed", (entry) => time(entry.modified)],
      ["Actions", (entry) => h("button", {
        type: "button", class: "quiet", title: "Delete", "aria-label": `Delete ${entry.name}`,
        onclick: () => askToDelete(entry) }, icon("remove")), "buttons"],
    ], shown, (entry) => entry.encoded_name)];
  }

  const filters = filterBar(() => pager.turnTo(0),
    trail(folder, (name, path) => h("a", { href: addressOf(path) }, name)),
    checkbox("Hidden files", "dotted"),
    input("find", { type: "search", placeholder: "Name…", "aria-label": "Find" }));
  const list = livePart(page, [], () => listFolder(folder), draw);
  const pager = new Pager(list.redraw, 100);
  uploads.addEventListener("stored", list.reload, { signal: page.signal });
  page.root.append(
    heading("Files", "Drop files here to upload them. A name downloads its file.",
      button("New folder", makeFolder),
      button("Upload", () => chooser.click(), { class: "primary" }), chooser),
    uploadsPanel, filters, list.element);
}
