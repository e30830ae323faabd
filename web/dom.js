// Making elements. Children that are strings become text nodes, so nothing from a file is ever read as markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function dress(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value != null) element.setAttribute(name, value === true ? "" : String(value));
  }
  fill(element, ...children);
  return element;
}

/** Replaces the children of an element. @param {Element} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren(...children.filter((child) => child !== false && child != null));
}

/** Gives an element these children. Those that it has already stay in place, and so keep their focus and their scroll. @param {Element} element @param {Element[]} children */
export function arrange(element, children) {
  for (const child of [...element.children]) if (!children.includes(child)) child.remove();
  for (const [index, child] of children.entries()) {
    if (element.children[index] !== child) element.insertBefore(child, element.children[index] ?? null);
  }
}

/**
 * Makes a thing for each key, and keeps it for as long as its key is asked for.
 * @template T
 * @param {(key: string) => T} make
 */
export function keyed(make) {
  /** @type {Map<string, T>} */
  let things = new Map();
  return (/** @type {string[]} */ keys) => {
    things = new Map(keys.map((key) => [key, things.get(key) ?? make(key)]));
    return [...things.values()];
  };
}

/** A screen reader announces every text that is set, so one that has not changed is left alone. @param {Element} element @param {string} text */
export function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return dress(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Where a pointer is in a drawing's own units. @param {SVGSVGElement} drawing @param {MouseEvent} event */
export function pointerIn(drawing, event) {
  return new DOMPoint(event.clientX, event.clientY).matrixTransform(drawing.getScreenCTM()?.inverse());
}

/** @param {string} colour */
export function swatch(colour) {
  const dot = html("span", { class: "swatch" });
  dot.style.background = colour;
  return dot;
}

/** A table whose frame stays, and keeps its scroll, while its content changes. */
export function table() {
  const element = html("div", { class: "table" });
  const row = (/** @type {"th" | "td"} */ tag, /** @type {Child[]} */ cells) =>
    html("tr", {}, ...cells.map((cell) => html(tag, {}, cell)));
  /** @param {{ caption?: string, headings: string[], rows: Child[][] }} content */
  const show = ({ caption, headings, rows }) => {
    const above = caption ? [html("caption", {}, caption)] : [];
    fill(element, html("table", {}, ...above, row("th", headings), ...rows.map((cells) => row("td", cells))));
  };
  return { element, show };
}

/** Shows a dialog until it is closed. @param {string} title @param {Child[]} children */
export function showDialog(title, ...children) {
  const close = html("button", { class: "quiet", "data-key": "Escape", "aria-label": "Close" }, "✕");
  const dialog = html("dialog", { "aria-label": title }, html("header", {}, html("h2", {}, title), close), ...children);
  close.addEventListener("click", () => dialog.close());
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** @param {unknown} what An error or a text. */
export function messageOf(what) {
  return what instanceof Error ? what.message : String(what);
}

/** Tells the user briefly. @param {unknown} what An error or a text. */
export function toast(what) {
  document.querySelector(".toast")?.remove();
  const note = html("p", { class: "toast", role: "alert", popover: "manual" }, messageOf(what));
  document.body.append(note);
  note.showPopover();
  setTimeout(() => note.remove(), 7000);
}

/** @param {number} share */
export function percent(share) {
  return `${Math.round(100 * share)}%`;
}
