// What is remembered: the game for each tab, and the settings for all tabs.

import { storagePrefix } from "./connection.js";
import { toast } from "./dom.js";

/** A browser may refuse both to a page that another site embeds. @typedef {"localStorage" | "sessionStorage"} Storage */

/**
 * @template T
 * @param {Storage} storage
 * @param {string} key
 * @param {T} otherwise
 * @returns {T}
 */
export function recall(storage, key, otherwise) {
  try {
    return JSON.parse(window[storage].getItem(storagePrefix + key) ?? "null") ?? otherwise;
  } catch {
    return otherwise;
  }
}

/** @param {Storage} storage @param {string} key @param {unknown} value */
export function remember(storage, key, value) {
  try {
    window[storage].setItem(storagePrefix + key, JSON.stringify(value));
  } catch (error) {
    if (error instanceof DOMException && error.name === "SecurityError") return;
    toast("The browser has no room to remember this, so save the game before you reload the page.");
  }
}

const USUAL_VIEW = {
  theme: "",
  evaluation: true,
  heat: false,
  territory: false,
  line: false,
  labels: true,
  guides: false,
  coordinate: true,
  lastMove: true,
  size: 100,
};

/** How things are shown. */
export const view = { ...USUAL_VIEW, ...recall("localStorage", "view", {}) };

/** Fires `change` when the view has changed. */
export const viewEvents = new EventTarget();

/** @param {Partial<typeof view>} changes All are undone if there are none. */
export function changeView(changes = USUAL_VIEW) {
  remember("localStorage", "view", Object.assign(view, changes));
  viewEvents.dispatchEvent(new Event("change"));
}
