// Shows the view that the address names, and keeps it up to date.

import { blank, fill, h } from "dom.js";
import * as format from "format.js";
import { networkView } from "network.js";
import { href } from "parts.js";
import { live, load } from "source.js";
import { stationView } from "station.js";

const POLL_MS = 1000;
const SERVER_LOST = {
  kind: "problem",
  text: "The dashboard's server is not answering. This is what it last sent; trying again.",
};

const main = document.querySelector("main");
const baseTitle = document.title;
const network = networkView(); // kept, so that coming back finds the same search and zoom
let view;
let pressed = false;

function navigate() {
  const address = new URLSearchParams(location.hash.slice(1));
  const name = address.get("station");
  const date = /^\d{4}-\d\d-\d\d$/.exec(address.get("date"))?.[0];
  view = name === null ? network : stationView(name, date);
  document.title = name === null ? baseTitle : `${name} · ${baseTitle}`;
  view.version = null;
  return refresh();
}

async function refresh() {
  const shown = view;
  let status, data;
  try {
    status = await load("status");
    showStatus(status);
    if (shown.version === status.version) return;
    data = await shown.load();
  } catch (error) {
    if (!live) throw error;
    return showNotice(SERVER_LOST);
  }
  // Redrawing under a pressed pointer would swallow a click or break off a zoom.
  if (shown !== view || (pressed && shown.version)) return;
  mount(data ? shown.elements : [shown.missing]);
  if (data) {
    fill(document.getElementById("as-of"), `As of ${format.day(data.today)}`);
    await shown.draw(data);
  }
  shown.version = status.version;
}

function mount(elements) {
  if (main.firstChild === elements[0]) return;
  // A chart listens to the window, and so stays in memory until it is purged.
  if (main.firstChild !== network.elements[0]) {
    for (const chart of main.querySelectorAll(".js-plotly-plot")) Plotly.purge(chart);
  }
  main.replaceChildren(...elements);
}

function showStatus({ notice, tour }) {
  showNotice(notice);
  const step = ({ title, text, station, day }) =>
    h(
      "li",
      {},
      h("h3", {}, station == null ? title : h("a", { href: href(station, day) }, title)),
      h("p.hint", {}, text),
    );
  fill(document.getElementById("tour"), tour.length > 0 && h("ol.tour", {}, tour.map(step)));
}

function showNotice(notice) {
  fill(
    document.getElementById("notice"),
    notice && h(`p.notice.tinted.${notice.kind}`, {}, notice.text),
  );
}

async function poll() {
  try {
    if (!document.hidden) await refresh();
  } finally {
    setTimeout(poll, POLL_MS);
  }
}

addEventListener("pointerdown", (event) => (pressed = event.button === 0));
addEventListener("pointerup", () => (pressed = false));
addEventListener("pointercancel", () => (pressed = false));
addEventListener("hashchange", () => navigate().then(() => scrollTo(0, 0)));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  view.version = null;
  refresh();
});

main.append(blank("Loading…"));
await navigate();
if (live) poll();
