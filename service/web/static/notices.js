// The lines that stay at the top of the window: the server's, and the page's own troubles.

import { fill, h } from "dom.js";

const bySubject = new Map();

// Replace what is said on a subject. Each notice has a `kind` and a `text`.
export function notify(subject, ...notices) {
  bySubject.set(subject, notices);
  const line = ({ kind, text, dismiss }) =>
    h(
      `p.notice.tinted.${kind}`,
      {},
      h("span", {}, text),
      dismiss && h("button", { onclick: dismiss }, "Dismiss"),
    );
  fill(document.getElementById("notices"), [...bySubject.values()].flat().map(line));
}

// Run what a button does, and say so if it fails. `what` starts the sentence: "The download".
export async function attempt(what, action) {
  const dismiss = () => notify("attempt");
  try {
    await action();
    dismiss();
  } catch (error) {
    notify("attempt", { kind: "problem", text: `${what} failed: ${error.message}`, dismiss });
  }
}
