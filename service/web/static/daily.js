// The daily chart. It draws only the days in view, which keeps a long record quick.

import { SOURCES } from "days.js";
import * as format from "format.js";
import { colour, dateAxis, spellShapes, stamp } from "plot.js";

const MOST_LINE_DAYS = 1500; // over more, the line of expected values would hide the readings

export function dailyFigure({ spells }, days, range, widthPx) {
  const shown = days.between(...range);
  const points = (values, keep = () => true) => {
    const rows = shown.filter(keep);
    return { x: rows.map((row) => format.iso(days.times[row])), y: rows.map((row) => values[row]) };
  };
  const size = Math.max(2.5, Math.min(7, 2.6 * Math.sqrt(widthPx / shown.length)));
  const markers = (name, values, keep, marker) => ({
    ...points(values, keep),
    name,
    mode: "markers",
    hoverinfo: "skip",
    marker,
  });

  const bySource = SOURCES.map(({ name, symbol }, code) =>
    markers(name, days.pan_mm, (row) => days.source[row] === code, {
      symbol,
      color: colour(name),
      size: code ? 1.25 * size : size,
    }),
  );
  const ring = (flag, tint) =>
    markers(`${flag} reading`, days.pan_mm, (row) => days.has(row, flag), {
      symbol: flag === "suspect" ? "circle-open" : "square-open",
      color: colour(tint),
      size: size + 7,
      line: { width: 1.5 },
    });
  const adjusted = markers("adjusted", days.adjusted_mm, (row) => days.adjusted_mm[row] !== null, {
    symbol: "circle-open",
    color: colour("text"),
    size,
  });
  const expected = {
    ...points(days.expected_mm, () => range[1] - range[0] < MOST_LINE_DAYS * format.DAY),
    name: "expected of a sound pan",
    legendrank: 2500,
    mode: "lines",
    hoverinfo: "skip",
    line: { color: colour("expected"), width: 1 },
  };
  const hover = {
    ...points(days.pan_mm),
    mode: "none",
    text: shown.map((row) => SOURCES[days.source[row]].name),
    hovertemplate: "<b>%{y:.1f} mm</b> %{text}<extra></extra>",
  };
  return {
    traces: [
      intervals(days, shown),
      expected,
      ...bySource,
      adjusted,
      ring("suspect", "drifting"),
      ring("unusual", "suspect"),
      hover,
    ],
    layout: {
      shapes: spellShapes(spells, range),
      xaxis: dateAxis(range, widthPx),
      yaxis: { title: { text: "mm a day" }, rangemode: "tozero" },
    },
  };
}

// A band over each run of filled days.
function intervals(days, shown) {
  const runs = [];
  for (const row of shown.filter((row) => days.pan_lower_mm[row] !== null)) {
    if (days.times[runs.at(-1)?.at(-1)] === days.times[row] - format.DAY) runs.at(-1).push(row);
    else runs.push([row]);
  }
  const edge = (run, bound) => [
    [stamp(days.times[run[0]] - format.DAY / 2), bound[run[0]]],
    ...run.map((row) => [format.iso(days.times[row]), bound[row]]),
    [stamp(days.times[run.at(-1)] + format.DAY / 2), bound[run.at(-1)]],
  ];
  const outline = runs.flatMap((run) => [
    ...edge(run, days.pan_lower_mm),
    ...edge(run, days.pan_upper_mm).reverse(),
    [null, null],
  ]);
  return {
    x: outline.map(([x]) => x),
    y: outline.map(([, y]) => y),
    name: "90 % interval of a fill",
    legendrank: 2000,
    mode: "none",
    hoverinfo: "skip",
    fill: "toself",
    fillcolor: colour("band"),
  };
}
