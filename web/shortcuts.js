// Keys go to the visible control that has them, and `?` lists those controls.

import { keyName } from "./controls.js";
import { html, showDialog } from "./dom.js";

/** The controls of the top dialog, or else of the page. */
function controls() {
  const scope = [...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body;
  return [.../** @type {NodeListOf<HTMLElement>} */ (scope.querySelectorAll("[data-key][data-label]"))];
}

export function listenForShortcuts() {
  document.addEventListener("keydown", (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    if (target.matches("input[type=text]")) {
      if (event.key === "Escape") target.blur();
      return;
    }
    // A focused control keeps the keys that work it.
    if (event.key === "Enter" && target.matches("button:not([aria-pressed=true])")) return;
    if (event.key.length > 1 && event.key !== "Enter" && target.matches("[type=range], [type=radio]")) return;
    if (event.key === "Tab") return;
    if (event.key === "?") return showShortcuts();
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const control = controls().find((control) => control.dataset.key === key && control.checkVisibility());
    if (!control || control.matches(":disabled")) return;
    event.preventDefault();
    control.dispatchEvent(new CustomEvent("shortcut", { detail: event.shiftKey }));
  });
}

export function showShortcuts() {
  if (document.querySelector(".shortcuts")) return;
  const entry = (/** @type {string} */ key, /** @type {string} */ what) => html("li", {}, html("kbd", {}, key), what);
  const listed = controls().filter(
    (control) => control.dataset.key && control.dataset.label && !control.closest("main[hidden]"),
  );
  showDialog(
    "Shortcuts",
    html(
      "ul",
      { class: "shortcuts" },
      ...listed.map(({ dataset }) => entry(keyName(dataset.key ?? ""), dataset.label ?? "")),
    ),
    html(
      "p",
      { class: "faint" },
      "With Shift, a slider or a choice goes back. On the board, the arrows move a cursor and Enter plays. ",
      "In Connect Four, a column's number plays there. ",
      "Every screen and dialog has a list of its own under ?.",
    ),
  ).classList.add("wide");
}
