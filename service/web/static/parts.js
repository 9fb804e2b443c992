// Pieces that several views use.

import { fill, h } from "dom.js";
import * as format from "format.js";
import { onPaper } from "paper.js";

const MORE_ROWS = 200;

export const STATES = {
  drifting: {
    label: "Drifting",
    hint: "reading high or low",
    icon: "M12 3 2 20h20zM12 10v4M12 17v.1",
    symbol: "triangle-up",
  },
  silent: {
    label: "Silent",
    hint: "no recent reading",
    icon: "M12 3a9 9 0 1 0 .1 0zM6 6l12 12",
    symbol: "x",
  },
  suspect: {
    label: "Suspect",
    hint: "doubtful readings",
    icon: "M5 21V4h14l-3 4.5 3 4.5H5",
    symbol: "diamond",
  },
  uncalibrated: {
    label: "Uncalibrated",
    hint: "still learning",
    icon: "M6 3h12L6 21h12z",
    symbol: "hourglass",
  },
  fine: { label: "Fine", hint: "nothing to do", icon: "m4 13 5 5L20 7", symbol: "circle" },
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

export const searchBox = (label, oninput) =>
  h("input", { type: "search", placeholder: label, "aria-label": label, oninput });

// The first rows of a long list, with a count of the rest and a button for more.
export class LongList {
  element = h("div");

  // `render` makes the element that holds some rows, each with a `data-key`.
  constructor(render, { first, printed }) {
    Object.assign(this, { render, limit: first, printed });
  }

  show(rows, whenEmpty) {
    const limit = onPaper() ? Math.max(this.limit, this.printed) : this.limit;
    const more = Math.min(rows.length - limit, MORE_ROWS);
    const onclick = () => {
      this.limit += MORE_ROWS;
      this.show(rows, whenEmpty);
      this.element.querySelectorAll("[data-key]")[limit].querySelector("a").focus();
    };
    fill(
      this.element,
      rows.length ? this.render(rows.slice(0, limit)) : h("p.hint", {}, whenEmpty),
      more > 0 &&
        h(
          "div.more",
          {},
          h("span.hint", {}, `The first ${format.whole(limit)} of ${format.whole(rows.length)}`),
          h("button", { onclick }, `Show ${more} more`),
        ),
    );
  }
}

// What is to be said of a last reading that is not a day's evaporation.
export function readingNote({ days, verdict }) {
  return [days > 1 && `over ${days} days`, verdict].filter(Boolean).join(", ");
}
