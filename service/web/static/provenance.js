// What the record was made from: files, options, notes, stations and edits.

import { card, facts, fill, h, table } from "dom.js";
import * as format from "format.js";

const listed = (label, content) =>
  h("div.scroll", { tabindex: 0, role: "region", "aria-label": label }, content);

// Of the whole network, or with only one station's facts and edits.
export function showProvenance(provenance, station) {
  const element = document.getElementById("provenance");
  if (!provenance) return fill(element);
  const { version, files, options, notes } = provenance;
  const own = (rows) => rows.filter((row) => (station ?? row.station) === row.station);
  const [stations, edits] = [own(provenance.stations), own(provenance.edits)];
  const flags = Object.entries(options).map(([flag, value]) => [
    h("code", {}, `${flag} ${value}`),
    " ",
  ]);
  const note = (text) => h("p", {}, text);
  fill(
    element,
    card(
      { name: "provenance", title: "Provenance", hint: "What this record was made from." },
      facts({
        Version: `panfill ${version}`,
        Options: flags,
        Files: files.length > 0 && listed("Files", table(FILE_COLUMNS, files)),
        "Notes on reading": notes.length > 0 && listed("Notes on reading", notes.map(note)),
        [station == null ? "Stations" : "Station"]: listed(
          "Stations",
          table(STATION_COLUMNS, stations),
        ),
        Edits: edits.length ? listed("Edits", table(EDIT_COLUMNS, edits)) : "None",
      }),
    ),
  );
}

const FILE_COLUMNS = [
  ["File", (file) => file.name, ".wraps"],
  ["Bytes", (file) => format.whole(file.n_bytes), ".number"],
  ["SHA-256", (file) => h("code", {}, file.sha256), ".wraps"],
];
const STATION_COLUMNS = [
  ["Station", ({ station, name }) => [station, name && ` (${name})`], ".wraps"],
  ["Latitude", (site) => format.number(site.latitude, 3), ".number"],
  ["Longitude", (site) => format.number(site.longitude, 3), ".number"],
  ["Elevation, m", (site) => format.number(site.elevation_m, 0), ".number"],
  ["Donors", (site) => site.donors.join(", ") || "none", ".wraps"],
];
const EDIT_COLUMNS = [
  ["Station", (edit) => edit.station, ".wraps"],
  ["Days", (edit) => format.days(edit.from, edit.to ?? edit.from)],
  ["Edit", ({ action, field, value }) => [action, field, value].join(" ")],
  [
    "By",
    ({ by, at }) => [by, at && h("small", {}, `${at.slice(0, 16).replace("T", " ")} UTC`)],
    ".wraps",
  ],
  ["Reason", (edit) => edit.reason, ".wraps"],
];
