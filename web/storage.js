// What is remembered: the game for each tab, and the settings for all tabs.

import { toast } from "./dom.js";

/**
 * @template T
 * @param {Storage} storage
 * @param {string} key
 * @param {T} otherwise
 * @returns {T}
 */
export function recall(storage, key, otherwise) {
  return JSON.parse(storage.getItem(`zerokiln.${key}`) ?? "null") ?? otherwise;
}

/** @param {Storage} storage @param {string} key @param {unknown} value */
export function remember(storage, key, value) {
  try {
    storage.setItem(`zerokiln.${key}`, JSON.stringify(value));
  } catch {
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
export const view = { ...USUAL_VIEW, ...recall(localStorage, "view", {}) };

/** Fires `change` when the view has changed. */
export const viewEvents = new EventTarget();

/** @param {Partial<typeof view>} changes All are undone if there are none. */
export function changeView(changes = USUAL_VIEW) {
  remember(localStorage, "view", Object.assign(view, changes));
  viewEvents.dispatchEvent(new Event("change"));
}
