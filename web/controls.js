// Buttons, switches, sliders and fields. Each has a key, and says what that key does to it.

import { html, showDialog } from "./dom.js";

/**
 * @template T
 * @typedef {{ element: HTMLElement, show: (value: T) => void }} Control
 */

/** @param {HTMLElement} element @param {string} label @param {string} key @param {(shift: boolean) => void} act */
export function withKey(element, label, key, act) {
  Object.assign(element.dataset, { key, label });
  element.title = key ? `${label} (${keyName(key)})` : label;
  element.addEventListener("shortcut", (event) => act(/** @type {CustomEvent<boolean>} */ (event).detail));
}

/** @param {string} key */
export function keyName(key) {
  return (
    { ArrowLeft: "←", ArrowRight: "→", Escape: "Esc", PageUp: "PgUp", Backspace: "⌫", Delete: "Del", Insert: "Ins" }[
      key
    ] ?? (key.length === 1 ? key.toUpperCase() : key)
  );
}

/**
 * @param {string} label
 * @param {string} key
 * @param {() => unknown} act
 * @param {object} options
 * @param {string} [options.face]
 * @param {string} [options.kind]
 * @param {boolean} [options.repeats] Whether a double click acts twice.
 * @param {string} [options.question] What its key asks first, as a key is easily hit by mistake.
 */
export function button(label, key, act, { face = label, kind = "", repeats = true, question = "" } = {}) {
  const element = html("button", { type: "button", class: kind, "aria-label": label }, face);
  element.addEventListener("click", ({ detail }) => (repeats || detail < 2) && act());
  withKey(element, label, key, () => (question ? confirmFirst(question, label, act) : element.click()));
  return element;
}

/** @param {string} question @param {string} label @param {() => unknown} act */
function confirmFirst(question, label, act) {
  const confirm = () => {
    dialog.close();
    act();
  };
  const yes = button(`Yes, ${label.toLowerCase()}`, "y", confirm, { kind: "primary" });
  const no = button("No", "n", () => dialog.close());
  const dialog = showDialog(question, html("div", { class: "row" }, yes, no));
  no.focus();
}

/** The second click of a double click must not work a button that the first has brought under the pointer. */
export function ignoreStrayClicks() {
  /** @type {Element | null} */
  let first = null;
  const check = (/** @type {MouseEvent} */ event) => {
    const pressed = /** @type {Element} */ (event.target).closest("button");
    if (event.detail === 1) first = pressed;
    else if (event.detail > 1 && pressed && pressed !== first) event.stopPropagation();
  };
  document.addEventListener("click", check, { capture: true });
}

/** @param {string} label @param {string} key @param {(on: boolean) => void} change @returns {Control<boolean>} */
export function toggle(label, key, change, face = label) {
  const input = html("input", { type: "checkbox", role: "switch", "aria-label": label });
  input.addEventListener("change", () => change(input.checked));
  withKey(input, label, key, () => input.click());
  const show = (/** @type {boolean} */ on) => {
    input.checked = on;
  };
  return { element: html("label", { class: "toggle" }, input, face), show };
}

/**
 * A slider over some values. Its key raises it, and with Shift lowers it.
 * @param {string} label
 * @param {string} key
 * @param {number[]} values
 * @param {(value: number) => void} change
 * @param {(value: number) => string} format
 * @returns {Control<number> & { offer: (values: number[]) => void }}
 */
export function slider(label, key, values, change, format = String) {
  const input = html("input", { type: "range", max: values.length - 1, "aria-label": label });
  const output = html("output");
  let offered = values;
  const offer = (/** @type {number[]} */ others) => {
    offered = others;
    input.max = String(others.length - 1);
  };
  const show = (/** @type {number} */ value) => {
    const distances = offered.map((other) => Math.abs(other - value));
    input.valueAsNumber = Math.max(0, distances.indexOf(Math.min(...distances)));
    output.value = input.ariaValueText = format(value);
  };
  const moved = () => {
    const value = offered[input.valueAsNumber];
    show(value);
    change(value);
  };
  input.addEventListener("input", moved);
  withKey(input, label, key, (shift) => {
    input.stepUp(shift ? -1 : 1);
    moved();
  });
  return { element: html("label", { class: "field slider" }, html("span", {}, label), input, output), show, offer };
}

/**
 * One of a few choices, each a value with its name. Its key takes the next.
 * @param {string} label
 * @param {string} key
 * @param {[string, string][]} choices
 * @param {(value: string) => void} change
 * @returns {Control<string>}
 */
export function choice(label, key, choices, change) {
  const name = crypto.randomUUID();
  const inputs = choices.map(([value]) => html("input", { type: "radio", name, value }));
  const segments = inputs.map((input, index) => html("label", {}, input, choices[index][1]));
  const group = html("div", { class: "segments", role: "radiogroup", "aria-label": label }, ...segments);
  group.addEventListener("change", (event) => change(/** @type {HTMLInputElement} */ (event.target).value));
  withKey(group, label, key, (shift) => {
    inputs.at((inputs.findIndex((input) => input.checked) + (shift ? -1 : 1)) % inputs.length)?.click();
  });
  const show = (/** @type {string} */ value) => {
    for (const input of inputs) input.checked = input.value === value;
  };
  return { element: html("div", { class: "field" }, html("span", {}, label), group), show };
}

/**
 * A field to type in, or a colour to pick.
 * @param {string} label
 * @param {string} key
 * @param {(text: string) => void} change
 * @param {import("./dom.js").Attributes} attributes
 * @returns {Control<string> & { input: HTMLInputElement }}
 */
export function field(label, key, change, attributes = {}) {
  const input = html("input", {
    type: "text",
    spellcheck: "false",
    autocomplete: "off",
    "aria-label": label,
    ...attributes,
  });
  input.addEventListener("change", () => change(input.value.trim()));
  withKey(input, label, key, () => (input.type === "color" ? input.click() : input.select()));
  const show = (/** @type {string} */ text) => {
    input.value = text;
  };
  return { element: html("label", { class: "field" }, html("span", {}, label), input), input, show };
}

/** The numbers from `first` to `last`. @param {number} first @param {number} last */
export function steps(first, last, step = 1) {
  return Array.from(
    { length: Math.round((last - first) / step) + 1 },
    (_, index) => +(first + index * step).toFixed(6),
  );
}
