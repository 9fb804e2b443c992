// A station's charts over the years. Each is a function of the station view, the days to show and
// the width.

import * as format from "format.js";
import { colour, dateAxis, message, plain, spellShapes, stamp } from "plot.js";
import { sumInWords } from "totals.js";

const MODEL_COLOURS = ["observed", "estimated", "split", "seasonal", "extrapolated"];
const MODEL_DASHES = ["solid", "4px,2px", "1.5px,2px", "8px,2px,2px,2px"];

const ifEmpty = (values) =>
  values.some((value) => value !== null) ? [] : [message("Too few readings")];

// The points in range and one either side, so that the y axis fits what is shown.
function points({ day }, values, [start, end]) {
  const times = day.map((number) => number * format.DAY);
  const kept = [...times.keys()].filter((i) => !(times[i + 1] <= start || times[i - 1] >= end));
  const mode = kept.length > 1 ? "lines" : "markers";
  return { x: kept.map((i) => format.iso(times[i])), y: kept.map((i) => values[i]), mode };
}

export function ratioFigure({ curves, spells, alarms }, range, widthPx) {
  const line = {
    ...points(curves, curves.observed_over_expected, range),
    line: { color: colour("observed"), width: 1.6 },
    hovertemplate: "%{y:.0%} of expected<extra></extra>",
  };
  const [start, end] = range.map(format.iso);
  const shown = alarms.filter(({ raised }) => start <= raised && raised <= end);
  const raised = {
    x: shown.map((alarm) => alarm.raised),
    y: shown.map((alarm) => line.y[line.x.findIndex((day) => day >= alarm.raised)] ?? 1),
    name: "alarm raised",
    mode: "markers",
    marker: {
      color: colour("drifting"),
      size: 11,
      symbol: shown.map((alarm) => (alarm.high ? "triangle-up" : "triangle-down")),
    },
    hovertemplate: "Alarm raised<extra></extra>",
  };
  const ratios = [0.8, 1.2, ...line.y.filter((ratio) => ratio !== null)];
  const [lowest, highest] = [Math.min(...ratios), Math.max(...ratios)];
  const level = {
    type: "line",
    xref: "paper",
    x0: 0,
    x1: 1,
    y0: 1,
    y1: 1,
    line: { color: colour("muted"), width: 1 },
  };
  return {
    traces: [line, raised],
    layout: {
      shapes: [level, ...spellShapes(spells, range)],
      annotations: ifEmpty(line.y),
      xaxis: dateAxis(range, widthPx),
      yaxis: { tickformat: ".0%", range: [lowest - 0.03, highest + 0.03] },
    },
  };
}

export function errorFigure({ curves }, range, widthPx) {
  const traces = Object.entries(curves.rmse_mm).map(([model, rmse], index) => ({
    ...points(curves, rmse, range),
    name: format.model(model),
    line: {
      width: 1.6,
      color: colour(MODEL_COLOURS[index % MODEL_COLOURS.length]),
      dash: MODEL_DASHES[index % MODEL_DASHES.length],
    },
    hovertemplate: `${plain(format.model(model))}: %{y:.2f} mm<extra></extra>`,
  }));
  return {
    traces,
    layout: {
      annotations: ifEmpty(traces[0].y),
      xaxis: dateAxis(range, widthPx),
      yaxis: { title: { text: "mm a day" }, rangemode: "tozero" },
    },
  };
}

export function totalsFigure({ sums, first_day: firstDay, last_day: lastDay }, range, widthPx) {
  const [start, end] = range.map(format.iso);
  const months = sums.month.filter((month) => month.end >= start && month.start <= end);
  // A bar spans the days that the record covers.
  const spans = months.map((month) => [
    Math.max(Date.parse(month.start), Date.parse(firstDay)),
    Math.min(Date.parse(month.end), Date.parse(lastDay)),
  ]);
  const x = spans.map(([first, last]) => stamp((first + last) / 2));
  const fullness = months.length > widthPx / 6 ? 1 : 0.85; // gaps between thin bars shimmer
  const bars = (name, tint, share) => ({
    type: "bar",
    name,
    x,
    y: months.map((month) => month.pan_mm * share(month)),
    width: spans.map(([first, last]) => fullness * (last - first + format.DAY)),
    marker: {
      color: colour(tint),
      line: { width: 0 },
      opacity: months.map((month) => (month.complete ? 1 : 0.45)),
    },
    hoverinfo: "skip",
  });
  const adjusted = {
    name: "adjusted",
    x,
    y: months.map((month) => (month.adjusted_mm === month.pan_mm ? null : month.adjusted_mm)),
    showlegend: months.some((month) => month.adjusted_mm !== month.pan_mm),
    mode: "markers",
    marker: { symbol: "circle", color: colour("text"), size: fullness < 1 ? 6 : 3 },
    hoverinfo: "skip",
  };
  const hover = {
    x,
    y: months.map((month) => month.pan_mm),
    mode: "none",
    text: months.map((month) => sumInWords(month).replace("; ", "<br>")),
    hovertemplate: "%{text}<br>Intervals cover filling alone<extra></extra>",
  };
  return {
    traces: [
      bars("observed", "observed", (month) => month.observed_share),
      bars("split", "split", (month) => month.split_share),
      bars("filled", "estimated", (month) =>
        Math.max(0, 1 - month.observed_share - month.split_share),
      ),
      adjusted,
      hover,
    ],
    layout: {
      barmode: "stack",
      xaxis: { ...dateAxis(range, widthPx), hoverformat: "%B %Y" },
      yaxis: { title: { text: "mm a month" }, rangemode: "tozero" },
    },
  };
}

export function ruleCountFigure({ curves }, range, widthPx) {
  const trace = {
    ...points(curves, curves.rules, range),
    line: { color: colour("observed"), width: 1.6, shape: "hv" },
    hovertemplate: "%{y} rules<extra></extra>",
  };
  return {
    traces: [trace],
    layout: {
      xaxis: dateAxis(range, widthPx),
      yaxis: { title: { text: "rules" }, rangemode: "tozero", autorangeoptions: { include: 5 } },
    },
  };
}
