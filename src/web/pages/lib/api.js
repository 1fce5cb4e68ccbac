// Calls to the REST API, which is all that the pages know of the server.

/** @typedef {Record<string, string | number | boolean | null | undefined>} Query */

export class ApiError extends Error {
  /** @param {string} message @param {number} status 0 if no answer came */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** Has the event "expired" whenever the server refuses the sign-in. */
export const signIn = new EventTarget();

/** @type {Map<string, Promise<Response>>} */
const earlyAnswers = Reflect.get(window, "earlyAnswers");

/** A path with names in it, each of which stays one segment: at`/jobs/${label}`.
 * @param {TemplateStringsArray} fixed @param {(string | number)[]} names */
export function at(fixed, ...names) {
  return String.raw(fixed, ...names.map(encodeURIComponent));
}

/** "?a=1", without what is empty. @param {Query} query */
export function queryText(query) {
  const words = Object.entries(query)
    .filter(([, value]) => value != null && value !== "" && value !== false)
    .map(([name, value]) => `${name}=${encodeURIComponent(String(value))}`);
  return words.length > 0 ? `?${words.join("&")}` : "";
}

/** @param {string} path @param {Query} query */
export function urlOf(path, query = {}) {
  return `/api/v1${path}${queryText(query)}`;
}

/** @param {number} status @param {string} body */
function valueOf(status, body) {
  if (status === 0) throw new ApiError("The server does not answer.", 0);
  if (status === 401) signIn.dispatchEvent(new Event("expired"));
  let value;
  try {
    value = body === "" ? null : JSON.parse(body);
  } catch {
    throw new ApiError(`The answer, with status ${status}, is not Rota's.`, status);
  }
  if (status >= 400) throw new ApiError(value?.error ?? `The server answered ${status}.`, status);
  return value;
}

/** @param {Promise<Response>} answer @returns {Promise<any>} */
async function read(answer) {
  let status = 0;
  let body = "";
  try {
    const response = await answer;
    body = await response.text();
    status = response.status;
  } catch {
    // No whole answer came, which the status 0 stands for.
  }
  return valueOf(status, body);
}

/** @param {string} path @param {Query} query */
export function get(path, query = {}) {
  const early = earlyAnswers.get(path + queryText(query));
  earlyAnswers.delete(path);
  return read(early ?? fetch(urlOf(path, query)));
}

/** @param {string} path @param {object} body */
export function post(path, body = {}) {
  const headers = { "Content-Type": "application/json" };
  return read(fetch(urlOf(path), { method: "POST", headers, body: JSON.stringify(body) }));
}

/** @param {string} path */
export function remove(path) {
  return read(fetch(urlOf(path), { method: "DELETE" }));
}

/** The bytes that the route `path` gives. @param {string} path */
export async function download(path) {
  const answer = fetch(urlOf(path));
  const response = await answer.catch(() => null);
  if (!response?.ok) await read(answer);
  return /** @type {Response} */ (response).arrayBuffer();
}

/**
 * Puts `file` to the route `path`. Unlike fetch, XMLHttpRequest tells how far it has come.
 * @param {string} path @param {Blob} file
 * @param {(bytes: number) => void} onProgress @param {AbortSignal} signal
 */
export async function upload(path, file, onProgress, signal) {
  signal.throwIfAborted();
  const request = new XMLHttpRequest();
  request.open("PUT", urlOf(path));
  request.setRequestHeader("Content-Type", "application/octet-stream");
  request.upload.onprogress = (event) => onProgress(event.loaded);
  signal.addEventListener("abort", () => request.abort());
  await new Promise((done) => {
    request.onloadend = done;
    request.send(file);
  });
  signal.throwIfAborted();
  valueOf(request.status, request.responseText);
}
