// The daily chart. It draws only the days in view, which keeps a long record quick.

import * as format from "format.js";
import { colour, plot, shading } from "plot.js";

// In the order of the `source` codes.
export const SOURCES = [
  { name: "observed", symbol: "circle", meaning: "Observed" },
  { name: "split", symbol: "diamond", meaning: "Share of a total over several days" },
  { name: "estimated", symbol: "square", meaning: "Estimated from the day's weather" },
  { name: "seasonal", symbol: "triangle-up", meaning: "Seasonal value: no weather either" },
  { name: "extrapolated", symbol: "cross", meaning: "Extrapolated: the pan was not being read" },
];

export function dailyTimes({ steps }) {
  let day = 0;
  return steps.map((step) => (day += step) * format.DAY);
}

// `marked` is a date to point out, if any.
export function drawDaily(
  element,
  { daily, alarms, flag_bits: bits },
  times,
  [start, end],
  marked,
) {
  const shown = [...times.keys()].filter((index) => times[index] >= start && times[index] <= end);
  const points = (values, indices = shown) => ({
    x: indices.map((i) => times[i]),
    y: indices.map((i) => values[i]),
  });
  const size = Math.max(2.5, Math.min(7, 2.6 * Math.sqrt(element.clientWidth / shown.length)));
  const quiet = { mode: "lines", hoverinfo: "skip", line: { width: 0 } };

  const bySource = SOURCES.map(({ name, symbol }, code) => ({
    ...points(
      daily.pan_mm,
      shown.filter((i) => daily.source[i] === code),
    ),
    name,
    mode: "markers",
    hoverinfo: "skip",
    marker: { symbol, color: colour(name), size: name === "observed" ? size : 1.25 * size },
  }));
  const suspect = {
    ...points(
      daily.pan_mm,
      shown.filter((i) => daily.flags[i] & (bits.suspect | bits.stuck)),
    ),
    name: "suspect reading",
    mode: "markers",
    hoverinfo: "skip",
    marker: {
      symbol: "circle-open",
      color: colour("drifting"),
      size: size + 7,
      line: { width: 1.5 },
    },
  };
  const traces = [
    { ...quiet, ...points(daily.lower_mm), showlegend: false, legendgroup: "band" },
    {
      ...quiet,
      ...points(daily.upper_mm),
      name: "90 % interval",
      legendgroup: "band",
      legendrank: 2000,
      fill: "tonexty",
      fillcolor: colour("band"),
    },
    ...bySource,
    suspect,
    {
      ...points(daily.pan_mm),
      mode: "none",
      showlegend: false,
      text: shown.map((i) => describe(daily, bits, i)),
      hovertemplate: "%{text}<extra></extra>",
    },
  ];
  const margin = format.DAY * Math.ceil(shown.length / 200);
  const inView = ({ since, ended }) => Date.parse(since) <= end && !(Date.parse(ended) < start);
  const strips = shading(alarms.filter(inView), times.at(-1)).map((band) => ({
    ...band,
    y0: 0.98,
    opacity: 0.7,
  }));
  const mark = {
    type: "line",
    layer: "below",
    yref: "paper",
    y0: 0,
    y1: 1,
    x0: marked,
    x1: marked,
    opacity: 0.25,
    line: { color: colour("estimated"), width: 12 },
  };
  return plot(element, traces, {
    shapes: [...strips, ...(marked ? [mark] : [])],
    range: [start - margin, end + margin],
    yaxis: { title: { text: "mm a day" }, rangemode: "tozero" },
  });
}

function describe(daily, bits, i) {
  const flags = Object.keys(bits).filter((flag) => daily.flags[i] & bits[flag]);
  const span = daily.pan_days[i] > 1 ? ` over ${daily.pan_days[i]} days` : "";
  return [
    `<b>${format.mm(daily.pan_mm[i])}</b> ${SOURCES[daily.source[i]].meaning}`,
    daily.other_reading_mm[i] !== null &&
      `The pan read ${format.mm(daily.other_reading_mm[i])}${span}`,
    `Model: ${format.mm(daily.estimate_mm[i])} (${daily.lower_mm[i].toFixed(1)} to ${daily.upper_mm[i].toFixed(1)})`,
    flags.length && `Flags: ${flags.join(", ")}`,
  ]
    .filter(Boolean)
    .join("<br>");
}
