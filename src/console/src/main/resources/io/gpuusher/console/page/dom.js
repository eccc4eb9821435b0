// Builds and updates elements. A string becomes a text node and is never parsed, so nothing that a
// pod or a node says can become markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== null && value !== undefined && value !== false) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) element.append(child);
  }
  return element;
}

export const h = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Makes `parent`'s children equal `next`'s in place, which keeps focus, scrolling and selection. */
export function patch(parent, next) {
  const have = [...parent.childNodes];
  const want = [...next.childNodes];
  want.forEach((wanted, at) => {
    const current = have[at];
    if (!current) parent.append(wanted);
    else if (current.isEqualNode(wanted)) return;
    else if (current.nodeName !== wanted.nodeName || !current.attributes) current.replaceWith(wanted);
    else patchElement(current, wanted);
  });
  have.slice(want.length).forEach((extra) => extra.remove());
}

function patchElement(current, wanted) {
  for (const name of current.getAttributeNames()) {
    // The user changes these attributes, by opening a <details> or resizing a <textarea>, so they are kept.
    if (name !== "open" && name !== "style" && !wanted.hasAttribute(name)) current.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (current.getAttribute(name) !== value) current.setAttribute(name, value);
  }
  if (current.localName === "input" && current !== document.activeElement) current.value = wanted.value;
  patch(current, wanted);
}

/** The address of a view. Empty parameters are left out. */
export function address(path, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  return `#/${path.map(encodeURIComponent).join("/")}${query.size ? `?${query}` : ""}`;
}

export const nodeLink = (name) => h("a", { href: address(["node", name]) }, name);
export const podLink = (key) => h("a", { href: address(["pod", ...key.split("/")]) }, key);

/** Builds a table. On a phone each row becomes a stack of cells, which their `data-label` then names. */
export const table = (headings, rows) =>
  h("div", { class: "scroll" },
    h("table", {},
      h("thead", {}, h("tr", {}, headings.map((heading) => h("th", { scope: "col" }, heading)))),
      h("tbody", {}, rows.map((cells) => h("tr", {}, cells.map((cell, at) => h("td", { "data-label": headings[at] }, h("div", {}, cell))))))));

const SIGNS = { good: "✓", note: "i", warning: "▲", error: "✕" };

/** Builds a label that shows its severity by a sign as well as by colour, for colour-blind users. */
export const badge = (tone, text) =>
  h("span", { class: `badge ${tone}` }, h("b", { "aria-hidden": "true" }, SIGNS[tone]), text);

export const empty = (text) => h("p", { class: "empty" }, text);

/** Builds the search box. Typing in it sets the parameter `q` in the URL. */
export const filterBox = (label, value) =>
  h("input", { type: "search", id: "filter", "aria-label": label, placeholder: `${label}  ( / )`, value: value ?? "" });
