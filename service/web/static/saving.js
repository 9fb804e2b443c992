// Buttons that take something off the page, as a file or on the clipboard.

import { h } from "dom.js";
import { attempt } from "notices.js";
import { csv } from "source.js";

const CONFIRM_MS = 2000;

export function downloadButton(selector, label, table, station) {
  async function download() {
    const href = URL.createObjectURL(await csv(table, station));
    h("a", { href, download: `${station}${table === "days" ? "" : `-${table}`}.csv` }).click();
    URL.revokeObjectURL(href);
  }
  return h(selector, { onclick: () => attempt("The download", download) }, label);
}

// `text` is called at the click, and may return null to copy nothing.
export function copyButton(selector, label, text) {
  async function copy() {
    const copied = text();
    if (copied === null) return;
    // navigator.clipboard is missing on a page that another machine serves without TLS.
    document.oncopy = (event) => {
      event.clipboardData.setData("text/plain", copied);
      event.preventDefault();
    };
    const done = document.execCommand("copy");
    document.oncopy = null;
    if (!done) throw new Error("the browser refused. Select the text and copy it yourself.");
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = label), CONFIRM_MS);
  }
  const button = h(selector, { type: "button", onclick: () => attempt("Copying", copy) }, label);
  return button;
}
