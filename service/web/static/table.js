// The table of stations.

import { href } from "address.js";
import { h } from "dom.js";
import * as format from "format.js";
import { badge, readingNote } from "parts.js";

const COLUMNS = [
  ["th", "State"],
  ["th", "Station"],
  ["th.number", "Last reading", "as received"],
  ["th.number", "Filled", "of all days"],
  ["th.number", "Recent error", "on days read"],
  ["th", "6-month trend", "read over expected"],
];
const TREND_REACH = 0.4; // every trend has the same scale: this far either side of expected

export function stationTable(stations) {
  const row = ({ last_reading: reading, ...station }) =>
    h(
      "tr",
      { "data-key": station.name, "data-state": station.state },
      h("td", {}, badge(station.state)),
      h(
        "th",
        { scope: "row" },
        h("a", { href: href({ station: station.name }) }, station.name),
        station.proper_name && ` ${station.proper_name}`,
        h("small", {}, station.concerns.join(" ")),
      ),
      h(
        "td.number",
        { "data-label": "Last reading" },
        format.day(reading?.day),
        reading &&
          h("small", {}, `${format.exact(reading.mm)} mm `, h("b", {}, readingNote(reading))),
      ),
      h("td.number", { "data-label": "Filled" }, format.percent(station.filled_share)),
      h("td.number", { "data-label": "Recent error" }, format.mm(station.recent_rmse_mm, 2)),
      h("td", {}, sparkline(station.trend)),
    );
  const heading = ([cell, label, hint]) => h(cell, {}, label, h("small", {}, hint));
  return h(
    "table.stations",
    {},
    h("thead", {}, h("tr", {}, COLUMNS.map(heading))),
    h("tbody", {}, stations.map(row)),
  );
}

function sparkline(ratios) {
  const point = (ratio, index) => {
    if (ratio === null) return "";
    const offset = Math.max(-1, Math.min(1, (ratio - 1) / TREND_REACH));
    const pen = ratios[index - 1] == null ? "M" : "L";
    return `${pen}${(110 * index) / (ratios.length - 1)} ${16 - 15 * offset}`;
  };
  const label = `Observed over expected, now ${format.percent(ratios.at(-1))}`;
  return h(
    "svg.spark",
    { viewBox: "0 0 110 32", role: "img", "aria-label": label },
    h("path.level", { d: "M0 16H110" }),
    h("path", { d: ratios.map(point).join("") }),
  );
}
