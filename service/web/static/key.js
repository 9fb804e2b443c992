// A chart's key as text that wraps. Plotly's own takes half of a chart on a phone, and so is used
// only in saved pictures.

import { h } from "dom.js";

const SYMBOLS = {
  circle: "M2 6a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
  square: "M2 2h8v8H2z",
  diamond: "M6 1l5 5-5 5-5-5z",
  "triangle-up": "M6 1l5 9H1z",
  "triangle-down": "M6 11l5-9H1z",
  cross: "M4.5 1h3v3.5H11v3H7.5V11h-3V7.5H1v-3h3.5z",
  x: "M3 1l3 3 3-3 2 2-3 3 3 3-2 2-3-3-3 3-2-2 3-3-3-3z",
  star: "M6 0l1.4 4.3H12L8.3 7l1.4 4.3L6 8.6l-3.7 2.7L3.7 7 0 4.3h4.6z",
  hourglass: "M2 1h8L2 11h8z",
};

// An entry for each named trace that has points, and each named shape.
export function key({ traces, layout }) {
  const named = [...traces.filter((trace) => trace.x?.length), ...(layout.shapes ?? [])].filter(
    ({ name, showlegend }) => name && showlegend !== false,
  );
  named.sort((a, b) => (a.legendrank ?? 0) - (b.legendrank ?? 0));
  const entry = (drawn) =>
    h(
      "li",
      {},
      h("svg", { viewBox: "-4 0 20 12", "aria-hidden": true }, sample(drawn)),
      drawn.name,
    );
  return named.map(entry);
}

function sample({ marker, fillcolor, line }) {
  if (fillcolor) return h("path", { d: "M-4 0h20v12H-4z", fill: fillcolor });
  if (!marker) {
    const dashes = line.dash?.includes("px") ? line.dash : null;
    const stroke = { stroke: line.color, "stroke-width": 2, "stroke-dasharray": dashes };
    return h("path", { d: "M-4 6h20", ...stroke });
  }
  const [symbol, open] = [marker.symbol ?? "square"].flat()[0].split(/(-open)/);
  const paint = open ? { fill: "none", stroke: marker.color } : { fill: marker.color };
  return h("path", { d: SYMBOLS[symbol], ...paint });
}
