// Reviewing: the form for an edit, its effect on the totals, and undoing it.

import { fill, h } from "dom.js";
import { changes } from "effect.js";
import * as format from "format.js";
import { copyButton } from "saving.js";
import { load, send } from "source.js";

const ACTIONS = {
  accept: ["Accept", "The values are right. Dismiss any doubt about them."],
  reject: ["Reject", "The values are wrong. Fill these days as if they were missing."],
  adjust: ["Adjust", "The instrument read high or low. Correct its readings."],
  set: ["Set", "The right value is known."],
};
const VALUES = {
  adjust: "Times the truth: 1.2 is 20 % high. For the pan, leave it empty to have it fitted.",
  set: "The value for each day",
};
const HINTS = {
  write: "",
  locked: "To review, open the address with the token that the command printed.",
  none: "This page is read-only.",
  copy: "Reviewing an item here gives the row for your edits table.",
};
const FIELDS = (
  "pan_mm pan_days tmax_c tmin_c tmean_c rh_pct rh_max_pct rh_min_pct wind_ms sunshine_h " +
  "solar_mj_m2 rain_mm"
).split(" ");
const COLUMNS = ["station", "from", "to", "action", "field", "value", "by", "reason"];
const REVIEWER = "panfill reviewer";
const WAIT_MS = 500;
const PATIENT_WAITS = 20;

let access = "none";
export const setAccess = (granted) => (access = granted);
export const accessHint = () => h("span.on-screen", {}, HINTS[access]);

// `subject` has a station, a first and a last day, and perhaps a field and words.
export function reviewButton(label, subject) {
  const possible = access === "write" || access === "copy";
  return possible && h("button", { onclick: () => openDialog(editForm, subject) }, label);
}

export function undoButton(edit) {
  return access === "write" && h("button", { onclick: () => openDialog(undoForm, edit) }, "Undo");
}

function openDialog(form, subject) {
  const dialog = h("dialog", { "aria-label": "Review" });
  dialog.onclose = () => {
    dialog.remove();
    // The button that opened it is gone if its item is.
    if (document.activeElement === document.body) {
      document.querySelector("main").focus({ preventScroll: true });
    }
  };
  document.body.append(dialog);
  dialog.append(form(dialog, subject));
  dialog.showModal();
}

const labelled = (text, input) => h("label", {}, h("span", {}, text), input);
const closeButton = (dialog, label) =>
  h("button", { type: "button", onclick: () => dialog.close() }, label);

function signature() {
  const required = { required: "", pattern: ".*\\S.*" };
  const value = access === "write" ? localStorage.getItem(REVIEWER) : null;
  return [
    labelled("Your name", h("input", { name: "by", value, ...required })),
    labelled("Reason", h("input", { name: "reason", ...required })),
  ];
}

function editForm(dialog, { station, first, last, field = "pan_mm", words }) {
  const date = (name, value) => h("input", { type: "date", name, value, required: "" });
  const option = (name) => h("option", { selected: name === field ? "" : null }, name);
  const radio = ([value, [label, meaning]]) =>
    h(
      "label.choice",
      {},
      h("input", { type: "radio", name: "action", value, required: "" }),
      h("b", {}, label),
      h("span.hint", {}, meaning),
    );
  const fields = h("select", { name: "field" }, [...new Set([...FIELDS, field])].map(option));
  const value = labelled("", h("input", { type: "number", name: "value", step: "any" }));
  const row = h("output.row");
  const edit = () => {
    const { value, ...typed } = Object.fromEntries(new FormData(form));
    return { station, ...typed, value: value ? Number(value) : null };
  };
  const form = h(
    "form",
    { oninput: update },
    h("h2", {}, `Review ${station}`),
    words && h("p", {}, words),
    h(
      "div.fields",
      {},
      labelled("From", date("from", first)),
      labelled("To", date("to", last)),
      labelled("Field", fields),
    ),
    h("fieldset", { "aria-label": "Action" }, Object.entries(ACTIONS).map(radio)),
    value,
    signature(),
  );

  function update() {
    const { action, from } = edit();
    const input = form.elements.value;
    value.hidden = input.disabled = !(action in VALUES);
    value.firstChild.textContent = VALUES[action] ?? "";
    input.required = action === "set" || fields.value !== "pan_mm"; // only the pan's is fitted
    input.min = action === "adjust" ? 0.01 : "";
    form.elements.to.min = from;
    row.textContent = csvRow(edit());
  }

  if (access === "copy") {
    const text = () => (form.reportValidity() ? `${csvRow(edit())}\n` : null);
    form.onsubmit = (event) => event.preventDefault();
    form.append(
      h(
        "p.hint",
        {},
        `Add this row to a file that starts ${COLUMNS}, and fill again with --edits.`,
      ),
      row,
      h(
        "div.buttons",
        {},
        closeButton(dialog, "Close"),
        copyButton("button.primary", "Copy the row", text),
      ),
    );
  } else submitting(dialog, form, "Save", () => ["edit", edit()]);
  update();
  return form;
}

