// The table of stations.

import { h } from "dom.js";
import * as format from "format.js";
import { badge, href } from "parts.js";

const COLUMNS = [
  ["th", "State"],
  ["th", "Station"],
  ["th.number", "Last reading"],
  ["th.number", "Filled", "Share of all days that have no reading of their own"],
  ["th.number", "Recent error", "Root mean square error over the station's last 90 days"],
  ["th", "6-month trend", "Observed over expected; the dotted line is 100 %"],
];
const TREND_REACH = 0.4; // every trend has the same scale: this far either side of expected

export function stationTable(stations) {
  const row = (station) =>
    h(
      "tr",
      { "data-state": station.state },
      h("td", {}, badge(station.state)),
      h(
        "th",
        { scope: "row" },
        h("a", { href: href(station.name) }, station.name),
        h("small", {}, station.concerns.join(" ")),
      ),
      h(
        "td.number",
        { "data-label": "Last reading" },
        format.day(station.last_pan_day),
        station.last_pan_day && h("small", {}, format.mm(station.last_pan_mm)),
      ),
      h("td.number", { "data-label": "Filled" }, format.percent(station.filled_share)),
      h("td.number", { "data-label": "Recent error" }, format.mm(station.recent_rmse_mm, 2)),
      h("td", {}, sparkline(station.trend)),
    );
  const heading = ([cell, label, title = ""]) => h(cell, { title }, label);
  return h(
    "table",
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
