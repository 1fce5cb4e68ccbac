// Listings of the user's folder, and the dialog that picks a file from it.
//
// A path is kept percent-encoded throughout, since a name need not be UTF-8.
import { get } from "../lib/api.js";
import { openDialog } from "../lib/dialogs.js";
import { h, update } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { button, failure, loading } from "../lib/widgets.js";

/** @import { FileEntry } from "../lib/types.js" */

const MOST_OFFERED = 1000;
const byName = new Intl.Collator(undefined, { numeric: true });

/** @param {string} folder @param {FileEntry | string} entry or a name as it is typed */
export function joined(folder, entry) {
  const name = typeof entry === "string" ? encodeURIComponent(entry) : entry.encoded_name;
  return folder ? `${folder}/${name}` : name;
}

/** @param {string} path */
export function readable(path) {
  return new URLSearchParams(`path=${path}`).get("path") ?? "";
}

/** The route that reads and writes a file. @param {string} path */
export function contentOf(path) {
  return `/files/content?path=${path}`;
}

/** @param {FileEntry} entry */
export function isFolder(entry) {
  return entry.type === "folder";
}

/** Folders come first. @param {string} path */
export async function listFolder(path) {
  /** @type {{type: string, entries: FileEntry[], truncated: boolean}} */
  const listing = await get(`/files?path=${path}`);
  listing.entries.sort((a, b) =>
    Number(isFolder(b)) - Number(isFolder(a)) || byName.compare(a.name, b.name));
  return listing;
}

/** @param {FileEntry} entry */
export function entryName(entry) {
  return [icon(isFolder(entry) ? "folder" : "file"), h("bdi", {}, entry.name)];
}

/** The way from the user's own folder to `path`.
 * @param {string} path @param {(name: string, path: string) => HTMLElement} step */
export function trail(path, step) {
  const names = path.split("/").filter(Boolean);
  return h("nav", { class: "trail", "aria-label": "Folders above" }, step("My folder", ""),
    names.map((name, index) => [
      h("span", { "aria-hidden": "true" }, "/"),
      step(readable(name), names.slice(0, index + 1).join("/"))]));
}

/** @returns {Promise<{path: string, folder: string, entry: FileEntry} | undefined>} */
export function pickFile() {
  return new Promise((answer) => {
    const way = h("div");
    const choices = h("div", { class: "picker" }, loading());
    const dialog = openDialog("Open a script", h("div", { class: "stack" }, way, choices,
      h("div", { class: "actions" }, button("Cancel", () => dialog.close()))));
    dialog.addEventListener("close", () => answer(undefined));
    let wanted = "";

    /** @param {string} folder @param {FileEntry} entry */
    function choose(folder, entry) {
      const path = joined(folder, entry);
      if (isFolder(entry)) return open(path);
      answer({ path, folder, entry });
      return dialog.close();
    }

    /** @param {string} folder */
    async function open(folder) {
      wanted = folder;
      const content = await listFolder(folder).then(({ entries }) => {
        const shown = entries.filter((entry) => !entry.name.startsWith("."));
        return [
          shown.slice(0, MOST_OFFERED).map((entry) => h("button", {
            type: "button", class: "quiet entry", key: joined(folder, entry),
            onclick: () => choose(folder, entry) }, entryName(entry))),
          shown.length === 0 && h("p", { class: "muted" }, "This folder is empty."),
          shown.length > MOST_OFFERED && h("p", { class: "muted" }, "Only the first are shown."),
        ];
      }, failure);
      if (folder !== wanted) return;
      update(way,
        trail(folder, (name, path) => button(name, () => open(path), { class: "quiet" })));
      update(choices, content);
    }

    void open("");
  });
}
