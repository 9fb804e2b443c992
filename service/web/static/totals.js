// A station's sums as a table, with the values of --sums.

import { go } from "address.js";
import { card, choices, fill, h, table } from "dom.js";
import * as format from "format.js";
import { copyButton, downloadButton } from "saving.js";

export const INTERVAL_NOTE = "Intervals cover filling alone, not the pan's own error.";
const PERIODS = { month: "Months", calendar_year: "Calendar years", water_year: "Water years" };
// Each total's heading, and its column with those of its two bounds.
const TOTALS = {
  "As read": ["pan_mm", "lower_mm", "upper_mm"],
  Adjusted: ["adjusted_mm", "adjusted_lower_mm", "adjusted_upper_mm"],
  Lake: ["lake_mm", "lake_lower_mm", "lake_upper_mm"],
  "Lake, adjusted": ["lake_adjusted_mm", "lake_adjusted_lower_mm", "lake_adjusted_upper_mm"],
};

export function periodName({ start, end }) {
  const [first, last] = [format.month(start), format.month(end)];
  if (first === last) return first;
  return start.endsWith("-01-01") ? start.slice(0, 4) : `${first} to ${last}`;
}

const interval = (lower, upper) =>
  lower === upper ? "exact" : `${format.number(lower)} to ${format.number(upper)}`;

export function sumInWords(sum) {
  const words = ([mm, lower, upper]) =>
    format.mm(sum[mm]) + (sum[lower] < sum[upper] ? ` (${interval(sum[lower], sum[upper])})` : "");
  return [
    words(TOTALS["As read"]),
    sum.complete ? "" : ` in ${format.count(sum.days, "day")}`,
    sum.adjusted_mm === sum.pan_mm ? "" : `; adjusted, ${words(TOTALS.Adjusted)}`,
  ].join("");
}

export function totalsCard(station) {
  let sums;
  const periods = h("span.group");
  const shownPeriod = h("span");
  const rows = h("div.scroll", { tabindex: 0, role: "region", "aria-label": "Totals" });
  const element = card(
    {
      name: "totals",
      title: ["Totals", shownPeriod],
      hint: `In millimetres, newest first, with 90 % intervals. ${INTERVAL_NOTE} Adjusted totals are corrected for spells.`,
      controls: [
        periods,
        h(
          "span.group",
          {},
          copyButton("button", "Copy", () => tabbed(sums)),
          downloadButton("button", "Download sums", "sums", station),
        ),
      ],
    },
    rows,
  );

  function draw(data, address) {
    const period = Object.hasOwn(PERIODS, address.totals) ? address.totals : "month";
    if (sums === data.sums[period]) return;
    sums = data.sums[period];
    fill(shownPeriod, h("span.printed", {}, `: ${PERIODS[period].toLowerCase()}`));
    fill(periods, choices(PERIODS, period, (totals) => go({ totals })));
    fill(rows, table(columns(sums[0]), sums.toReversed()));
  }

  return { element, draw };
}

function columns(first) {
  const pair = ([heading, [mm, lower, upper]]) => [
    [heading, (sum) => format.number(sum[mm]), ".number.strong"],
    ["Interval", (sum) => interval(sum[lower], sum[upper]), ".faint"],
  ];
  return [
    ["Period", periodName],
    ["Days", (sum) => (sum.complete ? sum.days : h("b.part", {}, `only ${sum.days}`)), ".number"],
    ...Object.entries(TOTALS).filter(([, [mm]]) => mm in first).flatMap(pair),
    ["Observed", (sum) => format.percent(sum.observed_share), ".number"],
  ];
}

// For pasting into a spreadsheet: oldest first, under the column names of --sums.
function tabbed(sums) {
  const lines = [Object.keys(sums[0]), ...sums.map(Object.values)];
  return lines.map((cells) => `${cells.join("\t")}\n`).join("");
}
