// Clicks, taps and drags on a chart of dates. Plotly's own take a single tap for a double click,
// so it never hears of a press inside the axes.

import { h } from "dom.js";
import { DAY } from "format.js";
import { MARGIN } from "plot.js";

const DRAG_PX = 8; // a press that moves less is a click
let presses = 0;

export const isPressed = () => presses > 0;

// The chart's element in a frame that hears gestures, and that can mark a span of days.
export class DateFrame {
  #mark = h("div.mark", { hidden: "" });
  #marked = null;
  #range;
  #leftPx = MARGIN.l;

  // Calls `onPick(day, event)`, `onDrag(first, last)` and, for a double click, `onReset()`.
  constructor(chart, { onPick, onDrag, onReset }, attributes = {}) {
    const frame = h("div.frame", attributes, this.#mark, chart.element);
    this.element = h("div", {}, chart.key, frame);
    const inside = (event) => event.target.matches(".nsewdrag");
    const withhold = (event) => inside(event) && event.stopPropagation();
    this.element.addEventListener("touchstart", withhold, { capture: true, passive: true });
    this.element.addEventListener("mousedown", withhold, true);
    this.element.ondblclick = (event) => inside(event) && onReset?.();
    this.element.onpointerdown = (down) => {
      if (inside(down) && down.isPrimary && down.button === 0) this.#follow(down, onPick, onDrag);
    };
  }

  // The days that the chart shows, and where its axis starts.
  setRange(range, leftPx = MARGIN.l) {
    [this.#range, this.#leftPx] = [range, leftPx];
    this.mark(this.#marked);
  }

  mark(span) {
    this.#marked = span;
    this.#drawMark(span);
  }

  #drawMark(span) {
    const [start, end] = this.#range;
    this.#mark.hidden = !span || span[0] > end || span[1] < start;
    if (this.#mark.hidden) return;
    const share = (time) => Math.max(0, Math.min(1, (time - start) / (end + DAY - start)));
    const [from, to] = [share(span[0]), share(span[1] + DAY)];
    const axis = `(100% - ${this.#leftPx + MARGIN.r}px)`;
    this.#mark.style.left = `calc(${this.#leftPx}px + ${axis} * ${(from + to) / 2})`;
    this.#mark.style.width = `calc(${axis} * ${to - from})`;
  }

  #dayAt({ clientX }) {
    const [start, end] = this.#range;
    const { left, width } = this.element.getBoundingClientRect();
    const share = (clientX - left - this.#leftPx) / (width - this.#leftPx - MARGIN.r);
    const day = start + DAY * Math.floor((share * (end + DAY - start)) / DAY);
    return Math.max(start, Math.min(end, day));
  }

  #follow(down, onPick, onDrag) {
    const press = new AbortController();
    const on = (type, listener) => addEventListener(type, listener, { signal: press.signal });
    const dragged = (event) => Math.abs(event.clientX - down.clientX) >= DRAG_PX;
    const span = (event) => [this.#dayAt(down), this.#dayAt(event)].sort((a, b) => a - b);
    const release = () => {
      presses -= 1;
      press.abort();
      this.#drawMark(this.#marked);
    };
    presses += 1;
    on("pointermove", (event) => dragged(event) && this.#drawMark(span(event)));
    on("pointercancel", release); // the finger is scrolling the page
    on("pointerup", (event) => {
      release();
      if (dragged(event)) onDrag(...span(event));
      else onPick?.(this.#dayAt(down), down);
    });
  }
}
