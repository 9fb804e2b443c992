// Numbers, dates and names as the page shows them. Times are UTC milliseconds throughout.

export const DAY = 86_400_000;
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
const NONE = "–";

export function month(time) {
  const date = new Date(time);
  return `${MONTHS[date.getUTCMonth()]} ${date.getUTCFullYear()}`;
}

export const day = (time) =>
  time == null ? NONE : `${new Date(time).getUTCDate()} ${month(time)}`;
export const iso = (time) => new Date(time).toISOString().slice(0, 10);
export const mm = (value, digits = 1) => (value == null ? NONE : `${value.toFixed(digits)} mm`);
export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
export const model = (name) => name.toUpperCase();

// Rounding never claims none or all when that is not so.
export function percent(share) {
  if (share == null) return NONE;
  if (share > 0 && share < 0.005) return "<1 %";
  return share < 1 && share >= 0.995 ? ">99 %" : `${Math.round(100 * share)} %`;
}

// The middle of a month that is counted from January 1970.
export const midMonth = (index) => Date.UTC(1970, index, 16);
