// What a player thinks of each position of the line that is shown. Fires `change` when it knows more.

import { insist } from "../api.js";
import { toast } from "../dom.js";
import { analystOf } from "./sides.js";
import { deadAt, movesTo } from "./tree.js";

const MOST_KEPT = 5000;

/** A move that costs its player this much value is a mistake, as in `zerokiln analyze`. */
const LEAST_LOSS = 0.2;

export class Evaluations extends EventTarget {
  /** @type {Map<string, Opinion>} */
  #known = new Map();
  /** The games and players that the server has refused. */
  #refused = new Set();
  /** A number for each sequence of moves, under that of its beginning and its last move. Keys then stay short in a long game. @type {Map<string, number>} */
  #sequences = new Map();
  #isBusy = false;
  #isOn = true;

  /** @param {import("./match.js").Match} match @param {number} simulations With 0, each side's own model is asked. */
  constructor(match, simulations) {
    super();
    this.match = match;
    this.simulations = simulations;
  }

  /** One for each position from the start to the end of the line, where it is known. */
  opinions() {
    return this.#questions().map(({ key }) => (this.#isOn ? this.#known.get(key) : undefined));
  }

  /** The PLAYER that judges the position after so many moves. @param {number} ply */
  judgeAt(ply) {
    return this.#questions()[ply]?.player ?? "";
  }

  get isOn() {
    return this.#isOn;
  }

  /** While it is off, it has no opinions. @param {boolean} on */
  turn(on) {
    this.#isOn = on;
    this.dispatchEvent(new Event("change"));
  }

  /** The mistakes of the line, by the number of the move. @returns {Map<number, Mistake>} */
  mistakes() {
    const opinions = this.opinions();
    const mistakes = new Map();
    if (!this.match.position?.is_duel) return mistakes;
    for (const [ply, { mover, move }] of this.#questions().entries()) {
      const before = opinions[ply];
      const after = opinions[ply + 1];
      if (before?.value == null || after?.value == null || before.move === move) continue;
      const loss = (before.value - after.value) * (mover === 0 ? 1 : -1);
      if (loss >= LEAST_LOSS) mistakes.set(ply + 1, { move, side: mover, loss, better: before.move });
    }
    return mistakes;
  }

  /** Asks for some of what is missing, the position on the board first. */
  async complete() {
    const { state, position } = this.match;
    if (this.#isBusy || !this.#isOn || !state || !position) return;
    const { game, tree, end } = state;
    const questions = this.#questions();
    if (this.#known.size > MOST_KEPT + questions.length) this.#known.clear();
    const missing = questions.filter(({ key, player }) => !this.#known.has(key) && !this.#refused.has(game + player));
    if (!missing.length) return;
    const shown = missing.find(({ ply }) => ply === position.moves.length);
    const { player } = shown ?? missing[0];
    // The server gives a request two seconds.
    const atOnce = this.simulations ? 1 : 16;
    const asked = shown ? [shown] : missing.filter((other) => other.player === player).slice(0, atOnce);
    this.#isBusy = true;
    try {
      const plies = asked.map(({ ply }) => ply);
      /** @type {Opinion[]} */
      const opinions = await insist("evaluate", {
        game,
        moves: movesTo(tree, end),
        dead: deadAt(tree, end),
        player,
        plies,
      });
      for (const [index, opinion] of opinions.entries()) this.#known.set(asked[index].key, opinion);
    } catch (error) {
      this.#refused.add(game + player);
      setTimeout(() => this.#refused.delete(game + player), 30_000);
      toast(error);
    }
    this.#isBusy = false;
    this.dispatchEvent(new Event("change"));
  }

  /** One for each position of the line, with the move that is made there. */
  #questions() {
    const { state, position } = this.match;
    if (!state || !position) return [];
    const turns = this.match.line.filter(({ move }) => move !== undefined);
    const seats = state.sides.length;
    let moves = 0;
    return [...turns, null].map((turn, ply) => {
      const mover = turn?.side ?? ((turns.findLast(({ side }) => side !== null)?.side ?? -1) + 1) % seats;
      // Values can only be compared from move to move if one player gives them all.
      const player = analystOf(state.sides, this.simulations ? 0 : mover, position.hard, this.simulations);
      const dead = !turn && deadAt(state.tree, state.end);
      const key = `${state.game} ${player} ${moves}${dead ? ` dead ${dead}` : ""}`;
      const longer = `${moves} ${turn?.move}`;
      moves = this.#sequences.get(longer) ?? this.#sequences.size + 1;
      this.#sequences.set(longer, moves);
      return { ply, mover, move: turn?.move, player, key };
    });
  }
}
