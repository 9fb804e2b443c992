// The network view: who needs attention, and why.

import { QUEUE } from "address.js";
import { completenessCard } from "completeness.js";
import { blank, card, fill, h } from "dom.js";
import * as format from "format.js";
import { mapCard } from "map.js";
import { icon, LongList, searchBox, STATES } from "parts.js";
import { itemList, queueCount } from "queue.js";
import { live, load } from "source.js";
import { stationTable } from "table.js";

export function networkView() {
  let data, address;
  let chosenState = null;

  const redraw = () => draw(data, address);
  const headline = h("h1");
  const tiles = h("div.tiles");
  const search = searchBox("Find a station", redraw);
  const order = h("span");
  const stations = new LongList(stationTable, { first: 15, printed: Infinity });
  const waiting = h("span");
  const queue = h("div");
  const map = mapCard();
  const completeness = completenessCard();

  function tile(state) {
    const number = data.stations.filter((station) => station.state === state).length;
    const onclick = () => {
      chosenState = chosenState === state ? null : state;
      redraw();
    };
    return h(
      number ? "button.tile" : "button.tile.none",
      { "data-state": state, "aria-pressed": state === chosenState, onclick },
      h("span", {}, icon(state), STATES[state].label),
      h("b", {}, number),
      h("small", {}, STATES[state].hint),
    );
  }

  function draw(...next) {
    [data, address] = next;
    const query = search.value.trim().toLowerCase();
    const found = data.stations.filter(
      ({ name, proper_name: proper, state }) =>
        `${name} ${proper ?? ""}`.toLowerCase().includes(query) && (chosenState ?? state) === state,
    );
    const all = format.count(data.stations.length, "station");
    const some = found.length < data.stations.length;
    fill(headline, summary(data.stations, all));
    fill(tiles, Object.keys(STATES).map(tile));
    fill(
      order,
      some && `${found.length} of ${all} match. `,
      "Those in most need of attention come first.",
    );
    stations.show(found, "No station matches.");
    fill(waiting, queueCount(data.queue));
    fill(
      queue,
      itemList(data.queue.first, { brief: true }),
      data.queue.items > 0 &&
        h("a.more", { href: QUEUE }, `See all ${format.count(data.queue.items, "item")} →`),
    );
    const inputs = [data, query, chosenState];
    completeness.draw(inputs, found, Date.parse(data.today), address);
    map.draw(inputs, found);
  }

  return {
    draw,
    load: () => load("network").then((view) => (view.stations.length ? view : null)),
    missing: blank(
      "No data yet",
      live ? "Stations appear here as soon as they are filled." : "This report holds no stations.",
    ),
    elements: [
      headline,
      tiles,
      h(
        "div.sidebar",
        {},
        card({ title: "Stations", hint: order, controls: search }, stations.element),
        h("div.stack", {}, map.element, card({ title: "To review", hint: waiting }, queue)),
      ),
      completeness.element,
    ],
  };
}

function summary(stations, all) {
  const wanting = stations.filter(({ state }) =>
    ["drifting", "silent", "suspect"].includes(state),
  ).length;
  return wanting
    ? `${wanting} of ${all} ${wanting === 1 ? "needs" : "need"} attention`
    : `${all}, none in need of attention`;
}