function undoForm(dialog, edit) {
  const { station, action, field, from, to } = edit;
  const form = h(
    "form",
    {},
    h("h2", {}, `Undo an edit of ${station}`),
    h(
      "p",
      {},
      `${ACTIONS[action][0]} ${field}, ${format.days(from, to)}. The record keeps the edit, and that it was undone.`,
    ),
    signature(),
  );
  submitting(dialog, form, "Undo", () => ["undo", edit]);
  return form;
}

// Give a form its buttons. `request` returns the action and the edit that it is about.
function submitting(dialog, form, label, request) {
  const trouble = h("p.trouble", { role: "alert" });
  const submit = h("button.primary", {}, label);
  form.append(trouble, h("div.buttons", {}, closeButton(dialog, "Cancel"), submit));
  form.onsubmit = async (event) => {
    event.preventDefault();
    submit.disabled = true;
    const { by, reason } = Object.fromEntries(new FormData(form));
    await save(dialog, ...request(), by, reason).catch((error) => {
      fill(trouble, `Not saved: ${error.message}`);
    });
    submit.disabled = false;
  };
}

async function save(dialog, action, edit, by, reason) {
  const before = await load("station", edit.station);
  const expected = await (await send(action, { edit, by, reason })).json();
  localStorage.setItem(REVIEWER, by);

  const effect = h("div", { role: "status" }, h("p.notice.tinted.busy", {}, "Filling again…"));
  const buttons = h("div.buttons", {}, closeButton(dialog, "Close"));
  const heading = h("h2", {}, action === "undo" ? "Undone" : "Saved");
  dialog.replaceChildren(h("div.result", {}, heading, effect, buttons));
  buttons.lastChild.focus();
  for (let waits = 1; dialog.open; waits++) {
    const after = await load("station", edit.station).catch(() => null);
    if (after?.n_edits >= expected.n_edits) {
      fill(effect, changes(before.sums, after.sums));
      break;
    }
    if (waits === PATIENT_WAITS) {
      effect.append(
        h("p.hint", {}, "The edit is stored, and applies once the service gets to it."),
      );
    }
    await new Promise((resume) => setTimeout(resume, WAIT_MS));
  }
  if (action === "undo") return;
  const onclick = ({ target }) => {
    target.disabled = true;
    save(dialog, "undo", edit, by, "Undone at once").catch((error) => {
      effect.append(h("p.trouble", {}, `Not undone: ${error.message}`));
      target.disabled = false;
    });
  };
  buttons.prepend(h("button", { onclick }, "Undo"));
}

// As panfill writes a cell: a leading apostrophe keeps a spreadsheet from running text.
function csvRow(edit) {
  const cell = (column) => {
    const text = String(edit[column] ?? "");
    const safe = column !== "value" && /^\s*[=+\-@]/.test(text) ? `'${text}` : text;
    return /[",;\t\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
  };
  return COLUMNS.map(cell).join(",");
}
