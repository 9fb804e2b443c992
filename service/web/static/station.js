// The station view: the filled record, and how far to trust it.

import * as curves from "curves.js";
import { dailyTimes, drawDaily, SOURCES } from "daily.js";
import { blank, card, fill, h } from "dom.js";
import * as format from "format.js";
import { alarmList, badge } from "parts.js";
import { Period } from "period.js";
import { chart, narrow } from "plot.js";
import { hasDownloads, load, objectUrl } from "source.js";

export function stationView(name, date) {
  let data, times;
  const state = h("span");
  const concerns = h("div");
  const figures = h("div.tiles");
  const comparison = h("span");
  const alarms = h("div.scroll");
  const rules = h("ol.rules", { tabindex: 0 });
  const daily = chart("Daily pan evaporation by source", ".tall");
  const ratio = chart("Observed over expected");
  const error = chart("Rolling error of each model");
  const totals = chart("Monthly totals, observed and filled");
  const ruleCount = chart("Number of rules");

  const days = new Period(
    { "3 months": 92, "1 year": 365, All: Infinity },
    date || narrow() ? 92 : 365,
    date,
    drawDays,
  );
  const years = new Period(
    { "1 year": 365, "5 years": 1826, All: Infinity },
    Infinity,
    null,
    drawYears,
  );

  async function drawDays() {
    await drawDaily(daily, data, times, days.range(times[0], times.at(-1)), date);
    days.listen(daily);
  }

  async function drawYears() {
    const range = years.range(times[0], times.at(-1));
    const charts = [
      [ratio, curves.drawRatio],
      [error, curves.drawError],
      [totals, curves.drawTotals],
      [ruleCount, curves.drawRuleCount],
    ];
    for (const [element, drawCurve] of charts) {
      await drawCurve(element, data, range);
      years.listen(element);
    }
  }

  async function draw(next) {
    data = next;
    times = dailyTimes(data.daily);
    fill(state, badge(data.state));
    const told = [...data.concerns, ...strayNote(data.strays)];
    concerns.hidden = !told.length;
    fill(concerns, h("p.concerns.tinted", { "data-state": data.state }, told.join(" ")));
    fill(figures, trustFigures(data, times));
    fill(comparison, compared(data.common));
    fill(alarms, alarmList(data.alarms, "The pan"));
    fill(rules, data.rules.length ? data.rules.map(rule) : rule("No rules yet."));
    await drawDays();
    // The other charts are further down, so this one is shown without waiting for them.
    await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
    if (daily.isConnected) await drawYears();
  }

  const back = () => h("a", { href: "#" }, "← All stations");
  return {
    draw,
    load: () => load("station", name),
    missing: blank("No such station", `There are no estimates for “${name}”. `, back()),
    elements: [
      h(
        "div.bar",
        {},
        h("div", {}, back(), h("div.title", {}, h("h1", {}, name), state)),
        hasDownloads
          ? h("button.primary", { onclick: () => download(name) }, "Download CSV")
          : h("p.hint", {}, "The values are in the CSV that was written with this report."),
      ),
      concerns,
      figures,
      card(
        "Day by day",
        "The value to use for each day, marked by where it came from.",
        daily,
        days.controls,
      ),
      h("div.bar.section", {}, h("h2", {}, "Over the years"), years.controls),
      h(
        "div.halves",
        {},
        card(
          "Observed over expected",
          "Readings of the last 30 days, against what a sound pan would have read.",
          ratio,
        ),
        card("Rolling error", ["RMSE over the last 90 days. ", comparison], error),
        card(
          "Monthly totals",
          "Faint bars are months that the record covers only in part.",
          totals,
        ),
        card(
          "Rule count",
          "A rule is added when the weather is unlike any seen before.",
          ruleCount,
        ),
      ),
      h(
        "div.sidebar",
        {},
        card(
          "Current rules",
          "The rules nearest the day's weather are blended. radiative_mm is what sunshine would evaporate; aerodynamic_mm, dry wind. common_mm, which all share, ends the list.",
          rules,
        ),
        card("Alarms", null, alarms),
      ),
    ],
  };
}

function strayNote(dates) {
  if (!dates.length) return [];
  const listed = dates.map(format.day).join(", ");
  return [`Far from the rest of the record, so left off this page but kept in the CSV: ${listed}.`];
}

function trustFigures({ accuracy, ...station }, times) {
  const tile = (label, value, hint) =>
    h("div.tile", {}, h("span", {}, label), h("b", {}, value), h("small", {}, hint));
  const filled = station.days_by_source
    .map((days, code) => code && days && `${days.toLocaleString("en")} ${SOURCES[code].name}`)
    .filter(Boolean);
  const bias =
    accuracy && `${accuracy.bias_mm < 0 ? "−" : "+"}${format.mm(Math.abs(accuracy.bias_mm), 2)}`;
  return [
    tile(
      "Record",
      format.count(times.length, "day"),
      `${format.day(times[0])} to ${format.day(times.at(-1))}`,
    ),
    tile("Filled", format.percent(station.filled_share), filled.join(", ") || "every day was read"),
    tile(
      "Daily error",
      format.mm(accuracy?.rmse_mm, 2),
      accuracy ? `RMSE; bias ${bias}` : "no readings to check against",
    ),
    tile(
      "In the 90 % interval",
      format.percent(accuracy?.coverage),
      `of ${format.count(accuracy?.days ?? 0, "reading")}`,
    ),
    tile(
      "Last reading",
      format.mm(station.last_pan_mm),
      station.last_pan_day ? format.day(station.last_pan_day) : "never read",
    ),
  ];
}

function compared(common) {
  const scores = Object.entries(common?.rmse_mm ?? {});
  if (scores.length < 2) return "";
  const each = scores.map(([model, rmse]) => `${format.model(model)} ${format.mm(rmse, 2)}`);
  return `On ${format.count(common.days, "shared day")}: ${each.join(", ")}. All start untrained.`;
}

function rule(text) {
  const parts = text.split(/\b(IF|AND|THEN|WHERE)\b/);
  const marked = parts.map((part, index) => (index % 2 ? h(`b.${part}`, {}, part) : part));
  return h(text.startsWith("IF") ? "li" : "li.aside", {}, marked);
}

async function download(name) {
  const link = h("a", { href: await objectUrl("text/csv", "csv", name), download: `${name}.csv` });
  link.click();
  URL.revokeObjectURL(link.href);
}
