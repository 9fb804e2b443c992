// The chosen day, or span of days, in words.

import { href } from "address.js";
import { SOURCES } from "days.js";
import { facts, h } from "dom.js";
import * as format from "format.js";
import { itemList } from "queue.js";
import { reviewButton } from "review.js";
import { INTERVAL_NOTE, sumInWords } from "totals.js";

const WEATHER = {
  tmax_c: (value) => `maximum ${value} °C`,
  tmin_c: (value) => `minimum ${value} °C`,
  rh_pct: (value) => `humidity ${value} %`,
  wind_ms: (value) => `wind ${value} m/s at 2 m`,
  solar_mj_m2: (value) => `radiation ${value} MJ/m²`,
  rain_mm: (value) => `rain ${value} mm`,
};
const MOST_ITEMS = 5;

export function chosenPanel(station, days, [first, last]) {
  const rows = days.between(first, last);
  const span = { station: station.name, first: format.iso(first), last: format.iso(last) };
  const items = station.items.filter((item) => item.first <= span.last && item.last >= span.first);
  const [headline, details] =
    first === last ? day(station, days, rows[0]) : severalDays(days, rows, first, last);
  const label = first === last ? "Review this day" : "Review these days";
  return [
    h("div.chosen", {}, h("div.value", {}, headline, reviewButton(label, span)), facts(details)),
    items.length > 0 && itemList(items.slice(0, MOST_ITEMS), { within: true }),
    items.length > MOST_ITEMS &&
      h("p.hint", {}, `${format.whole(items.length - MOST_ITEMS)} more are listed under Review.`),
  ];
}

function day(station, days, row) {
  const time = days.times[row];
  const source = SOURCES[days.source[row]];
  const [lower, upper] = [days.pan_lower_mm[row], days.pan_upper_mm[row]];
  const month = station.sums.month.find(
    ({ start }) => start === `${format.iso(time).slice(0, 8)}01`,
  );
  const flag = ([name, words]) => h("p", {}, words, " ", h("code", {}, name));
  const donor = (name, index) => [
    index > 0 && ", ",
    h("a", { href: href({ station: name, date: format.iso(time) }) }, name),
  ];
  const headline = [
    h("h3", {}, format.longDay(time)),
    h("b", {}, `${format.exact(days.pan_mm[row])} mm`),
    h(
      "p.source",
      { style: `--swatch: var(--${source.name})` },
      `${source.meaning} `,
      h("code", {}, source.name),
    ),
    days.adjusted_mm[row] !== null &&
      h("p", {}, `Adjusted for the spell: ${format.exact(days.adjusted_mm[row])} mm`),
  ];
  const details = {
    "90 % interval":
      lower === null
        ? "None: the day was not filled"
        : `${format.exact(lower)} to ${format.exact(upper)} mm`,
    "Reading as received": reading(days, row),
    "Expected of a sound pan": format.mm(days.expected_mm[row]),
    [`Total for ${format.longMonth(time)}`]: [sumInWords(month), h("small", {}, INTERVAL_NOTE)],
    "Weather used": weather(station, days, row),
    Flags: days.flags[row] ? days.flagsInWords(row).map(flag) : "None",
    "Donors to this station": days.source[row] > 0 && station.donors.map(donor),
  };
  return [headline, details];
}

function reading(days, row) {
  const [mm, first, count] = [days.reading(row), days.replaced_mm[row], days.pan_days[row]];
  return [
    mm === null ? "None" : `${format.exact(mm)} mm`,
    mm !== null && count > 1 && ` over ${count} days`,
    first !== null && `; the first reading was ${format.exact(first)} mm`,
  ];
}

function weather(station, days, row) {
  const known = Object.entries(WEATHER).filter(([name]) => days.weather[name][row] !== null);
  if (!known.length) return station.abridged && "A report of this size has it for filled days only";
  const told = known.map(([name, words]) => words(days.weather[name][row]));
  return [format.capital(told.join(", ")), h("small", {}, "Missing values are imputed.")];
}

function severalDays(days, rows, first, last) {
  const sum = (value) => rows.reduce((total, row) => total + value(row), 0);
  const counted = (name, number) => number > 0 && `${format.whole(number)} ${name}`;
  const bySource = SOURCES.map(({ name }, code) =>
    counted(
      name,
      sum((row) => days.source[row] === code),
    ),
  );
  const byFlag = Object.keys(days.flagBits).map((flag) =>
    counted(
      flag,
      sum((row) => days.has(row, flag)),
    ),
  );
  const headline = [
    h("h3", {}, format.days(first, last)),
    h("b", {}, format.mm(sum((row) => days.pan_mm[row]))),
    h("p", {}, `in ${format.count(rows.length, "day")}`),
  ];
  const details = {
    "Days by source": bySource.filter(Boolean).join(", "),
    "Adjusted for spells": format.mm(sum((row) => days.adjusted_mm[row] ?? days.pan_mm[row])),
    "Days by flag": byFlag.filter(Boolean).join(", ") || "None",
  };
  return [headline, details];
}
