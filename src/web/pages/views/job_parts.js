// What the list of jobs and a job's own page share: its state, and what can be done to it.
import { at, post, remove } from "../lib/api.js";
import { ask, report, toast } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { badge, button } from "../lib/widgets.js";

/** @import { Job, Session } from "../lib/types.js" */

/** @param {Job} job */
export function hasEnded(job) {
  return !["pending", "running", "completing"].includes(job.state);
}

/** @param {Job} job */
export function isHeld(job) {
  return !hasEnded(job) && /held/.test(job.reason ?? "");
}

/** @param {Job} job */
export function stateOf(job) {
  if (isHeld(job)) return "held";
  return job.state === "pending" ? "waiting" : job.state;
}

/** @param {Job} job */
export function stateBadge(job) {
  return badge(stateOf(job));
}

/** @param {Promise<{ok: boolean, error: string | null}[]>} answer */
async function succeeds(answer) {
  const refused = (await answer).find((outcome) => !outcome.ok);
  if (refused) throw new Error(refused.error ?? "It was refused.");
}

/**
 * The buttons that fit the job's state, for one who may use them.
 * @param {Job} job @param {string} target the label to act on
 * @param {Session} session @param {() => void} onDone
 */
export function jobButtons(job, target, session, onDone) {
  if (job.user !== session.user && !session.admin) return [];
  const path = at`/jobs/${target}`;
  const subject = `${job.array ? "array" : "job"} ${target}`;
  const runs = job.state === "running";
  const loss = runs ? "will be stopped. What it has written stays" : "will lose its place";

  /** @param {string} verb @param {string} done */
  const act = (verb, done) =>
    report(succeeds(post(`${path}/${verb}`)), `${done} ${subject}.`).then(onDone);

  const cancel = () => ask({
    title: `Cancel ${subject}?`, yes: "Cancel it", no: "Keep it", danger: true,
    body: h("p", {}, h("strong", {}, job.name), job.user !== session.user && `, of ${job.user},`,
      job.array ? " will lose all its tasks that wait or run." : ` ${loss}.`),
  }, async () => {
    await succeeds(remove(path));
    toast(`Cancelled ${subject}.`);
    onDone();
  });

  const requeue = () => ask({
    title: `Requeue ${subject}?`, yes: "Requeue it", no: "Leave it", danger: runs,
    body: h("p", {}, h("strong", {}, job.name),
      `${runs ? " will be stopped, and" : ""} will wait to run again from its start.`),
  }, async () => {
    await succeeds(post(`${path}/requeue`));
    toast(`Requeued ${subject}.`);
    onDone();
  });

  /** @param {string} text @param {() => unknown} onclick @param {string} key */
  const named = (text, onclick, key = text) =>
    button(text, onclick, { key, "aria-label": `${text} ${subject}` });
  const waits = job.state === "pending" || Boolean(job.array?.waiting);
  return [
    // One key for both, so that the focus stays when one becomes the other.
    isHeld(job) ? named("Release", () => act("release", "Released"), "Hold")
      : waits && named("Hold", () => act("hold", "Held")),
    !job.array && (runs || hasEnded(job)) && named("Requeue", requeue),
    !hasEnded(job) && named("Cancel", cancel),
  ];
}
