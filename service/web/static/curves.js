// A station's charts over the years. Each takes its element, the station view and a date range.

import * as format from "format.js";
import { colour, message, plain, plot, shading } from "plot.js";

const MODEL_COLOURS = ["observed", "estimated", "split", "seasonal", "extrapolated"];
const MODEL_DASHES = ["solid", "4px,2px", "1.5px,2px", "8px,2px,2px,2px"];

const times = (curves) => curves.day.map((day) => day * format.DAY);
const ifEmpty = (values) =>
  values.some((value) => value !== null) ? [] : [message("Too few readings")];

export function drawRatio(element, { curves, alarms }, range) {
  const ratios = curves.observed_over_expected;
  const line = {
    x: times(curves),
    y: ratios,
    mode: "lines",
    line: { color: colour("observed"), width: 1.6 },
    showlegend: false,
    hovertemplate: "%{y:.0%} of expected<extra></extra>",
  };
  const raised = {
    x: alarms.map((alarm) => alarm.raised),
    y: alarms.map(
      (alarm) => ratios[line.x.findIndex((time) => time >= Date.parse(alarm.raised))] ?? 1,
    ),
    name: "alarm raised",
    mode: "markers",
    marker: {
      color: colour("drifting"),
      size: 11,
      symbol: alarms.map((alarm) => (alarm.shift_pct > 0 ? "triangle-up" : "triangle-down")),
    },
    text: alarms.map((alarm) => alarm.shift_pct),
    hovertemplate: "Alarm: %{text:+.0f} %<extra></extra>",
  };
  const level = {
    type: "line",
    xref: "paper",
    x0: 0,
    x1: 1,
    y0: 1,
    y1: 1,
    line: { color: colour("muted"), width: 1 },
  };
  return plot(element, [line, raised], {
    showlegend: true,
    shapes: [level, ...shading(alarms, line.x.at(-1))],
    annotations: ifEmpty(ratios),
    range,
    yaxis: { tickformat: ".0%", autorangeoptions: { include: [0.7, 1.3] } },
  });
}

export function drawError(element, { curves }, range) {
  const traces = Object.entries(curves.rmse_mm).map(([model, rmse], index) => ({
    x: times(curves),
    y: rmse,
    name: plain(format.model(model)),
    mode: "lines",
    line: {
      width: 1.6,
      color: colour(MODEL_COLOURS[index % MODEL_COLOURS.length]),
      dash: MODEL_DASHES[index % MODEL_DASHES.length],
    },
    hovertemplate: "%{y:.2f} mm",
  }));
  return plot(element, traces, {
    showlegend: true,
    annotations: ifEmpty(traces[0].y),
    range,
    yaxis: { title: { text: "mm a day" }, rangemode: "tozero" },
  });
}

export function drawTotals(element, { monthly, first_month: first }, [start, end]) {
  const lengths = monthly.days.map((_, index) =>
    new Date(Date.UTC(1970, first + index + 1, 0)).getUTCDate(),
  );
  const bars = (name, totals, fill) => ({
    type: "bar",
    name,
    x: totals.map((_, index) => format.midMonth(first + index)),
    y: totals,
    width: (end - start > 3650 * format.DAY ? 31 : 25) * format.DAY, // gaps between thin bars shimmer
    marker: {
      color: colour(fill),
      line: { width: 0 },
      opacity: monthly.days.map((days, index) => (days < lengths[index] ? 0.45 : 1)),
    },
    hovertemplate: "%{y:.1f} mm",
  });
  return plot(
    element,
    [
      bars("observed", monthly.observed_mm, "observed"),
      bars("filled", monthly.filled_mm, "estimated"),
    ],
    {
      barmode: "stack",
      range: [start - 15 * format.DAY, end + 30 * format.DAY],
      hoverformat: "%B %Y",
      yaxis: { title: { text: "mm a month" } },
    },
  );
}

export function drawRuleCount(element, { curves }, range) {
  const trace = {
    x: times(curves),
    y: curves.rules,
    mode: "lines",
    fill: "tozeroy",
    fillcolor: colour("band"),
    line: { color: colour("observed"), width: 1.6, shape: "hv" },
    hovertemplate: "%{y} rules<extra></extra>",
  };
  return plot(element, [trace], {
    range,
    yaxis: { title: { text: "rules" }, rangemode: "tozero", autorangeoptions: { include: 5 } },
  });
}
