// The station view: the filled record, and how far to trust it.

import { NETWORK } from "address.js";
import { Chart } from "chart.js";
import * as curves from "curves.js";
import { dayByDayCard } from "daybyday.js";
import { Days } from "days.js";
import { blank, card, fill, h } from "dom.js";
import { figures } from "figures.js";
import * as format from "format.js";
import { badge, LongList } from "parts.js";
import { Period } from "period.js";
import { DateFrame } from "pointer.js";
import { countItems, itemList, queueCount } from "queue.js";
import { accessHint } from "review.js";
import { downloadButton } from "saving.js";
import { load, report } from "source.js";
import { totalsCard } from "totals.js";
import { validationTable } from "validation.js";

const CURVE_PX = 250;

export function stationView(name) {
  let data, days;
  const [state, comparison, waiting] = [h("span.title"), h("span"), h("span")];
  const [concerns, validation] = [h("div"), h("div")];
  const tiles = h("div.tiles");
  const rules = h("ol.rules.scroll", { tabindex: 0, "aria-label": "Current rules" });
  const items = new LongList((rows) => itemList(rows, { within: true }), {
    first: 5,
    printed: 1000,
  });
  const daily = dayByDayCard(name);
  const totals = totalsCard(name);
  const years = new Period("overview", { "1 year": 365, "5 years": 1826, All: Infinity });
  const overYears = [
    curveCard(curves.ratioFigure, {
      name: "ratio",
      title: "Observed over expected",
      hint: "Readings of the last 30 days, against what a sound pan would have read.",
    }),
    curveCard(curves.errorFigure, {
      name: "error",
      title: "Rolling error",
      hint: ["RMSE on the days read in the last 90. ", comparison],
    }),
    curveCard(curves.totalsFigure, {
      title: "Monthly totals",
      hint: "Faint bars are months that the record covers only in part.",
    }),
    curveCard(curves.ruleCountFigure, {
      title: "Number of rules",
      hint: "A rule is added when the weather is unlike any seen before.",
    }),
  ];

  function curveCard(figure, heading) {
    const chart = new Chart(name, heading.title, CURVE_PX);
    const frame = new DateFrame(chart, { onDrag: years.zoom, onReset: years.reset });
    return {
      element: card({ ...heading, controls: chart.saveButtons() }, frame.element),
      draw(range) {
        frame.setRange(range);
        chart.show([data, ...range], (widthPx) => figure(data, range, widthPx));
      },
    };
  }

  function drawText() {
    days = new Days(data.daily, data.flag_bits);
    const told = [...data.concerns, ...data.notes];
    concerns.hidden = !told.length;
    fill(state, data.proper_name && h("span.proper", {}, data.proper_name), badge(data.state));
    fill(concerns, h("p.concerns.tinted", { "data-state": data.state }, told.join(" ")));
    fill(tiles, figures(data, days));
    fill(comparison, compared(data.common));
    fill(waiting, `${queueCount(countItems(data.items))}. `, accessHint());
    fill(validation, validationTable(data.validation));
    fill(rules, data.rules.length ? data.rules.map(rule) : rule("No rules yet."));
  }

  function draw(next, address) {
    if (next !== data) {
      data = next;
      drawText();
    }
    daily.draw(data, days, address);
    totals.draw(data, address);
    items.show(data.items, "No reading is in doubt.");
    const range = years.set(address, days.record, Infinity);
    for (const curve of overYears) curve.draw(range);
  }

  const back = () => h("a.back", { href: NETWORK }, "← All stations");
  return {
    station: name,
    title: name,
    draw,
    load: () => load("station", name),
    missing: blank("No such station", `There is no record of “${name}”. `, back()),
    elements: [
      h(
        "div.bar",
        {},
        h("div", {}, back(), h("div.title", {}, h("h1", {}, name), state)),
        report?.abridged
          ? h("p.hint", {}, "The daily values are in the CSV that was written with this report.")
          : downloadButton("button.primary", "Download CSV", "days", name),
      ),
      concerns,
      tiles,
      daily.element,
      totals.element,
      card({ name: "review", title: "Review", hint: waiting }, items.element),
      h("div.bar.section", {}, h("h2", {}, "Over the years"), years.controls),
      h(
        "div.halves",
        {},
        overYears.map((curve) => curve.element),
      ),
      card(
        {
          name: "validation",
          title: "Validation",
          hint: "Readings of this station are hidden and filled again, by panfill and by simpler methods.",
        },
        validation,
      ),
      card(
        {
          title: "Current rules",
          hint: "The rules nearest the day's weather are blended. radiative_mm is what sunshine would evaporate; aerodynamic_mm, dry wind.",
        },
        rules,
      ),
    ],
  };
}

function compared(common) {
  const scores = Object.entries(common?.rmse_mm ?? {});
  if (scores.length < 2) return "";
  const each = scores.map(([model, rmse]) => `${format.model(model)} ${format.mm(rmse, 2)}`);
  return `On the ${format.count(common.days, "day")} when all were trained: ${each.join(", ")}.`;
}

function rule(text) {
  const parts = text.split(/\b(IF|AND|THEN|WHERE)\b/);
  const marked = parts.map((part, index) => (index % 2 ? h(`b.${part}`, {}, part) : part));
  return h(text.startsWith("IF") ? "li" : "li.aside", {}, marked);
}
