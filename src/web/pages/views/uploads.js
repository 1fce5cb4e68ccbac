// The queue of uploads. It outlives the files' view, so that they go on while the user looks at
// another.
import { upload } from "../lib/api.js";
import { toast } from "../lib/dialogs.js";
import { h, update } from "../lib/dom.js";
import { bytes } from "../lib/format.js";
import { button, card, messageOf, meter } from "../lib/widgets.js";
import { contentOf } from "./folder.js";

/**
 * @typedef {{path: string, file: File, sent: number, stop: AbortController, error?: string}}
 *   Transfer
 */

/** Those that wait, run or have failed. @type {Set<Transfer>} */
const transfers = new Set();
let last = Promise.resolve();

/** Has the event "stored" after each upload. */
export const uploads = new EventTarget();
export const uploadsPanel = h("div");

function draw() {
  update(uploadsPanel, transfers.size > 0 && card("Uploads",
    h("ul", { class: "uploads" }, [...transfers].map((transfer) => {
      const { path, file, sent, error } = transfer;
      return h("li", { key: path }, h("bdi", {}, file.name),
        error ? h("span", { class: "failed", role: "alert" }, error)
          : meter(sent, file.size, `${bytes(sent)} of ${bytes(file.size)}`),
        button(error ? "Dismiss" : "Stop", () => drop(transfer)));
    }))));
}

/** @param {Transfer} transfer */
function drop(transfer) {
  transfer.stop.abort();
  transfers.delete(transfer);
  draw();
}

/** @param {Transfer} transfer */
async function send(transfer) {
  try {
    await upload(contentOf(transfer.path), transfer.file, (sent) => {
      transfer.sent = sent;
      draw();
    }, transfer.stop.signal);
    transfers.delete(transfer);
    toast(`Uploaded ${transfer.file.name}.`);
    uploads.dispatchEvent(new Event("stored"));
  } catch (error) {
    if (transfer.stop.signal.aborted) return;
    transfer.error = messageOf(error);
    if (!uploadsPanel.isConnected) toast(`${transfer.file.name}: ${transfer.error}`, "danger");
  }
  draw();
}

/** @param {string} path @param {File} file @param {number} largest the server's limit, in bytes */
export function queueUpload(path, file, largest) {
  /** @type {Transfer} */
  const transfer = { path, file, sent: 0, stop: new AbortController() };
  transfers.add(transfer);
  if (file.size > largest) {
    transfer.error = `It is over the limit of ${bytes(largest)}; copy it with scp or rsync.`;
  } else {
    last = last.then(() => send(transfer));
  }
  draw();
}

addEventListener("beforeunload", (event) => {
  if ([...transfers].some((transfer) => !transfer.error)) event.preventDefault();
});
