// The look and behaviour that all charts share.

import { h } from "dom.js";
import { iso } from "format.js";
import { live, objectUrl } from "source.js";

const CONFIG = {
  displayModeBar: false,
  responsive: true,
  showTips: false,
  doubleClick: "autosize",
};

// Plotly is large, so the text of a view does not wait for it.
const loaded = loadPlotly();

async function loadPlotly() {
  const src = live ? "plotly.js" : await objectUrl("text/javascript;charset=utf-8", "plotly");
  await new Promise((onload) => document.head.append(h("script", { src, onload })));
}

export const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);
export const narrow = () => matchMedia("(max-width: 720px)").matches;

// Plotly reads a little HTML in its labels, so text from outside must be escaped.
export const plain = (text) => text.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);

export const chart = (label, classes = "") =>
  h(`div.chart${classes}`, { role: "img", "aria-label": label });

// Every chart has dates along x. They reach Plotly as text, since it would take numbers for
// instants and show them in the reader's time zone, which can be the day before.
export async function plot(
  element,
  traces,
  { range, hoverformat = "%-d %b %Y", yaxis, ...layout },
) {
  await loaded;
  const axis = { gridcolor: colour("line"), linecolor: colour("line"), zeroline: false };
  const shared = {
    font: { family: getComputedStyle(element).fontFamily, size: 12, color: colour("muted") },
    paper_bgcolor: colour("card"),
    plot_bgcolor: colour("card"),
    margin: { l: 52, r: 8, t: 36, b: 32 }, // if these are too small, Plotly draws twice
    xaxis: {
      ...axis,
      type: "date",
      showgrid: false,
      showline: true,
      ticks: "outside",
      tickcolor: colour("line"),
      automargin: true,
      spikethickness: 1,
      spikecolor: colour("muted"),
      range: range?.map(iso),
      hoverformat,
    },
    yaxis: { ...axis, fixedrange: true, automargin: true, ...yaxis },
    legend: {
      orientation: "h",
      x: 0,
      y: 1.02,
      yanchor: "bottom",
      traceorder: "normal",
      itemsizing: "constant",
      uirevision: 1,
    },
    hovermode: "x unified",
    hoverlabel: {
      bgcolor: colour("card"),
      bordercolor: colour("line"),
      font: { color: colour("text") },
      align: "left",
    },
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom", // fingers must scroll
  };
  const dated = traces.map((trace) => ({ ...trace, x: trace.x?.map(iso) }));
  return Plotly.react(element, dated, { ...shared, ...layout }, CONFIG);
}

// A line of text in the middle of a chart that has nothing to draw.
export const message = (text) => ({
  text,
  showarrow: false,
  xref: "paper",
  yref: "paper",
  x: 0.5,
  y: 0.5,
  bgcolor: colour("card"),
});

// A band for each alarm, from when the pan moved until it returned, or else until `last`. Alarms
// come newest first, and one may date from before the previous ended; their bands do not overlap.
export function shading(alarms, last) {
  const band = {
    type: "rect",
    layer: "below",
    yref: "paper",
    y0: 0,
    y1: 1,
    line: { width: 0 },
    fillcolor: colour("drifting"),
    opacity: 0.1,
  };
  return alarms.map(({ since, ended }, index) => ({
    ...band,
    x0: alarms[index + 1]?.ended > since ? alarms[index + 1].ended : since,
    x1: ended ?? iso(last),
    name: "pan drifting",
    showlegend: index === 0,
    legendrank: 3000,
  }));
}
