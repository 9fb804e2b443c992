// Pieces that both views use.

import { h } from "dom.js";
import * as format from "format.js";

export const STATES = {
  drifting: {
    label: "Drifting",
    hint: "reading high or low",
    icon: "M12 3 2 20h20zM12 10v4M12 17v.1",
  },
  silent: { label: "Silent", hint: "no recent reading", icon: "M12 3a9 9 0 1 0 .1 0zM6 6l12 12" },
  suspect: { label: "Suspect", hint: "doubtful readings", icon: "M5 21V4h14l-3 4.5 3 4.5H5" },
  uncalibrated: { label: "Uncalibrated", hint: "still learning", icon: "M6 3h12L6 21h12z" },
  fine: { label: "Fine", hint: "nothing to do", icon: "m4 13 5 5L20 7" },
};

export function icon(state) {
  return h(
    "svg.icon",
    { viewBox: "0 0 24 24", "aria-hidden": true },
    h("path", { d: STATES[state].icon }),
  );
}

export function badge(state) {
  return h("span.badge.tinted", { "data-state": state }, icon(state), STATES[state].label);
}

// A station's address. With a date, its daily chart opens around that day.
export function href(station, date) {
  return `#${new URLSearchParams(date ? { station, date } : { station })}`;
}

export function alarmList(alarms, subject) {
  if (!alarms.length) return h("p.hint", {}, "No alarms so far.");
  const item = (alarm) =>
    h(
      "li",
      {},
      h(
        "small",
        {},
        format.day(alarm.raised),
        " · ",
        alarm.ended ? "ended" : h("b", {}, "ongoing"),
      ),
      h("a", { href: href(alarm.station, alarm.since) }, subject ?? alarm.station),
      ` ${alarm.words}.`,
    );
  return h("ul.alarms", {}, alarms.map(item));
}
