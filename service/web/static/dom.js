// Building elements. Strings only ever become text nodes, so a station's name cannot be markup.

const SVG_TAGS = new Set(["svg", "path"]);

// h("a.link", { href }, "text"). Children may be nested lists. Null and false are left out.
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value != null) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child != null && child !== false) element.append(child);
  }
  return element;
}

// Give `parent` these children, touching only what differs, so focus, selection and scroll survive.
// A child with a `data-key` stays the same element wherever it moves among its siblings.
export function fill(parent, ...children) {
  const focused = document.activeElement;
  reconcile(parent, [...h("div", {}, children).childNodes]);
  if (focused !== document.activeElement) focused.focus({ preventScroll: true });
}

function reconcile(parent, fresh) {
  const kind = (node) => `${node.nodeName} ${node.dataset?.key}`;
  const spare = Map.groupBy([...parent.childNodes].reverse(), kind);
  const wanted = fresh.map((node) => {
    const old = spare.get(kind(node))?.pop();
    return old ? copy(node, old) : node;
  });
  for (const node of [...spare.values()].flat()) node.remove();
  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function copy(from, to) {
  if (from.nodeType === Node.TEXT_NODE) {
    if (to.data !== from.data) to.data = from.data;
    return to;
  }
  for (const name of to.getAttributeNames()) if (!from.hasAttribute(name)) to.removeAttribute(name);
  for (const { name, value } of from.attributes) {
    if (to.getAttribute(name) !== value) to.setAttribute(name, value);
  }
  to.onclick = from.onclick;
  reconcile(to, [...from.childNodes]);
  return to;
}

// A link with `card=NAME` in its address scrolls to the card of that name.
export function card({ name, title, hint, controls }, ...content) {
  const heading = h("div", {}, h("h2", {}, title), hint && h("p.hint", {}, hint));
  const header = h("header.bar", {}, heading, h("div.controls", {}, controls));
  return h("section.card", { "data-card": name }, header, content);
}

export function blank(title, ...text) {
  return h("section.card.blank", {}, h("h1", {}, title), h("p", {}, text));
}

// A table of `columns`, each [heading, row => content, classes]. The first names the row.
export function table(columns, rows, attributesOf = () => ({})) {
  const heading = ([label, , classes = ""]) => h(`th${classes}`, { scope: "col" }, label);
  const cell = (row, [, content, classes = ""], index) =>
    index ? h(`td${classes}`, {}, content(row)) : h(`th${classes}`, { scope: "row" }, content(row));
  const line = (row) =>
    h(
      "tr",
      attributesOf(row),
      columns.map((column, index) => cell(row, column, index)),
    );
  return h(
    "table.plain",
    {},
    h("thead", {}, h("tr", {}, columns.map(heading))),
    h("tbody", {}, rows.map(line)),
  );
}

// Terms and their descriptions. A term without a description is left out.
export function facts(terms) {
  const told = Object.entries(terms).filter(([, text]) => text && text.length !== 0);
  return h(
    "dl.facts",
    {},
    told.map(([term, text]) => h("div", {}, h("dt", {}, term), h("dd", {}, text))),
  );
}

// Buttons of which one is pressed. `labels` maps each value to its label.
export function choices(labels, chosen, choose) {
  return Object.entries(labels).map(([value, label]) =>
    h("button", { "aria-pressed": value === chosen, onclick: () => choose(value) }, label),
  );
}
