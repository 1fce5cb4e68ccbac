// The plan as the server sends it, and as the diagram uses it: times in milliseconds, and each
// job's places as pieces, which are ranges of rows. A fraction of a row is a band of its CPUs.

/**
 * @typedef {string | number | null} Moment RFC 3339, or seconds.
 * @typedef {object} PlanJob What the viewer may not know is null or left out.
 * @property {number | null} [id]
 * @property {string | null} [label]
 * @property {string | null} [name]
 * @property {string | null} [user]
 * @property {string | null} [queue]
 * @property {string | null} [project]
 * @property {boolean} [mine]
 * @property {string} state
 * @property {Moment} [submit]
 * @property {Moment} start
 * @property {Moment} [end]
 * @property {Moment} [promised]
 * @property {number} [cpus]
 * @property {number[][]} places Each is first node, nodes, first CPU, CPUs. A time-shared job has
 *   fractions of CPUs.
 *
 * @typedef {{name: string, cpus: number, state?: string, reason?: string | null}} PlanNode
 * @typedef {{nodes: number[][], start?: Moment, end?: Moment}} Stretch
 * @typedef {Stretch & {name?: string | null, owner?: string | null}} Reservation
 * @typedef {object} Plan
 * @property {string} [cluster]
 * @property {Moment} [now] A replay has none.
 * @property {Moment} [from]
 * @property {Moment} [until]
 * @property {boolean} [truncated]
 * @property {boolean} [dated] False if times count from the start of a trace.
 * @property {PlanNode[]} nodes
 * @property {PlanJob[]} jobs
 * @property {Reservation[]} [reservations]
 * @property {(Stretch & {state: string, reason?: string | null})[]} [outages]
 * @property {number} [later] Jobs that are planned for after `until`.
 * @property {number} [unplanned]
 *
 * @typedef {"past" | "running" | "planned"} Phase
 * @typedef {object} Job
 * @property {PlanJob} source
 * @property {Phase} phase
 * @property {boolean} failed
 * @property {number} start
 * @property {number} end Infinity if it has no limit.
 * @property {number} promised NaN if it has no promise.
 * @property {number} cpus
 * @property {number} firstPiece Its pieces in the model's `tops` and `bottoms`.
 * @property {number} endPiece
 * @property {boolean} matches Whether it passes the filter.
 * @property {number} colour
 *
 * @typedef {object} Zone A reservation or an outage.
 * @property {"reserved" | "down" | "drained" | "resting"} kind
 * @property {string} title
 * @property {string} detail
 * @property {number} start
 * @property {number} end
 * @property {number[][]} nodes
 *
 * @typedef {ReturnType<typeof readPlan>} Model
 */

const FAILURES = new Set(["failed", "timeout", "node_fail", "out_of_memory"]);

/** @param {Moment | undefined} moment @param {number} [absent] */
export function milliseconds(moment, absent = NaN) {
  if (moment === null || moment === undefined) return absent;
  return typeof moment === "number" ? moment * 1000 : Date.parse(moment);
}

/** @param {string} state @returns {Phase} */
function phaseOf(state) {
  if (state === "pending") return "planned";
  return state === "running" || state === "completing" ? "running" : "past";
}

/** @param {string | undefined} state @returns {Zone["kind"] | null} Null for a node in service. */
export function troubleOf(state) {
  if (state === "down" || state === "unresponsive") return "down";
  if (state === "drained" || state === "draining" || state === "suspect") return "drained";
  return state === "asleep" || state === "waking" || state === "reimaging" ? "resting" : null;
}

/** @param {Plan} plan @returns {Zone[]} */
function readZones(plan) {
  /** @param {Stretch} of */
  const extent = (of) => ({
    start: milliseconds(of.start, -Infinity),
    end: milliseconds(of.end, Infinity),
    nodes: of.nodes,
  });
  return [
    ...(plan.reservations ?? []).map((each) => ({
      ...extent(each),
      kind: /** @type {const} */ ("reserved"),
      title: each.name ? `Reserved: ${each.name}` : "Reserved",
      detail: each.owner ?? "",
    })),
    ...(plan.outages ?? []).map((each) => ({
      ...extent(each),
      kind: troubleOf(each.state) ?? "down",
      title: each.state.charAt(0).toUpperCase() + each.state.slice(1),
      detail: each.reason ?? "",
    })),
  ];
}

