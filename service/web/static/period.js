// The stretch of dates that a group of charts shows. It lives here, not in the charts, so that a
// zoom outlasts new data and applies to the whole group.

import { fill, h } from "dom.js";
import { DAY } from "format.js";

export class Period {
  // `presets` maps a button's label to its length in days. `onChange` redraws the charts.
  constructor(presets, days, centre, onChange) {
    Object.assign(this, { presets, onChange, length: days * DAY });
    this.end = Date.parse(centre) + this.length / 2 || Infinity; // Infinity follows the newest day
    this.controls = h("div.periods");
  }

  // The dates to show of a record that runs from `first` to `last`.
  range(first, last) {
    const end = Math.min(last, Math.max(this.end, first + this.length));
    this.shown = { first, last, start: Math.max(first, end - this.length), end };
    this.#drawControls();
    return [this.shown.start, end];
  }

  // Follow a drag on this chart. A double click shows everything.
  listen(chart) {
    chart.removeAllListeners("plotly_relayout");
    chart.on("plotly_relayout", (change) => {
      if (change["xaxis.autorange"]) this.#set(Infinity, Infinity);
      else if ("xaxis.range[0]" in change || "xaxis.range[1]" in change) {
        const [start, end] = chart.layout.xaxis.range.map((at) => Date.parse(at.slice(0, 10)));
        this.#set(Math.max(end - start, 7 * DAY), end);
      }
    });
  }

  #set(length, end) {
    Object.assign(this, { length, end });
    this.onChange();
  }

  #step(direction) {
    const end = this.shown.end + direction * this.length;
    this.#set(this.length, end < this.shown.last ? end : Infinity);
  }

  #drawControls() {
    const arrow = (sign, label, direction) =>
      h("button", { "aria-label": label, onclick: () => this.#step(direction) }, sign);
    const preset = ([label, days]) =>
      h(
        "button",
        {
          "aria-pressed": this.length === days * DAY,
          onclick: () => this.#set(days * DAY, this.end),
        },
        label,
      );
    fill(
      this.controls,
      arrow("‹", "Earlier", -1),
      Object.entries(this.presets).map(preset),
      arrow("›", "Later", 1),
    );
  }
}
