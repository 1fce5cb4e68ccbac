// Times, sizes and names as people read them. Times are in the browser's zone.

export const NONE = "–";
const DAY = 86_400_000;

/** @param {number} amount */
export function number(amount, decimals = 0) {
  return amount.toLocaleString(undefined, { maximumFractionDigits: decimals });
}

/** @param {number} amount */
export function hours(amount) {
  return number(amount, amount < 100 ? 2 : 0);
}

/** "1 job", "2 jobs". @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number | null | undefined} fraction */
export function percent(fraction) {
  return fraction == null ? NONE : `${number(100 * fraction, fraction < 0.1 ? 1 : 0)}%`;
}

/** @param {number | null | undefined} amount */
export function bytes(amount) {
  if (amount == null) return NONE;
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(amount, 1)) / 10), units.length - 1);
  const scaled = amount / 1024 ** power;
  return `${number(scaled, scaled < 100 ? 1 : 0)} ${units[power]}`;
}

/** @param {number | null | undefined} amount */
export function mebibytes(amount) {
  if (amount == null) return NONE;
  return amount === 0 ? "0" : bytes(amount * 2 ** 20);
}

/** The two largest units: "1h 30m". @param {number | null | undefined} seconds */
export function duration(seconds) {
  if (seconds == null) return NONE;
  const whole = Math.max(0, Math.round(seconds));
  const amounts = [whole / 86_400, (whole / 3600) % 24, (whole / 60) % 60, whole % 60];
  const parts = amounts.map((amount, unit) => amount >= 1 && Math.floor(amount) + "dhms"[unit]);
  const first = parts.findIndex(Boolean);
  return first < 0 ? "0s" : parts.slice(first, first + 2).filter(Boolean).join(" ");
}

/** Up to now if there is no `end`. @param {string} start @param {string | null} end */
export function secondsBetween(start, end) {
  return ((end ? Date.parse(end) : Date.now()) - Date.parse(start)) / 1000;
}

/** "14:05 today", "3 Jan, 09:00". @param {string | null | undefined} text */
export function time(text, withSeconds = false) {
  if (!text) return NONE;
  const date = new Date(text);
  const today = new Date();
  const clock = date.toTimeString().slice(0, withSeconds ? 8 : 5);
  const days = Math.round((new Date(date).setHours(12) - new Date(today).setHours(12)) / DAY);
  const near = ["yesterday", "today", "tomorrow"][days + 1];
  if (near) return `${clock} ${near}`;
  const year = date.getFullYear() === today.getFullYear() ? undefined : "numeric";
  const day = date.toLocaleDateString(undefined, { day: "numeric", month: "short", year });
  return `${day}, ${clock}`;
}

/** A promised or expected start. It is rounded up, since an earlier minute was not promised.
 * @param {string | null | undefined} text */
export function start(text) {
  return text ? time(new Date(Math.ceil(Date.parse(text) / 60_000) * 60_000).toISOString()) : NONE;
}

/** "out_of_memory" as "out of memory". @param {string} word */
export function words(word) {
  return word.replaceAll("_", " ");
}

/** One of the server's remarks, as a sentence. @param {string} text */
export function sentence(text) {
  // A first word such as n1 or a file's name must keep its case.
  const opened = /^[a-z]+ /.test(text) ? text[0].toUpperCase() + text.slice(1) : text;
  return /[a-z]{2}$/.test(opened) && /(^|\s)[a-z]+$/.test(opened) ? `${opened}.` : opened;
}

/** n1, n2, n3, n7 as "n[1-3,7]". @param {string[]} names */
export function hostList(names) {
  /** @type {Map<string, [string, string][]>} */
  const rangesByStem = new Map();
  const plain = [];
  for (const name of names) {
    const [, stem, digits] = /^(.*?)(\d+)$/.exec(name) ?? [];
    if (!digits) {
      plain.push(name);
      continue;
    }
    const ranges = rangesByStem.get(stem) ?? [];
    const last = ranges.at(-1);
    if (last && String(Number(last[1]) + 1).padStart(last[1].length, "0") === digits) {
      last[1] = digits;
    } else {
      rangesByStem.set(stem, [...ranges, [digits, digits]]);
    }
  }
  const folded = [...rangesByStem].map(([stem, ranges]) => {
    const inside = ranges.map(([low, high]) => (low === high ? low : `${low}-${high}`)).join(",");
    return /\D/.test(inside) ? `${stem}[${inside}]` : stem + inside;
  });
  return [...folded, ...plain].join(",") || NONE;
}
