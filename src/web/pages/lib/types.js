// The parts of the API's objects that the pages use. src/web/openapi.json describes them.
export {};

/**
 * @typedef {{user: string, admin: boolean, cluster: string, home: string, expires: string,
 *   max_upload_bytes: number}} Session
 * @typedef {{id: string, name: string | null, kind: string, created: string, expires: string,
 *   token?: string}} Token
 *
 * @typedef {{label: string | null, mine: boolean, state: string, start: string,
 *   promised: string | null, cpus: number, places: number[][]}} PlanJob
 * @typedef {{cluster: string, truncated: boolean, unplanned: number, later: number,
 *   jobs: PlanJob[], nodes: {name: string, cpus: number, state: string}[]}} Plan
 *
 * @typedef {{indices: string, count: number, waiting: number, running: number, completed: number,
 *   failed: number, dropped: number, max_running: number | null, failed_indices: string,
 *   last_promised: string | null}} JobArray
 * @typedef {{id: number, label: string, name: string, user: string, queue: string,
 *   project: string | null, reservation: string | null, state: string, reason: string | null,
 *   why: string, submit: string, promised: string | null, expected: string | null,
 *   start: string | null, end: string | null, limit_seconds: number | null,
 *   exit_code: number | null, cpu_seconds: number | null, peak_memory_bytes: number | null,
 *   efficiency: number | null, nodes: string[], node_count: number | null,
 *   cpu_count: number | null, request: {options: string} | null, dependency: string | null,
 *   array: JobArray | null, array_id: number | null, array_index: number | null,
 *   command: string | null, comment: string | null, directory: string | null,
 *   stdout: string | null, stderr: string | null, warnings: string[] | null, redacted: boolean,
 *   changes: {at: string, state: string, note: string | null}[],
 *   withdrawn_promises: {at: string, promised: string, cause: string}[]}} Job
 * @typedef {{options: string, expected: string, starts_now: boolean}} Alternative
 * @typedef {{promised: string | null, expected: string | null, starts_now: boolean,
 *   reason: string | null, alternatives: Alternative[], remarks: string[],
 *   warnings: string[]}} Quote
 * @typedef {{text: string, offset: number, next_offset: number, size: number}} Output
 * @typedef {{projects: string[], queues: {name: string, default: boolean}[]}} Rights
 *
 * @typedef {{cpus: number, gpus: number, memory_mib: number, scratch_mib: number}} Resources
 * @typedef {{reason: string, by: string | null, at: string}} Mark
 * @typedef {Resources & {name: string, state: string, reason: string | null, used: Resources,
 *   features: string[], jobs: string[], reservations: string[], networks: Record<string, string>,
 *   drain: Mark | null, fault: Mark | null, illness: Mark | null, load: number | null,
 *   free_memory_mib: number | null}} ClusterNode
 * @typedef {{index: number, id: string, kind: string, model: string | null, state: string,
 *   reason: string | null, job: string | null, utilisation: number | null,
 *   memory_used_mib: number | null, memory_total_mib: number | null,
 *   milliwatts: number | null}} Device
 * @typedef {{name: string, kind: string, value: number | null, unit: string | null,
 *   health: string, detail: string | null, thresholds: string[]}} Sensor
 *
 * @typedef {{name: string, kind: string, owner: string, users: string[], usable: boolean,
 *   nodes: string[], every: string | null, next_begin: string | null, next_end: string | null,
 *   reason: string | null}} Reservation
 * @typedef {{granted: boolean, reservation: Reservation | null, reason: string | null,
 *   earliest: string | null, remarks: string[]}} ReservationQuote
 *
 * @typedef {{name: string, description: string | null, redacted: boolean, per: string,
 *   until: string | null, used_hours: number, granted_hours: number | null,
 *   soft_quota_hours: number | null, hard_quota_hours: number | null, priority: string,
 *   exhausted: boolean, users?: {name: string, used_hours: number}[]}} Project
 * @typedef {{name?: string | null, jobs: number, cpu_hours: number, utilisation: number | null,
 *   mean_wait_seconds: number | null, efficiency: number | null}} Figures
 * @typedef {{rows: Figures[], others: Figures | null, total: Figures}} Usage
 *
 * @typedef {{time: string, from: string, audience: string, text: string}} Message
 * @typedef {{name: string, encoded_name: string, type: string, link: boolean, size: number,
 *   modified: string}} FileEntry
 */
