// The station-by-month picture of how much was observed.

import { h } from "dom.js";
import * as format from "format.js";
import { href } from "parts.js";
import { colour, narrow, plain, plot } from "plot.js";

const ROW_PX = 22;
const MOST_ROWS_PX = 640; // beyond this rows get thinner, and only some are named
const FRAME_PX = 40;
const CLASSES = [
  { from: 0, name: "empty", label: "none" },
  { from: 0.005, name: "sparse", label: "under half" },
  { from: 0.495, name: "partial", label: "50 to 89 %" },
  { from: 0.895, name: "complete", label: "90 % or more" },
];

export function completenessKey() {
  const item = ({ name, label }) => h("li", { style: `--swatch: var(--${name})` }, label);
  return h("ul.key.hint", {}, CLASSES.map(item).reverse());
}

export async function drawCompleteness(element, stations) {
  element.hidden = !stations.length;
  if (element.hidden) return;
  const first = Math.min(...stations.map((station) => station.first_month));
  const end = Math.max(
    ...stations.map((station) => station.first_month + station.observed_pct.length),
  );
  const months = Array.from({ length: end - first }, (_, index) => first + index);
  const rowsPx = Math.min(ROW_PX * stations.length, MOST_ROWS_PX);
  const every = Math.ceil((16 * stations.length) / rowsPx);
  const named = [...stations.keys()].filter((row) => row % every === 0);
  const labels = named.map((row) => shorten(stations[row].name, narrow() ? 18 : 36));
  const fontPx = narrow() ? 10 : 12;
  const labelsPx = 0.55 * fontPx * Math.max(...labels.map((label) => label.length));
  element.style.height = `${rowsPx + FRAME_PX}px`;

  const heatmap = {
    type: "heatmap",
    x0: format.iso(format.midMonth(first)),
    dx: (365.25 / 12) * format.DAY,
    y: [...stations.keys()],
    text: stations.map(({ name }) => Array(months.length).fill(plain(name))),
    z: stations.map((station) =>
      months.map((month) => station.observed_pct[month - station.first_month] ?? null),
    ),
    zmin: 0,
    zmax: 100,
    ...(every > 1 ? { zsmooth: "fast" } : { ygap: 2 }), // "fast" paints a pixel a cell
    colorscale: CLASSES.flatMap(({ from, name }, index) => [
      [from, colour(name)],
      [CLASSES[index + 1]?.from ?? 1, colour(name)],
    ]),
    showscale: false,
    hoverongaps: false,
    hovertemplate: "%{text}<br>%{x|%B %Y}: %{z} % observed<extra></extra>",
  };
  await plot(element, [heatmap], {
    height: rowsPx + FRAME_PX,
    margin: { l: labelsPx + 16, r: 8, t: 8, b: FRAME_PX - 8 },
    hovermode: "closest",
    uirevision: 1,
    yaxis: {
      autorange: "reversed",
      showgrid: false,
      ticks: "",
      ticklabelstandoff: 6,
      tickfont: { size: fontPx },
      tickvals: named,
      ticktext: labels.map(plain),
    },
  });
  element.removeAllListeners("plotly_click");
  element.on("plotly_click", ({ points }) => {
    const [row, column] = points[0].pointIndex;
    location.hash = href(stations[row].name, format.iso(format.midMonth(months[column])));
  });
}

// Names often differ only at one end, so both ends are kept.
function shorten(name, length) {
  return name.length > length
    ? `${name.slice(0, length / 3)}…${name.slice(1 - (2 * length) / 3)}`
    : name;
}
