// The look that all charts share.

import { DAY } from "format.js";

// Without the mode bar there is no button that uploads a chart. Gestures are in pointer.js.
export const CONFIG = { displayModeBar: false, showTips: false, doubleClick: false };
const FONT_PX = 12;
export const MARGIN = { l: 52, r: 12, t: 8, b: 32 };

const CAPTION_PX = 84;
const TICK_PX = 100; // room for "28 Feb 2024"
const DAY_FORMAT = "%-d %b %Y";
const TICK_FORMATS = [
  { dtickrange: [null, 27 * DAY], value: DAY_FORMAT },
  { dtickrange: [27 * DAY, "M11"], value: "%b %Y" },
  { dtickrange: ["M11", null], value: "%Y" },
];

export const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

// Plotly reads a little HTML in its labels, so text from outside must be escaped.
export const plain = (text) => text.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);

// Times reach Plotly as text, since it would show a number in the reader's time zone.
export const stamp = (time) => new Date(time).toISOString().slice(0, 16);

// An axis of whole days, from the start of the first to the end of the last.
export function dateAxis([first, last], widthPx) {
  const days = (last - first) / DAY + 1;
  const everyDay = { dtick: DAY, tick0: stamp(first), tickformat: DAY_FORMAT };
  return {
    type: "date",
    range: [first - DAY / 2, last + DAY / 2].map(stamp),
    nticks: Math.max(2, Math.floor(widthPx / TICK_PX)),
    ...(days * TICK_PX < widthPx ? everyDay : { tickformatstops: TICK_FORMATS }),
    ticklabeloverflow: "hide past div",
    tickangle: 0,
    hoverformat: DAY_FORMAT,
    showgrid: false,
    showline: true,
    ticks: "outside",
    spikethickness: 1,
    spikecolor: colour("muted"),
  };
}

const fontFamily = () => getComputedStyle(document.body).fontFamily;

// The width of a label.
export function textPx(text) {
  const context = new OffscreenCanvas(0, 0).getContext("2d");
  context.font = `${FONT_PX}px ${fontFamily()}`;
  return context.measureText(text).width;
}

export function styled(traces, { xaxis, yaxis, ...layout }) {
  const line = colour("line");
  const axis = { gridcolor: line, linecolor: line, tickcolor: line, zeroline: false };
  const fixed = { ...axis, fixedrange: true };
  const shared = {
    font: { family: fontFamily(), size: FONT_PX, color: colour("muted") },
    paper_bgcolor: colour("card"),
    plot_bgcolor: colour("card"),
    margin: MARGIN,
    xaxis: { ...fixed, ...xaxis },
    yaxis: { ...fixed, ...yaxis },
    showlegend: false,
    hovermode: "x unified",
    hoverlabel: {
      bgcolor: colour("card"),
      bordercolor: line,
      font: { color: colour("text") },
      align: "left",
    },
    dragmode: false,
  };
  return { data: traces, layout: { ...shared, ...layout } };
}

export function captioned({ data, layout }, caption) {
  const font = { size: 15, color: colour("text") };
  const title = { text: plain(caption), font, x: 0.01, y: 1, yanchor: "top", pad: { t: 14 } };
  const margin = { ...layout.margin, t: layout.margin.t + CAPTION_PX };
  const legend = { orientation: "h", x: 0, y: 1.01, yanchor: "bottom", itemsizing: "constant" };
  const height = layout.height + CAPTION_PX;
  const named = data.map((trace) => ({
    showlegend: Boolean(trace.name),
    ...trace,
    name: trace.name && plain(trace.name),
  }));
  return { data: named, layout: { ...layout, title, margin, height, legend, showlegend: true } };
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

// A band over each spell that is in `range`, and a line at each step.
export function spellShapes(spells, [start, end]) {
  const shown = spells
    .map((spell) => ({ ...spell, first: Date.parse(spell.first), last: Date.parse(spell.last) }))
    .filter(({ kind, first, last }) => first <= end && (kind === "step" ? first : last) >= start);
  const shape = ({ kind, first, last }, index) => ({
    layer: "below",
    yref: "paper",
    y0: 0,
    y1: 1,
    x0: stamp(first - DAY / 2),
    x1: stamp(kind === "step" ? first - DAY / 2 : last + DAY / 2),
    name: kind,
    showlegend: shown.findIndex((other) => other.kind === kind) === index,
    legendrank: 3000,
    ...(kind === "step"
      ? { type: "line", line: { color: colour("drifting"), width: 1.5, dash: "4px,3px" } }
      : { type: "rect", line: { width: 0 }, fillcolor: colour("spell") }),
  });
  return shown.map(shape);
}
