// The station-by-month picture of how much was observed.

import { href } from "address.js";
import { Chart } from "chart.js";
import { card, h } from "dom.js";
import * as format from "format.js";
import { onPaper } from "paper.js";
import { Period } from "period.js";
import { colour, dateAxis, MARGIN, plain, stamp, textPx } from "plot.js";
import { DateFrame } from "pointer.js";

const LABEL = "Share of days observed, by station and month";
const ROW_PX = 22;
const NAME_PX = 16;
const MOST_ROWS_PX = 640; // beyond this rows get thinner, and only some are named
const ROWS_A_SHEET = MOST_ROWS_PX / NAME_PX; // on paper every row is named
const LETTER_PX = 6.8;
const CLASSES = [
  { from: 0, name: "empty", label: "none" },
  { from: 0.005, name: "sparse", label: "under half" },
  { from: 0.495, name: "partial", label: "50 to 89 %" },
  { from: 0.895, name: "complete", label: "90 % or more" },
];

export function completenessCard() {
  let stations, range;
  const period = new Period("period", { "5 years": 1826, All: Infinity });
  const chart = new Chart("Network", LABEL, 100);
  const frame = new DateFrame(chart, { onPick, onDrag: period.zoom });
  const sheets = h("div");
  const element = card(
    {
      title: "Completeness",
      hint: "The share of each month's days that have a reading of their own.",
      controls: [period.controls, chart.saveButtons()],
    },
    frame.element,
    sheets,
  );
  chart.onDrawn = () => frame.setRange(range, chart.element.layout.margin.l);

  function onPick(day, { target, clientY }) {
    const { top, height } = target.getBoundingClientRect();
    const row = Math.floor((stations.length * (clientY - top)) / height);
    const { name, first_day: first, last_day: last } = stations[Math.min(row, stations.length - 1)];
    const date = format.iso(Math.max(Date.parse(first), Math.min(Date.parse(last), day)));
    location.hash = href({ station: name, date });
  }

  function draw(inputs, found, today, address) {
    stations = found;
    element.hidden = !found.length;
    if (element.hidden) return;
    const first = Math.min(...found.map((station) => Date.parse(station.first_day)));
    const last = Math.max(...found.map((station) => Date.parse(station.last_day)));
    range = period.set(address, [first, Math.min(last, today)], Infinity);
    const show = (target, rows) =>
      target.show([...inputs, ...range, rows.length], (widthPx) => figure(rows, range, widthPx));
    const perChart = onPaper() ? ROWS_A_SHEET : found.length;
    show(chart, found.slice(0, perChart));
    sheets.replaceChildren();
    for (let row = perChart; row < found.length; row += perChart) {
      const sheet = new Chart("Network", LABEL, 100);
      sheets.append(sheet.key, sheet.element);
      show(sheet, found.slice(row, row + perChart));
    }
  }

  return { element, draw };
}

function figure(stations, range, widthPx) {
  const [first, last] = range.map((time) => new Date(time)).map(monthIndex);
  const months = Array.from({ length: last + 1 - first }, (_, index) => first + index);
  const rowsPx = Math.min(ROW_PX * stations.length, MOST_ROWS_PX);
  const every = Math.ceil((NAME_PX * stations.length) / rowsPx);
  const named = [...stations.keys()].filter((row) => row % every === 0);
  const letters = Math.min(36, Math.floor(widthPx / 3 / LETTER_PX));
  const labels = named.map((row) => shorten(stations[row].name, letters));
  const labelsPx = Math.max(...labels.map(textPx));
  const edge = (month) => format.monthStart(month) - format.DAY / 2;
  const monthMs = (edge(last + 1) - edge(first)) / months.length;
  const titles = months.map((month) => format.longMonth(format.monthStart(month)));

  const heatmap = {
    type: "heatmap",
    // "fast" paints a pixel a cell, and needs months of equal length.
    ...(every > 1 && months.length > 60
      ? { zsmooth: "fast", x0: stamp(edge(first) + monthMs / 2), dx: monthMs }
      : { ygap: every > 1 ? 0 : 2, x: [...months, last + 1].map(edge).map(stamp) }),
    y: [...stations.keys()],
    z: stations.map((station) =>
      months.map((month) => station.observed_pct[month - station.first_month] ?? null),
    ),
    text: stations.map(({ name }) => Array(months.length).fill(plain(name))),
    customdata: stations.map(() => titles),
    zmin: 0,
    zmax: 100,
    colorscale: CLASSES.flatMap(({ from, name }, index) => [
      [from, colour(name)],
      [CLASSES[index + 1]?.from ?? 1, colour(name)],
    ]),
    showscale: false,
    hoverongaps: false,
    hovertemplate: "%{text}<br>%{customdata}: %{z} % observed<extra></extra>",
  };
  const key = ({ name, label }) => ({
    name: label,
    x: [null],
    y: [null],
    mode: "markers",
    marker: { symbol: "square", color: colour(name) },
  });
  const margin = { ...MARGIN, l: Math.round(labelsPx + 16) };
  return {
    traces: [heatmap, ...CLASSES.map(key).reverse()],
    layout: {
      height: rowsPx + margin.t + margin.b,
      margin,
      hovermode: "closest",
      xaxis: dateAxis(range, widthPx - margin.l),
      yaxis: {
        range: [stations.length - 0.5, -0.5],
        showgrid: false,
        ticks: "",
        ticklabelstandoff: 6,
        tickvals: named,
        ticktext: labels.map(plain),
      },
    },
  };
}

const monthIndex = (date) => 12 * (date.getUTCFullYear() - 1970) + date.getUTCMonth();

// Names often differ only at one end, so both ends are kept.
function shorten(name, length) {
  return name.length > length
    ? `${name.slice(0, length / 3)}…${name.slice(1 - (2 * length) / 3)}`
    : name;
}
