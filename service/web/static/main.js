// Shows the view that the address names, and keeps it up to date.

import { address, href } from "address.js";
import { redrawCharts, releaseCharts, startCharts } from "chart.js";
import { blank, fill, h } from "dom.js";
import * as format from "format.js";
import { networkView } from "network.js";
import { notify } from "notices.js";
import { whenMediumChanges } from "paper.js";
import { isPressed } from "pointer.js";
import { showProvenance } from "provenance.js";
import { queueView } from "queue.js";
import { setAccess } from "review.js";
import { live, load, report } from "source.js";
import { stationView } from "station.js";

const POLL_MS = 1000;

const main = document.querySelector("main");
const baseTitle = document.title;
// These two are kept, so that coming back finds the same search and the same rows.
const kept = { network: networkView(), review: queueView() };
const places = new Map(); // where the reader was, for each entry of the browser's history
let view, entry;

async function navigate() {
  if (entry) places.set(entry, { scroll: scrollY, focus: document.activeElement });
  const { station, view: name } = address();
  const previous = view;
  if (station === undefined) view = name === "review" ? kept.review : kept.network;
  else if (station !== view?.station) view = stationView(station);
  document.title = view.title ? `${view.title} · ${baseTitle}` : baseTitle;
  for (const link of document.querySelectorAll(".masthead nav a")) {
    link.ariaCurrent = view === kept[link.dataset.view] ? "page" : null;
  }

  const left = places.get(history.state?.entry) ?? history.state;
  entry = history.state?.entry ?? Math.random();
  history.replaceState({ ...history.state, entry }, "");
  const shown = view;
  if (view.data) draw();
  else await refresh();
  if (shown !== view) return;
  const card =
    address().card && document.querySelector(`[data-card="${CSS.escape(address().card)}"]`);
  if (view !== previous && previous) {
    (left?.focus?.isConnected ? left.focus : main).focus({ preventScroll: true });
  }
  if (view !== previous && left?.scroll !== undefined) scrollTo(0, left.scroll);
  else if (card) card.scrollIntoView();
  else if (view !== previous) scrollTo(0, 0);
}

async function refresh() {
  const shown = view;
  let status, version, data, provenance;
  try {
    status = await load("status", shown.station);
    notify("status", ...status.notices);
    showTour(status.tour);
    version = `${status.version} ${status.access}`;
    if (shown.version !== version) {
      [data, provenance] = await Promise.all([shown.load(), load("provenance")]);
    }
    notify("server");
  } catch (error) {
    return showFailure(shown, error);
  }
  // Redrawing under a pressed pointer would break off a drag.
  if (shown !== view || shown.version === version || isPressed()) return;
  setAccess(status.access);
  Object.assign(view, { data, version, provenance });
  draw();
}

function draw() {
  mount(view.data ? view.elements : [view.missing]);
  showProvenance(view.data && view !== kept.review && view.provenance, view.station);
  if (!view.data) return;
  fill(document.getElementById("as-of"), `As of ${format.day(view.data.today)}`);
  view.draw(view.data, address());
  releaseCharts();
}

function mount(elements) {
  if (main.firstChild !== elements[0]) main.replaceChildren(...elements);
}

function showFailure(shown, { message }) {
  const cause = format.capital(message);
  const text = live ? `${cause} What you see may be out of date; trying again.` : cause;
  notify("server", { kind: "problem", text });
  if (shown === view && view.data === undefined) {
    mount([blank(`${view.title ?? "The network"} could not be loaded`, cause)]);
  }
}

function showTour(tour) {
  const step = ({ title, text, station, day, card }) => {
    const link = h("a", { href: href({ station, date: day, card }) }, title);
    // A second click does not change the address, and must still scroll.
    link.onclick = () => void (link.hash === location.hash && navigate());
    return h("li", {}, h("h3", {}, station == null ? title : link), h("p.hint", {}, text));
  };
  fill(document.getElementById("tour"), tour.length > 0 && h("ol.tour", {}, tour.map(step)));
}

async function poll() {
  try {
    if (!document.hidden) await refresh();
  } finally {
    setTimeout(poll, POLL_MS);
  }
}

history.scrollRestoration = "manual"; // the browser would scroll before the view is there
addEventListener("hashchange", navigate);
addEventListener("beforeunload", () => history.replaceState({ entry, scroll: scrollY }, ""));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redrawCharts);
whenMediumChanges(() => {
  if (view.data) draw();
  redrawCharts();
});

if (!location.hash && report?.stations.length === 1) {
  history.replaceState(null, "", href({ station: report.stations[0] }));
}
main.append(blank("Loading…"));
await navigate();
startCharts();
if (live) poll();
