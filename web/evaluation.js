// What a network, without search, thinks of each position of the game. Fires `change` when it knows more.

import { ask } from "./api.js";
import { steps } from "./controls.js";
import { toast } from "./dom.js";
import { modelOf } from "./sides.js";

const PLIES_AT_ONCE = 16;
const MOST_KEPT = 5000;

export class Evaluations extends EventTarget {
  /** @type {Map<string, Opinion>} */
  known = new Map();
  /** The games and players that have failed, and are not asked for again. */
  failed = new Set();
  isBusy = false;

  /** @param {import("./match.js").Match} match */
  constructor(match) {
    super();
    this.match = match;
  }

  /** The mover's own model if it has chosen one, or the opponent's, or the built-in one. @param {number} ply */
  playerAt(ply) {
    const { state, position, movers } = this.match;
    const mover = movers[ply] ?? (position?.turn ?? 1) - 1;
    const model = [state?.sides[mover].player, state?.sides[1 - mover].player, position?.hard]
      .map((player) => modelOf(player ?? ""))
      .find(Boolean);
    return model ? `${model}:sims=0` : "mcts:rollouts=200";
  }

  /** @param {number} ply */
  key(ply) {
    return `${this.match.state?.game} ${this.playerAt(ply)} ${this.match.state?.moves.slice(0, ply)}`;
  }

  /** @param {number} ply */
  at(ply) {
    return this.known.get(this.key(ply));
  }

  /** Asks for what is missing, the position on the board first. */
  async complete() {
    const { state } = this.match;
    if (this.isBusy || !state) return;
    const { game, moves } = state;
    const isMissing = (/** @type {number} */ ply) => !this.at(ply) && !this.failed.has(`${game} ${this.playerAt(ply)}`);
    if (this.known.size > MOST_KEPT + moves.length) this.known.clear();
    const missing = isMissing(state.ply) ? [state.ply] : steps(0, moves.length).filter(isMissing);
    if (!missing.length) return;
    const player = this.playerAt(missing[0]);
    const plies = missing.filter((ply) => this.playerAt(ply) === player).slice(0, PLIES_AT_ONCE);
    const keys = plies.map((ply) => this.key(ply));
    this.isBusy = true;
    try {
      /** @type {Opinion[]} */
      const opinions = await ask("evaluate", { game, moves, player, plies });
      for (const [index, opinion] of opinions.entries()) this.known.set(keys[index], opinion);
    } catch (error) {
      this.failed.add(`${game} ${player}`);
      setTimeout(() => this.failed.delete(`${game} ${player}`), 30_000);
      toast(error);
    }
    this.isBusy = false;
    this.dispatchEvent(new Event("change"));
  }
}
