// The stretch of dates that a group of charts shows. It is a part of the address, so a zoom
// outlasts new data, Back and a reload.

import { go, parseSpan, spanText } from "address.js";
import { fill, h } from "dom.js";
import { DAY } from "format.js";

const FEWEST_DAYS = 7;

export class Period {
  controls = h("span.group");

  // `part` is its name in the address. `presets` maps a button's label to its length in days.
  constructor(part, presets) {
    Object.assign(this, { part, presets });
  }

  // Take the period from the address, or else show `days` around `centre` or up to the newest.
  set(address, record, days, centre) {
    this.record = record;
    const text = address[this.part];
    const asked = parseSpan(text);
    const length = asked ? (asked[1] - asked[0]) / DAY + 1 : days;
    const middle = asked ? (asked[0] + asked[1]) / 2 : centre;
    this.range = this.#around(middle, text === "all" ? Infinity : length);
    this.#drawControls();
    return this.range;
  }

  // The change of address that shows these days.
  showing(first, last) {
    const all = first <= this.record[0] && last >= this.record[1];
    return { [this.part]: all ? "all" : spanText(first, last) };
  }

  // The change of address that keeps the period as it is, unless `day` lies outside it.
  including(day) {
    const [start, end] = this.range;
    const outside = day < start || day > end;
    return this.showing(...(outside ? this.#around(day, this.#days()) : this.range));
  }

  zoom = (first, last) => go(this.showing(first, last));
  reset = () => go({ [this.part]: "all" });

  #days() {
    return (this.range[1] - this.range[0]) / DAY + 1;
  }

  #around(centre = this.record[1], days) {
    const [first, last] = this.record;
    const length = Math.min(last - first, DAY * (Math.max(days, FEWEST_DAYS) - 1));
    const start = DAY * Math.floor((centre - length / 2) / DAY);
    const held = Math.max(first, Math.min(last - length, start));
    return [held, held + length];
  }

  #drawControls() {
    const [[start, end], [first, last], days] = [this.range, this.record, this.#days()];
    const centre = end === last ? last : (start + end) / 2;
    const all = start === first && end === last;
    const arrow = (sign, label, direction, possible) => {
      const next = this.#around((start + end) / 2 + direction * days * DAY, days);
      const onclick = () => possible && this.zoom(...next);
      return h("button", { "aria-label": label, "aria-disabled": !possible, onclick }, sign);
    };
    const preset = ([label, length]) => {
      const onclick = () => this.zoom(...this.#around(centre, length));
      const pressed = all ? length === Infinity : length === days;
      return h("button", { "aria-pressed": pressed, onclick }, label);
    };
    fill(
      this.controls,
      arrow("‹", "Earlier", -1, start > first),
      Object.entries(this.presets).map(preset),
      arrow("›", "Later", 1, end < last),
    );
  }
}
