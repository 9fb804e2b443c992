// A station's days: finding them by date, and the words for their sources and flags.

import { DAY } from "format.js";

// In the order of the `source` codes.
export const SOURCES = [
  { name: "observed", symbol: "circle", meaning: "The day's own reading" },
  { name: "split", symbol: "diamond", meaning: "Its share of a reading that covers several days" },
  { name: "estimated", symbol: "square", meaning: "Estimated from the day's weather" },
  { name: "seasonal", symbol: "triangle-up", meaning: "Estimated without weather for the day" },
  { name: "extrapolated", symbol: "cross", meaning: "Estimated a year or more from any reading" },
  { name: "neighbours", symbol: "triangle-down", meaning: "Estimated from other stations" },
  { name: "edited", symbol: "star", meaning: "Set or adjusted by an edit" },
];

const FLAGS = {
  drift_up: "An alarm stands: the pan has started to read high.",
  drift_down: "An alarm stands: the pan has started to read low.",
  shifted: "The day is in a spell of high or low readings.",
  suspect: "The reading was not believed, so the day was filled.",
  stuck: "The same reading had repeated for weeks.",
  inferred_total: "A reading was taken to cover several days, though the record does not say so.",
  corrected: "A later reading replaced the first.",
  uncalibrated: "The live model had learned from too few readings.",
  bad_weather: "A weather value was impossible or came from a failed sensor, and was left out.",
  unconfirmed: "The date is far from the rest of the record, and may be mistyped.",
  serviced: "The pan was serviced.",
  unusual: "The reading was kept, but is far from what the weather suggests.",
  edited: "An edit applies to this day.",
  ambiguous: "The record does not tell whether readings are totals or single days.",
  silent: "Nothing has arrived for this day yet.",
  carried: "The fill was carried over from an earlier version of panfill.",
};

// The columns of the `daily` part of a station view, with the time of each row.
export class Days {
  constructor({ steps, ...columns }, flagBits) {
    let day = 0;
    Object.assign(this, columns, { flagBits, times: steps.map((step) => (day += step) * DAY) });
    this.record = [this.times[0], this.times.at(-1)];
  }

  // The rows from one day to another, inclusive. A break in the record has none.
  between(first, last = first) {
    const [start, stop] = [this.#before(first), this.#before(last + DAY)];
    return Array.from({ length: stop - start }, (_, offset) => start + offset);
  }

  // The day with a row that lies `count` rows on from `day`, or else the record's end.
  step(day, count) {
    return this.times[Math.max(0, Math.min(this.times.length - 1, this.#before(day) + count))];
  }

  has(row, flag) {
    return (this.flags[row] & this.flagBits[flag]) !== 0;
  }

  flagsInWords(row) {
    return Object.entries(FLAGS).filter(([flag]) => this.has(row, flag));
  }

  reading(row) {
    return this.source[row] === 0 ? this.pan_mm[row] : this.other_reading_mm[row];
  }

  #before(time) {
    let [low, high] = [0, this.times.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.times[middle] < time) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
