// Building elements. Strings only ever become text nodes, so a station's name cannot be markup.

const SVG_TAGS = new Set(["svg", "path"]);

// h("a.link", { href }, "text"). Children may be nested lists; null and false are left out.
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

// Give `parent` these children, touching only what differs, so focus, selection and scroll survive.
export function fill(parent, ...children) {
  const fresh = [...h("div", {}, children).childNodes];
  while (parent.childNodes.length > fresh.length) parent.lastChild.remove();
  fresh.forEach((node, index) => {
    const old = parent.childNodes[index];
    if (!old) parent.append(node);
    else if (old.isEqualNode(node)) return;
    else if (old.tagName && old.tagName === node.tagName) copy(node, old);
    else old.replaceWith(node);
  });
}

function copy(from, to) {
  for (const name of to.getAttributeNames()) if (!from.hasAttribute(name)) to.removeAttribute(name);
  for (const { name, value } of from.attributes) to.setAttribute(name, value);
  to.onclick = from.onclick;
  fill(to, [...from.childNodes]);
}

export function card(title, hint, content, controls) {
  const heading = h("div", {}, h("h2", {}, title), hint && h("p.hint", {}, hint));
  return h("section.card", {}, h("header.bar", {}, heading, controls), content);
}

export function blank(title, ...text) {
  return h("section.card.blank", {}, h("h1", {}, title), h("p", {}, text));
}
