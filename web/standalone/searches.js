// Searches that the page begins, polls and stops, just as those of the server.

import { pause } from "../time.js";
import { askPlayer } from "./players.js";

/** How long a poll waits for the search to end. */
const POLL_MS = 100;

/** A stopped search that has no move yet goes on, unless nobody asks about it for this long. */
const ABANDONED_MS = 1000;

class Search {
  /** @type {Omit<SearchReport, "id"> | { error: string }} */
  #report = { done: false, goal: 0, thought: null };
  #control = new AbortController();
  #isStopped = false;
  #abandonment = 0;

  /** @param {Blob | string} question */
  constructor(question) {
    const onProgress = (/** @type {string} */ text) => {
      this.#report = JSON.parse(text);
      this.#endIfStopped();
    };
    this.ended = askPlayer("search", question, { signal: this.#control.signal, onProgress }).then((reply) => {
      this.#report = reply ? JSON.parse(reply) : { ...this.#report, done: true };
    });
  }

  async poll() {
    window.clearTimeout(this.#abandonment);
    await Promise.race([this.ended, pause(POLL_MS)]);
    return this.#report;
  }

  stop() {
    this.#isStopped = true;
    this.#abandonment = window.setTimeout(() => this.#control.abort(), ABANDONED_MS);
    this.#endIfStopped();
  }

  #endIfStopped() {
    if (this.#isStopped && "thought" in this.#report && this.#report.thought) this.#control.abort();
  }
}

/** @type {Map<number, Search>} */
const searches = new Map();
let begun = 0;

/** @param {Blob | string} question */
export function beginSearch(question) {
  searches.set(++begun, new Search(question));
  return pollSearch(begun);
}

/** The answer that is `done` comes once. @param {number} id */
export async function pollSearch(id) {
  const report = (await searches.get(id)?.poll()) ?? { error: "that search is over" };
  if ("error" in report || report.done) searches.delete(id);
  return { ...report, id };
}

/** @param {number} id */
export function stopSearch(id) {
  searches.get(id)?.stop();
  return {};
}
