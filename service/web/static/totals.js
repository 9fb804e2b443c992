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
  lower < upper ? ` (${format.number(lower)} to ${format.number(upper)})` : "";

export function sumInWords(sum) {
  const words = ([mm, lower, upper]) => format.mm(sum[mm]) + interval(sum[lower], sum[upper]);
  return [
    words(TOTALS["As read"]),
    sum.complete ? "" : ` in ${format.count(sum.days, "day")}`,
    sum.adjusted_mm === sum.pan_mm ? "" : `; adjusted, ${words(TOTALS.Adjusted)}`,
  ].join("");
}

export function totalsCard(station) {
  let sums, pointedAt;
  const periods = h("span.group");
  const shownPeriod = h("span.printed");
  const rows = h("div.scroll", { tabindex: 0, role: "region", "aria-label": "Totals" });
  const element = card(
    {
      name: "totals",
      title: ["Totals", shownPeriod],
      hint: `Newest first, with 90 % intervals. ${INTERVAL_NOTE} A period that was read in full has none. Adjusted totals are corrected for spells. Observed is a share of the millimetres.`,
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
    if (sums !== data.sums[period]) {
      sums = data.sums[period];
      fill(shownPeriod, `: ${PERIODS[period].toLowerCase()}`);
      fill(
        periods,
        choices(PERIODS, period, (totals) => go({ totals })),
      );
      fill(rows, table(columns(sums[0]), sums.toReversed()));
    }
    point(address.date?.slice(0, 10), `${period} ${address.date}`);
  }

  // Mark the period of the chosen day, and bring it into view if the choice is new.
  function point(date, choice) {
    const index = sums.findIndex(({ start, end }) => start <= date && date <= end);
    const row = rows.querySelector("tbody").rows[sums.length - 1 - index];
    rows.querySelector("[aria-current]")?.removeAttribute("aria-current");
    row?.setAttribute("aria-current", "date");
    if (row && choice !== pointedAt) rows.scrollTop = row.offsetTop - rows.clientHeight / 2;
    pointedAt = choice;
  }

  return { element, draw };
}

function columns(first) {
  const total = ([heading, [mm, lower, upper]]) => [
    `${heading}, mm`,
    (sum) => [h("b", {}, format.number(sum[mm])), h("span", {}, interval(sum[lower], sum[upper]))],
    ".total",
  ];
  return [
    ["Period", periodName],
    ["Days", (sum) => (sum.complete ? sum.days : h("b.part", {}, `only ${sum.days}`)), ".number"],
    ...Object.entries(TOTALS)
      .filter(([, [mm]]) => mm in first)
      .map(total),
    ["Observed", (sum) => format.percent(sum.observed_share), ".number"],
  ];
}

// For pasting into a spreadsheet: oldest first, under the column names of --sums.
function tabbed(sums) {
  const lines = [Object.keys(sums[0]), ...sums.map(Object.values)];
  return lines.map((cells) => `${cells.join("\t")}\n`).join("");
}
