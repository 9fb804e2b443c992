// A chart that keeps itself drawn: when Plotly arrives, at a new width, in a new theme, on paper.

import { fill, h } from "dom.js";
import { key } from "key.js";
import { attempt, notify } from "notices.js";
import { onPaper, PAPER_PX } from "paper.js";
import { captioned, CONFIG, styled } from "plot.js";
import { plotlyAddress } from "source.js";

const RETRY_MS = 3000;
const SAVED_PX = 1000;

const drawn = new Set();
const stale = new Set();

export class Chart {
  #figure; // a function from a width to { traces, layout }
  #inputs = [];
  #widthPx;
  #prepared;
  key = h("ul.key.hint");

  // `subject` is what a saved picture is of: a station's name, or "Network".
  constructor(subject, label, heightPx) {
    Object.assign(this, { subject, label });
    this.element = h("div.chart", { role: "img", "aria-label": label });
    this.element.style.height = `${heightPx}px`;
    new ResizeObserver(() => {
      if (drawn.has(this) && this.#room() !== this.#widthPx) this.refresh();
    }).observe(this.element);
  }

  // Draw `figure(widthPx)` soon, unless the `inputs` that it depends on are those of last time.
  show(inputs, figure) {
    const same = inputs.every((input, index) => input === this.#inputs[index]);
    if (same && drawn.has(this)) return;
    [this.#inputs, this.#figure] = [inputs, figure];
    this.refresh();
  }

  // Take up the chart's room at once, so that the page does not move when Plotly gets to it.
  refresh() {
    this.#widthPx = this.#room();
    const figure = this.#figure(this.#widthPx);
    this.#prepared = this.#styled(figure, this.#widthPx);
    this.element.style.height = `${this.#prepared.layout.height}px`;
    fill(this.key, key(figure));
    schedule(this);
  }

  draw() {
    if (!this.#widthPx) return; // its card is hidden
    Plotly.react(this.element, this.#prepared.data, this.#prepared.layout, CONFIG);
    this.onDrawn?.();
  }

  saveButtons() {
    const button = (format) =>
      h(
        "button.quiet",
        {
          "aria-label": `Save as ${format.toUpperCase()}: ${this.label}`,
          onclick: () => attempt("Saving the chart", () => this.#save(format)),
        },
        format.toUpperCase(),
      );
    return h("span.group", {}, button("png"), button("svg"));
  }

  #room() {
    return onPaper() ? PAPER_PX : this.element.clientWidth;
  }

  #styled({ traces, layout }, width) {
    return styled(traces, { width, height: parseFloat(this.element.style.height), ...layout });
  }

  // A picture goes into a document, so it is captioned, and light whatever the theme.
  #save(format) {
    if (!window.Plotly) throw new Error("the chart library has not loaded.");
    const caption = `${this.subject}: ${this.label}`;
    document.documentElement.classList.add("light");
    const figure = captioned(this.#styled(this.#figure(SAVED_PX), SAVED_PX), caption);
    document.documentElement.classList.remove("light");
    const { width, height } = figure.layout;
    const filename = caption.replace(/[^\p{L}\p{N}]+/gu, "-");
    const scale = format === "png" ? 2 : 1;
    return Plotly.downloadImage(figure, { format, width, height, scale, filename });
  }
}

// One chart at a time, so that the page answers clicks and keys in between.
function schedule(chart) {
  drawn.add(chart);
  stale.add(chart);
  requestAnimationFrame(() => setTimeout(drawNext));
}

function drawNext() {
  const [chart] = stale;
  if (!chart || !window.Plotly) return;
  stale.delete(chart);
  chart.draw();
}

// Draw everything again before returning, for a new theme or medium.
export function redrawCharts() {
  for (const chart of drawn) chart.refresh();
  if (!window.Plotly) return;
  for (const chart of stale) chart.draw();
  stale.clear();
}

// Plotly keeps a chart in memory until it is purged.
export function releaseCharts() {
  for (const chart of drawn) {
    if (chart.element.isConnected) continue;
    window.Plotly?.purge(chart.element);
    drawn.delete(chart);
    stale.delete(chart);
  }
}

// Plotly is large, so nothing but the charts waits for it.
async function loadPlotly() {
  const script = h("script");
  try {
    script.src = await plotlyAddress();
    await new Promise((onload, onerror) =>
      document.head.append(Object.assign(script, { onload, onerror })),
    );
    if (!window.Plotly) throw new Error("what arrived is not Plotly");
    notify("plotly");
    for (const chart of stale) schedule(chart);
  } catch {
    script.remove();
    const text = "The charts could not be loaded. The figures and tables are right; trying again.";
    notify("plotly", { kind: "problem", text });
    setTimeout(loadPlotly, RETRY_MS);
  }
}

// After the first view's text has been painted, since reading Plotly holds the page for a moment.
export const startCharts = () => requestAnimationFrame(() => setTimeout(loadPlotly));
