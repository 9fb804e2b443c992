// The figures at the top of a station's view. Each says which days it covers.

import { SOURCES } from "days.js";
import { h } from "dom.js";
import * as format from "format.js";
import { readingNote } from "parts.js";

const tile = (label, value, hint) =>
  h("div.tile", {}, h("span", {}, label), h("b", {}, value), h("small", {}, hint));

export function figures(station, days) {
  const { accuracy, last_reading: reading, fill_margin_mm: marginMm } = station;
  const filledDays = days.times.length - station.days_by_source[0];
  const filled = station.days_by_source
    .map((count, code) => code && count && `${format.whole(count)} ${SOURCES[code].name}`)
    .filter(Boolean);
  return [
    tile("Record", format.count(days.times.length, "day"), format.days(...days.record)),
    tile("Filled", format.percent(station.filled_share), filled.join(", ") || "every day was read"),
    tile(
      "Margin of a fill",
      marginMm === null ? format.NONE : `±${format.mm(marginMm)}`,
      filledDays
        ? `mean 90 % interval of the ${format.count(filledDays, "filled day")}`
        : "no day was filled",
    ),
    tile(
      "Error on days read",
      format.mm(accuracy?.rmse_mm, 2),
      accuracy
        ? `RMSE on ${format.count(accuracy.days, "reading")}, not on filled days; bias ${format.signed(accuracy.bias_mm, 2)} mm, ${format.percent(accuracy.coverage)} in the 90 % interval`
        : "no readings to check against",
    ),
    tile(
      "Last reading",
      reading ? `${format.exact(reading.mm)} mm` : format.NONE,
      reading
        ? [format.day(reading.day), " ", h("b", {}, readingNote(reading))]
        : "no daily reading",
    ),
  ];
}
