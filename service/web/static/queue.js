// The review queue: everything that panfill doubts or that someone has decided.

import { href, spanText } from "address.js";
import { blank, card, fill, h } from "dom.js";
import * as format from "format.js";
import { LongList, searchBox } from "parts.js";
import { accessHint, reviewButton, undoButton } from "review.js";
import { load } from "source.js";

const KINDS = {
  spell: "Spell",
  step: "Step",
  alarm: "Alarm",
  sensor: "Failed sensor",
  suspect: "Suspect reading",
  unusual: "Unusual reading",
  replaced: "Replaced reading",
  edit: "Edit",
};

export function queueCount({ items, unreviewed }) {
  if (!items) return "Nothing to review";
  return `${format.whole(unreviewed)} of ${format.count(items, "item")} unreviewed`;
}

export function countItems(items) {
  const unreviewed = items.filter(({ status }) => status === "unreviewed").length;
  return { items: items.length, unreviewed };
}

// A `brief` list has no buttons. One that is `within` a station's view does not name the station.
export function itemList(items, { brief = false, within = false } = {}) {
  const row = (item) => {
    const { station, kinds, first, last, field, edit } = item;
    const link = href({ station, date: spanText(first, last), card: within ? "daily" : null });
    const dates = format.days(first, last);
    return h(
      "li",
      { "data-key": [station, kinds[0], first, last, field].join("\n") },
      h(
        "div.what",
        {},
        h("a", { href: link }, within ? dates : station),
        h("small", {}, KINDS[kinds[0]], !within && ` · ${dates}`),
      ),
      h("p", {}, item.words, edit && h("small", {}, decision(edit))),
      !brief && h("span.status", { "data-status": item.status }, format.capital(item.status)),
      !brief && h("span.act", {}, edit ? undoButton(edit) : reviewButton("Review", item)),
    );
  };
  return h(brief ? "ul.items.brief" : "ul.items", {}, items.map(row));
}

function decision({ by, reason }) {
  return [by && `By ${by}`, reason].filter(Boolean).join(": ");
}

export function queueView() {
  let data;
  const redraw = () => draw(data);
  const headline = h("h1");
  const matches = h("span");
  const search = searchBox("Find a station, date or word", redraw);
  const kind = h("select", { "aria-label": "Kind of item", onchange: redraw });
  const list = new LongList(itemList, { first: 50, printed: 1000 });

  function draw(next) {
    data = next;
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const searched = data.items.filter((item) => words.every((word) => text(item).includes(word)));
    const ofKind = (name) => searched.filter(({ kinds }) => !name || kinds.includes(name));
    const option = ([name, label]) =>
      h("option", { value: name }, `${label} (${format.whole(ofKind(name).length)})`);
    fill(kind, Object.entries({ "": "Every kind", ...KINDS }).map(option));
    const found = ofKind(kind.value);
    fill(headline, queueCount(countItems(data.items)));
    fill(
      matches,
      found.length < data.items.length && `${format.count(found.length, "item")} found. `,
      "Unreviewed items come first: spells before single readings, and the newest first. ",
      accessHint(),
    );
    list.show(found, data.items.length ? "No item matches." : "No reading is in doubt.");
  }

  return {
    title: "Review queue",
    draw,
    load: () => load("queue").then((view) => (view.stations ? view : null)),
    missing: blank("No data yet", "There is nothing to review until a station has been filled."),
    elements: [
      headline,
      card({ title: "Review queue", hint: matches, controls: [kind, search] }, list.element),
    ],
  };
}

function text(item) {
  const { station, kinds, first, last, words, status, edit } = item;
  const dates = [first, last, format.longDay(first), format.day(first)];
  item.text ??= [station, ...kinds.map((kind) => KINDS[kind]), ...dates, words, status]
    .concat(edit ? decision(edit) : [])
    .join(" ")
    .toLowerCase();
  return item.text;
}
