// The address after the #. It holds all that a link, Back or a reload has to bring back.

import { iso, parseDay } from "format.js";

export const address = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export function href(parts) {
  return `#${new URLSearchParams(Object.entries(parts).filter(([, value]) => value != null))}`;
}

export const NETWORK = href({ view: "network" });
export const QUEUE = href({ view: "review" });

// Change parts of the address. One step of many, such as a key press, replaces the last.
export function go(changes, { replace = false } = {}) {
  const next = href({ ...address(), card: null, ...changes });
  if (next === location.hash) return;
  if (replace) history.replaceState(history.state, "", next);
  else history.pushState(null, "", next);
  dispatchEvent(new Event("hashchange"));
}

// A span of days is written FIRST..LAST, and a single day as its date.
export function spanText(first, last = first) {
  return iso(first) === iso(last) ? iso(first) : `${iso(first)}..${iso(last)}`;
}

// [first, last], or null if the text is no span.
export function parseSpan(text = "") {
  const [first, last = first, ...more] = text.split("..").map(parseDay);
  return first <= last && !more.length ? [first, last] : null;
}
