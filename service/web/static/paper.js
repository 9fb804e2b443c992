// Printing. A browser lays out the pages as soon as it has announced them, and a chart cannot
// follow a style sheet, so whatever differs on paper is redrawn there and then.

export const PAPER_PX = 670; // fits between the margins of A4 and of US Letter

const root = document.documentElement.classList;
const listeners = [];

export const onPaper = () => root.contains("paper");
export const whenMediumChanges = (listener) => listeners.push(listener);

function change(paper) {
  if (paper === onPaper()) return;
  root.toggle("paper", paper);
  for (const listener of listeners) listener();
}

addEventListener("beforeprint", () => change(true));
addEventListener("afterprint", () => change(matchMedia("print").matches));
matchMedia("print").addEventListener("change", ({ matches }) => change(matches));
