// The network view: who needs attention, and why.

import { completenessKey, drawCompleteness } from "completeness.js";
import { blank, card, fill, h } from "dom.js";
import * as format from "format.js";
import { alarmList, icon, STATES } from "parts.js";
import { chart } from "plot.js";
import { live, load } from "source.js";
import { stationTable } from "table.js";

const FIRST_ROWS = 15;
const MORE_ROWS = 200;

export function networkView() {
  let data;
  let chosenState = null;
  let limit = FIRST_ROWS;

  const headline = h("h1");
  const tiles = h("div.tiles");
  const search = h("input", {
    type: "search",
    placeholder: "Find a station",
    "aria-label": "Find a station",
    oninput: () => draw(data),
  });
  const table = h("div");
  const alarms = h("div");
  const completeness = chart("Share of days observed, by station and month");

  function tile(state) {
    const number = data.stations.filter((station) => station.state === state).length;
    const onclick = () => {
      chosenState = chosenState === state ? null : state;
      draw(data);
    };
    return h(
      number ? "button.tile" : "button.tile.none",
      { "data-state": state, "aria-pressed": state === chosenState, onclick },
      h("span", {}, icon(state), STATES[state].label),
      h("b", {}, number),
      h("small", {}, STATES[state].hint),
    );
  }

  function showMore() {
    limit += MORE_ROWS;
    draw(data);
  }

  function draw(next) {
    data = next;
    const query = search.value.trim().toLowerCase();
    const found = data.stations.filter(
      ({ name, state }) => name.toLowerCase().includes(query) && (chosenState ?? state) === state,
    );
    const hidden = Math.min(found.length - limit, MORE_ROWS);
    fill(headline, summary(data.stations));
    fill(tiles, Object.keys(STATES).map(tile));
    fill(
      table,
      found.length ? stationTable(found.slice(0, limit)) : h("p.hint", {}, "No station matches."),
      hidden > 0 && h("button.more", { onclick: showMore }, `Show ${hidden} more`),
    );
    fill(alarms, alarmList(data.alarms));
    return drawCompleteness(completeness, found);
  }

  return {
    draw,
    load: () => load("network").then((view) => (view.stations.length ? view : null)),
    missing: blank(
      "No data yet",
      live
        ? "Stations appear here as soon as their first estimates do."
        : "This report holds no stations.",
    ),
    elements: [
      headline,
      tiles,
      h(
        "div.sidebar",
        {},
        card("Stations", "Those in most need of attention come first.", table, search),
        card("Recent alarms", null, alarms),
      ),
      card(
        "Completeness",
        "The share of each month's days that have a reading of their own. The rest are filled.",
        completeness,
        completenessKey(),
      ),
    ],
  };
}

function summary(stations) {
  const wanting = stations.filter(({ state }) =>
    ["drifting", "silent", "suspect"].includes(state),
  ).length;
  const all = format.count(stations.length, "station");
  return wanting
    ? `${wanting} of ${all} ${wanting === 1 ? "needs" : "need"} attention`
    : `${all}, none in need of attention`;
}