/** @param {Plan} plan */
export function readPlan(plan) {
  const { nodes } = plan;
  const mostCpus = nodes.reduce((most, node) => Math.max(most, node.cpus), 1);
  /** @type {number[]} */ const tops = [];
  /** @type {number[]} */ const bottoms = [];

  /** @param {PlanJob} source @returns {Job} */
  function readJob(source) {
    const firstPiece = tops.length;
    /** @param {number} top @param {number} bottom */
    const addPiece = (top, bottom) => {
      if (tops.length > firstPiece && bottoms[tops.length - 1] === top) {
        bottoms[tops.length - 1] = bottom;
      } else {
        tops.push(top);
        bottoms.push(bottom);
      }
    };
    let cpus = 0;
    for (const [first, count, firstCpu, cpuCount] of source.places) {
      cpus += count * cpuCount;
      if (cpuCount >= mostCpus) {
        addPiece(first, first + count);
        continue;
      }
      for (let row = first; row < Math.min(first + count, nodes.length); row++) {
        const size = Math.max(nodes[row].cpus, firstCpu + cpuCount, 1);
        addPiece(row + firstCpu / size, row + (firstCpu + cpuCount) / size);
      }
    }
    return {
      source,
      phase: phaseOf(source.state),
      failed: FAILURES.has(source.state),
      start: milliseconds(source.start),
      end: milliseconds(source.end, Infinity),
      promised: milliseconds(source.promised),
      cpus,
      firstPiece,
      endPiece: tops.length,
      matches: true,
      colour: 0,
    };
  }

  const jobs = plan.jobs
    .map(readJob)
    .filter((job) => job.endPiece > job.firstPiece && !Number.isNaN(job.start))
    .sort((a, b) => a.start - b.start || tops[a.firstPiece] - tops[b.firstPiece]);
  const own = jobs.reduce((count, job) => count + (job.source.mine ? 1 : 0), 0);
  const now = milliseconds(plan.now);
  return {
    nodes,
    mostCpus,
    capacity: nodes.reduce((sum, node) => sum + node.cpus, 0),
    /** By start, then by row. */
    jobs,
    tops,
    bottoms,
    zones: readZones(plan),
    now,
    live: !Number.isNaN(now),
    dated: plan.dated ?? true,
    from: milliseconds(plan.from, -Infinity),
    until: milliseconds(plan.until, Infinity),
    truncated: plan.truncated ?? false,
    later: plan.later ?? 0,
    unplanned: plan.unplanned ?? 0,
    severalUsers: jobs.some((job) => job.source.user !== jobs[0].source.user),
    /** Where every job is the viewer's, none needs to stand out. */
    marksOwn: own > 0 && own < jobs.length,
  };
}

/**
 * The share of all CPUs that jobs hold in each of `count` equal parts of a period.
 * @param {Model} model @param {number} from @param {number} until @param {number} count
 * @param {boolean} [onlyMatching]
 */
export function busyShares(model, from, until, count, onlyMatching = false) {
  const shares = new Float64Array(count + 2); // Changes, until they are summed.
  const scale = count / (until - from);
  /** @param {number} at @param {number} cpus */
  const change = (at, cpus) => {
    const part = Math.floor(at);
    shares[part] += cpus * (part + 1 - at);
    shares[part + 1] += cpus * (at - part);
  };
  for (const job of model.jobs) {
    if (job.start >= until) break;
    if (job.end <= from || (onlyMatching && !job.matches)) continue;
    change(Math.max(0, (job.start - from) * scale), job.cpus);
    change(Math.min(count, (job.end - from) * scale), -job.cpus);
  }
  for (let part = 0, busy = 0; part < count; part++) {
    busy += shares[part];
    shares[part] = Math.min(1, Math.max(0, busy / (model.capacity || 1)));
  }
  return shares.subarray(0, count);
}
