// The stations by latitude and longitude. There are no tiles, so nothing is asked of another host.

import { href } from "address.js";
import { Chart } from "chart.js";
import { card, fill, h } from "dom.js";
import * as format from "format.js";
import { STATES } from "parts.js";
import { colour, plain } from "plot.js";

const HEIGHT_PX = 250;
const SMALLEST_DEGREES = 0.5;

export function mapCard() {
  const chart = new Chart("Network", "Map of the stations by state", HEIGHT_PX);
  const hint = h("span");
  const element = card(
    { title: "Map", hint, controls: chart.saveButtons() },
    chart.key,
    chart.element,
  );
  chart.onDrawn = () => {
    chart.element.removeAllListeners("plotly_click");
    chart.element.on("plotly_click", ({ points }) => {
      location.hash = href({ station: points[0].customdata });
    });
  };

  function draw(inputs, stations) {
    const placed = stations.filter(({ site }) => site.latitude !== null && site.longitude !== null);
    const unplaced = stations.length - placed.length;
    element.hidden = !placed.length;
    fill(hint, unplaced > 0 && `Without ${format.count(unplaced, "station")} of unknown position.`);
    if (placed.length) chart.show(inputs, () => figure(placed));
  }

  return { element, draw };
}

function figure(stations) {
  const latitudes = stations.map(({ site }) => site.latitude);
  const longitudes = closestTogether(stations.map(({ site }) => site.longitude));
  const trace = ([state, { label, symbol }]) => {
    const own = [...stations.keys()].filter((index) => stations[index].state === state);
    return {
      name: label,
      mode: "markers",
      x: own.map((index) => longitudes[index]),
      y: own.map((index) => latitudes[index]),
      customdata: own.map((index) => stations[index].name),
      text: own.map((index) => plain(stations[index].name)),
      marker: { symbol, color: colour(state), size: stations.length > 60 ? 7 : 10 },
      zorder: state === "fine" ? 0 : 1,
      hovertemplate: `%{text}<br>${label}<extra></extra>`,
    };
  };
  const axis = (degrees) => {
    const middle = (Math.min(...degrees) + Math.max(...degrees)) / 2;
    const include = [middle - SMALLEST_DEGREES / 2, middle + SMALLEST_DEGREES / 2];
    return { ticksuffix: "°", tickangle: 0, autorangeoptions: { include } };
  };
  const middle = (Math.min(...latitudes) + Math.max(...latitudes)) / 2;
  const scaleratio = 1 / Math.max(0.1, Math.cos((middle * Math.PI) / 180));
  return {
    traces: Object.entries(STATES).map(trace),
    layout: {
      margin: { l: 44, r: 8, t: 4, b: 24 },
      hovermode: "closest",
      plot_bgcolor: colour("page"),
      xaxis: axis(longitudes),
      yaxis: { ...axis(latitudes), scaleanchor: "x", scaleratio },
    },
  };
}

// From -180 or from 0, whichever does not cut the network in two.
function closestTogether(longitudes) {
  const from = (west) => longitudes.map((degrees) => ((degrees - west + 360) % 360) + west);
  const spread = (degrees) => Math.max(...degrees) - Math.min(...degrees);
  return spread(from(0)) < spread(from(-180)) - 1 ? from(0) : from(-180);
}
