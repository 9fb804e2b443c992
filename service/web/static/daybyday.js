// The daily chart with the ways to choose a day on it: pointer, keys and a date field.

import { go, parseSpan, spanText } from "address.js";
import { Chart } from "chart.js";
import { chosenPanel } from "chosen.js";
import { dailyFigure } from "daily.js";
import { card, fill, h } from "dom.js";
import * as format from "format.js";
import { Period } from "period.js";
import { DateFrame } from "pointer.js";

const HEIGHT_PX = 350;
const KEY_DAYS = {
  ArrowLeft: -1,
  ArrowRight: 1,
  PageUp: -30,
  PageDown: 30,
  Home: -Infinity,
  End: Infinity,
};
const KEYS_HINT =
  "Choose a day with the left and right arrows, Page Up, Page Down, Home and End. Hold Shift for a span.";

export function dayByDayCard(station) {
  let days, chosen;
  const narrow = matchMedia("(max-width: 720px)").matches;
  let anchor; // the end of a span that stays while the keys move the other
  const period = new Period("period", { "3 months": 92, "1 year": 365, All: Infinity });
  const chart = new Chart(station, "Daily pan evaporation by source", HEIGHT_PX);
  const frame = new DateFrame(
    chart,
    { onPick: (day) => choose(day), onDrag, onReset: period.reset },
    { tabindex: 0, role: "application", "aria-label": KEYS_HINT, onkeydown },
  );
  const field = h("input", { type: "date", "aria-label": "Date", oninput, onblur: oninput });
  const arrow = (sign, label, count) =>
    h("button", { "aria-label": label, onclick: () => choose(days.step(chosen[0], count)) }, sign);
  const trouble = h("p.trouble", { role: "alert" });
  const panel = h("div.panel", { "aria-live": "polite" });
  const element = card(
    {
      name: "daily",
      title: "Day by day",
      hint: [
        "The value to use for each day, marked by where it came from. ",
        h("span.on-screen", {}, "Click a day, or drag across several."),
      ],
      controls: [period.controls, chart.saveButtons()],
    },
    frame.element,
    h(
      "div.picker",
      {},
      h("span.group", {}, arrow("‹", "Previous day", -1), field, arrow("›", "Next day", 1)),
      trouble,
    ),
    panel,
  );

  function choose(day, other = day, options) {
    anchor = other;
    const date = spanText(Math.min(day, other), Math.max(day, other));
    go({ date, ...period.including(day) }, options);
  }

  function onDrag(first, last) {
    const room = format.DAY * Math.ceil((last - first) / format.DAY / 4);
    go({ date: spanText(first, last), ...period.showing(first - room, last + room) });
  }

  function onkeydown(event) {
    if (!Object.hasOwn(KEY_DAYS, event.key) || event.altKey || event.metaKey) return;
    event.preventDefault();
    const [still, moving] = anchor === chosen[1] ? chosen.toReversed() : chosen;
    const day = days.step(moving, KEY_DAYS[event.key]);
    choose(day, event.shiftKey ? still : day, { replace: true });
  }

  // A date that is still being typed is judged only once the field is left.
  function oninput({ type }) {
    const day = format.parseDay(field.value);
    if (days.between(day).length) {
      if (day !== chosen[0]) choose(day, day, { replace: true });
      else fill(trouble);
    } else if (type === "blur" || field.value >= "1000") fill(trouble, whyNot(field.value));
  }

  function whyNot(text) {
    const span = parseSpan(text);
    if (!span) return text ? `“${text}” is not a date.` : "That is not a date.";
    if (days.between(...span).length) return null;
    const [first, last] = days.record;
    const where = first < span[0] && span[1] < last ? "is in a break in" : "is outside";
    return `${format.days(...span)} ${where} the record, which runs from ${format.days(first, last)}.`;
  }

  function draw(data, next, address) {
    days = next;
    const refused = address.date !== undefined && whyNot(address.date);
    const asked = refused ? null : parseSpan(address.date);
    const rows = days.between(...(asked ?? [days.record[1]]));
    chosen = [days.times[rows[0]], days.times[rows.at(-1)]];
    const usualDays = asked || narrow ? 92 : 365;
    const lengthDays = Math.max(usualDays, Math.round(1.5 * rows.length));
    const range = period.set(address, days.record, lengthDays, (chosen[0] + chosen[1]) / 2);

    chart.show([data, ...range], (widthPx) => dailyFigure(data, days, range, widthPx));
    frame.setRange(range);
    frame.mark(chosen);
    if (document.activeElement !== field) field.value = format.iso(chosen[0]);
    fill(trouble, refused && `${refused} The last day is shown.`);
    fill(panel, chosenPanel(data, days, chosen));
  }

  return { element, draw };
}
