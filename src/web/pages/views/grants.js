// Projects' grants beside their use: a card for each, or a table if there are many.
import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { NONE, hours, time } from "../lib/format.js";
import { Pager } from "../lib/table.js";
import { livePart } from "../lib/view.js";
import { badge, card, facts, meter } from "../lib/widgets.js";

/** @import { Project } from "../lib/types.js" */

const MOST_CARDS = 3;
const MEMBERS_NAMED = 5;

/** @param {Project} project */
function standing({ exhausted, priority }) {
  if (exhausted) return badge("critical", "quota spent");
  return priority === "low" && badge("warning", "overdrawn");
}

/** @param {Project} project */
function use({ used_hours: used, granted_hours: granted, exhausted, priority }, size = "") {
  if (granted == null) return h("span", {}, `${hours(used)} CPU-hours, with no limit`);
  const tone = exhausted ? "danger" : priority === "low" ? "warn" : "accent";
  return meter(used, granted, `${hours(used)} of ${hours(granted)} CPU-hours`, `${tone} ${size}`);
}

/** @param {Project} project */
function projectCard(project) {
  const members = (project.users ?? []).toSorted((a, b) => b.used_hours - a.used_hours)
    .slice(0, MEMBERS_NAMED).map((member) => `${member.name} ${hours(member.used_hours)}`);
  return card(project.name, [
    project.description && h("p", { class: "muted" }, project.description),
    use(project, "wide"),
    facts([
      ["Period", project.until && `This ${project.per}, until ${time(project.until)}`],
      ["Soft quota", project.soft_quota_hours && hours(project.soft_quota_hours)],
      ["Hard quota", project.hard_quota_hours && hours(project.hard_quota_hours)],
      ["Used by", members.join(", ")],
    ]),
  ], standing(project));
}

/** @param {import("../lib/view.js").Page} page */
export function grantsPart(page) {
  /** @param {Project[]} all @returns {import("../lib/dom.js").Content} */
  function draw(all) {
    const projects = all.filter((project) => !project.redacted);
    if (projects.length <= MOST_CARDS) {
      return projects.length > 0 && h("div", { class: "tiles" }, projects.map(projectCard));
    }
    return pager.table([
      ["Project", (row) => [row.name, " ", standing(row), h("small", {}, row.description)],
        "lead text"],
      ["Used", use],
      ["Until", (row) => time(row.until)],
      ["Hard quota", ({ hard_quota_hours: quota }) => (quota ? hours(quota) : NONE), "number"],
    ], projects, (row) => row.name);
  }

  const part = livePart(page, [], () => get("/projects"), draw);
  const pager = new Pager(part.redraw, 8);
  return part.element;
}
