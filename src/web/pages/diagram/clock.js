// Times as text, and the ticks of a time axis: in the viewer's zone, or since a trace began.

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
const MONTH = 30 * DAY;

const WEEKDAYS = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];
const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
const SHORT_STEPS = [
  ...[1, 2, 5, 10, 15, 30].map((count) => count * SECOND),
  ...[1, 2, 5, 10, 15, 30].map((count) => count * MINUTE),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
];
const CALENDAR_STEPS = [
  ...SHORT_STEPS,
  ...[1, 2, 7, 14].map((count) => count * DAY),
  ...[1, 2, 3, 6, 12, 24, 60, 120].map((count) => count * MONTH),
];
const ELAPSED_STEPS = [
  ...SHORT_STEPS,
  ...[1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000].map((count) => count * DAY),
];

/**
 * @typedef {{time: number, text: string, major: boolean}} Tick
 * @typedef {object} Clock
 * @property {(from: number, until: number, most: number) => Tick[]} ticks
 * @property {(time: number, now?: number) => string} text Without the date, on the day of `now`.
 * @property {(from: number, until: number) => string} context What the ticks leave unsaid.
 */

/** @param {number} value */
const two = (value) => String(value).padStart(2, "0");
/** @param {Date} date */
const dayText = (date) => `${date.getDate()} ${MONTHS[date.getMonth()]}`;
/** @param {Date} date @param {boolean} seconds */
const timeText = (date, seconds) =>
  `${two(date.getHours())}:${two(date.getMinutes())}${seconds ? `:${two(date.getSeconds())}` : ""}`;
/** @param {number[]} steps @param {number} least */
const stepOf = (steps, least) => steps.find((step) => step >= least) ?? steps[steps.length - 1];

/** As Rota writes it, such as 2h30m. @param {number} span @param {number} [units] At most. */
export function durationText(span, units = 2) {
  const seconds = Math.round(Math.abs(span) / SECOND);
  const parts = [seconds / 86400, (seconds / 3600) % 24, (seconds / 60) % 60, seconds % 60];
  const first = parts.findIndex((part) => part >= 1);
  if (first < 0) return "0s";
  return parts
    .map((part, index) => (part >= 1 ? `${Math.floor(part)}${"dhms"[index]}` : ""))
    .slice(first, first + units)
    .join("");
}

/**
 * Steps above an hour go by the calendar, so they stay round across a change of summer time.
 * Shorter ones go by elapsed time, so an hour that comes twice has two ticks.
 * @param {number} from @param {number} step @returns {(index: number) => Date | null}
 */
function calendarSteps(from, step) {
  const first = new Date(from);
  const [year, month, day] = [first.getFullYear(), first.getMonth(), first.getDate()];
  if (step >= MONTH) {
    const months = step / MONTH;
    const start = Math.floor((year * 12 + month) / months) * months - year * 12;
    return (index) => new Date(year, start + index * months, 1);
  }
  if (step >= DAY) {
    const days = step / DAY;
    const sinceAMonday = Date.UTC(year, month, day) / DAY + 3;
    return (index) => new Date(year, month, day - (sinceAMonday % days) + index * days);
  }
  if (step > HOUR) {
    return (index) => {
      const hours = (index * step) / HOUR;
      const date = new Date(year, month, day, hours);
      return date.getHours() === hours % 24 || hours % 24 === 0 ? date : null;
    };
  }
  const offset = first.getTimezoneOffset() * MINUTE;
  const start = Math.floor((from - offset) / step) * step + offset;
  return (index) => new Date(start + index * step);
}

/** @param {Date} date @param {number} step @returns {Tick} */
function calendarTick(date, step) {
  const time = date.getTime();
  if (step >= MONTH) {
    const major = date.getMonth() === 0;
    return { time, major, text: major ? String(date.getFullYear()) : MONTHS[date.getMonth()] };
  }
  if (step > DAY) return { time, major: false, text: dayText(date) };
  const day = `${WEEKDAYS[date.getDay()]} ${dayText(date)}`;
  if (step === DAY) return { time, major: date.getDay() === 1, text: day };
  const major = new Date(time - 1).getDate() !== date.getDate();
  return { time, major, text: major ? day : timeText(date, step < MINUTE) };
}

/** @type {Clock} */
const localClock = {
  ticks(from, until, most) {
    const step = stepOf(CALENDAR_STEPS, (until - from) / most);
    const dateAt = calendarSteps(from, step);
    const ticks = [];
    for (let index = 0; ; index++) {
      const date = dateAt(index);
      if (date === null || date.getTime() < from) continue;
      if (!(date.getTime() <= until)) return ticks;
      ticks.push(calendarTick(date, step));
    }
  },
  text(time, now = NaN) {
    const [date, today] = [new Date(time), new Date(now)];
    if (date.toDateString() === today.toDateString()) return timeText(date, true);
    const year = date.getFullYear() === today.getFullYear() ? "" : ` ${date.getFullYear()}`;
    return `${WEEKDAYS[date.getDay()]} ${dayText(date)}${year} ${timeText(date, false)}`;
  },
  context: (from, until) =>
    until - from < 4 * DAY ? dayText(new Date(from)) : String(new Date(from).getFullYear()),
};

/** @type {Clock} */
const elapsedClock = {
  ticks(from, until, most) {
    const step = stepOf(ELAPSED_STEPS, (until - from) / most);
    const ticks = [];
    for (let time = Math.max(0, Math.ceil(from / step)) * step; time <= until; time += step) {
      ticks.push({ time, text: durationText(time, 4), major: step < DAY && time % DAY === 0 });
    }
    return ticks;
  },
  text: (time) => durationText(time, 4),
  context: () => "",
};

/** @param {boolean} dated */
export const clockFor = (dated) => (dated ? localClock : elapsedClock);
