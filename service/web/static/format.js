// Numbers, dates and names as the page shows them. Times are UTC milliseconds throughout.

export const DAY = 86_400_000;
export const NONE = "–";
const MONTHS =
  "January February March April May June July August September October November December".split(
    " ",
  );

export function longMonth(time) {
  const date = new Date(time);
  return `${MONTHS[date.getUTCMonth()]} ${date.getUTCFullYear()}`;
}

export const month = (time) => longMonth(time).replace(/(...)\S*/, "$1");
export const longDay = (time) => `${new Date(time).getUTCDate()} ${longMonth(time)}`;
export const day = (time) =>
  time == null ? NONE : `${new Date(time).getUTCDate()} ${month(time)}`;
export const days = (first, last) =>
  first === last ? day(first) : `${day(first)} to ${day(last)}`;
export const iso = (time) => new Date(time).toISOString().slice(0, 10);

// The time of a date such as 2024-02-29, or NaN if there is no such date.
export function parseDay(text) {
  const time = /^\d{4}-\d\d-\d\d$/.test(text) ? Date.parse(text) : NaN;
  return !Number.isNaN(time) && iso(time) === text ? time : NaN;
}

export const number = (value, digits = 1) => value?.toFixed(digits) ?? NONE;
export const mm = (value, digits = 1) => (value == null ? NONE : `${number(value, digits)} mm`);
// With no more decimals than the value has, up to the three of the CSV.
export const exact = (value) => number(value, 3).replace(/0{1,2}$/, "");
export const signed = (value, digits = 1) =>
  value == null ? NONE : `${value < 0 ? "−" : "+"}${number(Math.abs(value), digits)}`;
export const whole = (n) => n.toLocaleString("en");
export const count = (n, noun) => `${whole(n)} ${noun}${n === 1 ? "" : "s"}`;
export const model = (name) => name.toUpperCase();
export const capital = (text) => text[0].toUpperCase() + text.slice(1);

// Rounding never claims none or all when that is not so.
export function percent(share) {
  if (share == null) return NONE;
  if (share > 0 && share < 0.005) return "<1 %";
  return share < 1 && share >= 0.995 ? ">99 %" : `${Math.round(100 * share)} %`;
}

// The first day of a month that is counted from January 1970.
export const monthStart = (index) => Date.UTC(1970, index, 1);
