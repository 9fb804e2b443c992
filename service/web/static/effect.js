// What an edit did to a station's totals.

import { h, table } from "dom.js";
import * as format from "format.js";
import { periodName } from "totals.js";

// From the `sums` of the station's view before and after.
export function changes(before, after) {
  const change = (column, [old, sum]) => sum[column] - (old[column] ?? 0);
  const size = (pair) => Math.abs(change("pan_mm", pair)) + Math.abs(change("adjusted_mm", pair));
  const pairs = ["calendar_year", "month"].flatMap((period) => {
    const earlier = new Map(before[period].map((sum) => [sum.start, sum]));
    return after[period].map((sum) => [earlier.get(sum.start) ?? {}, sum]);
  });
  pairs.sort((a, b) => size(b) - size(a));
  const moved = (column, pair) => Math.abs(change(column, pair)) >= 0.05;
  const rows = pairs.filter((pair) => moved("pan_mm", pair) || moved("adjusted_mm", pair));
  if (!rows.length) return h("p", {}, "No month's or year's total has changed.");
  const cell = (column) => (pair) => [
    [...new Set(pair.map((sum) => format.number(sum[column])))].join(" → "),
    h("small", {}, moved(column, pair) ? format.signed(change(column, pair)) : "no change"),
  ];
  const columns = [
    ["Period", ([, sum]) => periodName(sum)],
    ["As read, mm", cell("pan_mm"), ".number"],
    ["Adjusted, mm", cell("adjusted_mm"), ".number"],
  ];
  return [
    h("p", {}, "These totals have changed, the largest change first."),
    h("div.scroll", { tabindex: 0 }, table(columns, rows)),
  ];
}
