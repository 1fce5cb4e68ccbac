// Which jobs stand out. The others stay as shadows, so that a busy node never looks free.

/** @typedef {{text: string, user: string, queue: string, state: string, mine: boolean}} Filter */

/**
 * Sets each job's `matches`, and counts those that do. Every word of the text must occur.
 * @param {import("./plan.js").Job[]} jobs @param {Filter} filter
 */
export function applyFilter(jobs, filter) {
  const words = filter.text.toLowerCase().split(/\s+/).filter(Boolean);
  /** @param {import("./plan.js").PlanJob} job */
  const hasWords = ({ label, name, user, queue, project }) => {
    const text = [label, name, user, queue, project].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  };
  let count = 0;
  for (const job of jobs) {
    const { source } = job;
    job.matches =
      (!filter.mine || source.mine === true) &&
      (!filter.user || source.user === filter.user) &&
      (!filter.queue || source.queue === filter.queue) &&
      (!filter.state || filter.state === job.phase || (filter.state === "failed" && job.failed)) &&
      (words.length === 0 || hasWords(source));
    if (job.matches) count++;
  }
  return count;
}
