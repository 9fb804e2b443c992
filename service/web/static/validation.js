// How well a station's own readings were refilled when they were hidden.

import { h, table } from "dom.js";
import * as format from "format.js";

const COLUMNS = [
  ["Hidden", (row) => row.hidden],
  ["Filled by", (row) => row.method],
  ["Days", (row) => format.whole(row.days), ".number"],
  ["RMSE, mm", (row) => format.number(row.rmse_mm, 2), ".number"],
  ["Bias, mm", (row) => format.signed(row.bias_mm, 2), ".number"],
  ["Error of totals, %", (row) => format.number(row.total_error_pct), ".number"],
  ["In the 90 % interval", (row) => format.percent(row.coverage), ".number"],
];

// `rows` is null if nothing was validated.
export function validationTable(rows) {
  if (rows === null) {
    const command = h("code", {}, "panfill validate FILE...");
    return h("p", {}, "Not run for this page. To get the table, run ", command, " on the records.");
  }
  if (!rows.length) return h("p", {}, "This station has too few readings to hide any.");
  const marked = ({ method }) => ({ "data-own": method === "panfill" });
  return h("div.across", { tabindex: 0 }, table(COLUMNS, rows, marked));
}
