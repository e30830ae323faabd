// Keeps one search running on the server for as long as it is wanted. Fires `change` when there is news of it.

import { ask } from "../api.js";
import { messageOf } from "../dom.js";
import { pause, RETRY_MS } from "../time.js";

/** @typedef {{ game: string, moves: string[], player: string, analyses?: boolean }} Question */
/**
 * @typedef {object} Search
 * @property {Question} question
 * @property {SearchReport | null} report The server's latest.
 * @property {string} fault Why the last attempt has failed, until the next one gets an answer.
 * @property {boolean} isAccepted Whether it has been told to end with what it has.
 */

export class Searcher extends EventTarget {
  /** @type {Search | null} */
  search = null;

  /** @param {(search: Search, thought: Thought) => Promise<void>} [use] Gets the result, again and again while the search is wanted. */
  constructor(use) {
    super();
    this.use = use;
  }

  /** Drops any other search. @param {Question | null} question @param {number} delay In milliseconds. */
  want(question, delay = 0) {
    if (JSON.stringify(question) === JSON.stringify(this.search?.question ?? null)) return;
    this.search = question && { question, report: null, fault: "", isAccepted: false };
    if (this.search) this.#pursue(this.search, delay);
    this.#tell();
  }

  accept() {
    if (this.search) this.search.isAccepted = true;
  }

  /** @param {Search} search @param {number} delay */
  async #pursue(search, delay) {
    if (delay) await pause(delay);
    while (this.search === search) {
      try {
        const thought = search.report?.done ? search.report.thought : await this.#attempt(search);
        if (this.search !== search || !this.use || !thought) return;
        await this.use(search, thought);
      } catch (error) {
        search.report = null;
        search.fault = messageOf(error);
        this.#tell();
      }
      await pause(RETRY_MS);
    }
  }

  /** @param {Search} search */
  async #attempt(search) {
    /** @type {SearchReport} */
    let report = await ask("search", search.question);
    const ticket = { id: report.id };
    search.fault = "";
    try {
      while (this.search === search) {
        search.report = report;
        this.#tell();
        if (report.done) break;
        if (search.isAccepted) await ask("search/stop", ticket);
        report = await ask("search/poll", ticket);
      }
    } finally {
      // If this fails too, the server ends the search by itself before long.
      if (!report.done) ask("search/stop", ticket).catch(() => {});
    }
    return report.thought;
  }

  #tell() {
    this.dispatchEvent(new Event("change"));
  }
}
