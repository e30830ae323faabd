// The owner of this tab's game. Only `commit` changes it, and only together with the server's view of its position.
// Fires `change` after each commit.

import { ask, insist } from "../api.js";
import { toast } from "../dom.js";
import { recall, remember } from "../storage.js";
import { withMove, withRolls } from "./chance.js";
import { botName, rememberSides, sidesForGame, sidesForRecord, usualColours } from "./sides.js";
import { configured, hasUnsavedMoves, placeOf, played, showing, wantsBotMove, withDead } from "./state.js";
import { endOf, fromLines, pathTo, ROOT } from "./tree.js";

/** @typedef {import("./sides.js").Side} Side */
/** @typedef {import("./state.js").State} State */

const MOST_REPLACED = 10;

export class Match extends EventTarget {
  /** @type {State | null} */
  #state = null;
  /** @type {Position | null} */
  #position = null;
  /** The unsaved games that have given way to others, the latest last. @type {State[]} */
  #replaced = [];
  /** Commands run one after the other, so that each starts from what the one before has left. @type {Promise<unknown>} */
  #queue = Promise.resolve();

  get state() {
    return this.#state;
  }

  get position() {
    return this.#position;
  }

  get canRestore() {
    return this.#replaced.length > 0;
  }

  /** The result that is declared here, or else the one on the board. */
  get result() {
    return this.#state?.tree[this.#state.at].declared ?? this.#position?.result ?? null;
  }

  /** Whether the game has ended in a count that people may correct. */
  get isCounting() {
    return Boolean(this.#position?.tally?.chains) && !this.#state?.tree[this.#state.at].declared;
  }

  get mover() {
    const turn = this.#position?.turn;
    return typeof turn === "number" && !this.result ? turn - 1 : null;
  }

  /** The mover, if a person may move for that side now. */
  get person() {
    const { state, mover } = this;
    return state && mover !== null && !state.sides[mover].auto && !wantsBotMove(state, mover) ? mover : null;
  }

  /** The nodes of the line that Redo follows, from the root. */
  get line() {
    const { state } = this;
    return state ? pathTo(state.tree, state.end).map((id) => ({ ...state.tree[id], id })) : [];
  }

  get colours() {
    const usual = this.#position ? usualColours(this.#position.picture) : [];
    return usual.map((colour, side) => this.#state?.sides[side].colour || colour);
  }

  /** @param {number} side */
  playerOf(side) {
    return this.#state?.sides[side].player || this.#position?.hard || "";
  }

  /** Takes up the game that the tab had before it was reloaded. */
  resume() {
    /** @type {State | null} */
    const state = recall("sessionStorage", "game", null);
    this.#replaced = recall("sessionStorage", "replaced", []);
    return this.#run(async () => {
      if (!state) return;
      // Even if this server does not know it, a new game must not be its end.
      this.#state = state;
      await this.#commit(state, await insist("position", placeOf(state)));
    });
  }

  /** @param {string} game @param {Partial<Side>[]} changes To the settings with which that game was last played. */
  begin(game, changes) {
    return this.#run(async () => {
      /** @type {Position} */
      const position = await ask("position", { game, moves: [] });
      const sides = sidesForGame(position.game, changes);
      const flipped = ["chequered", "backgammon"].includes(position.picture.grid) && sides[0].auto && !sides[1]?.auto;
      const rolled = await withRolls({ state: { ...freshState(position.game, [], sides), flipped }, position });
      await this.#replace({ ...rolled.state, isSaved: true }, rolled.position);
    });
  }

  /** Shows the end of a file's game, for both sides to be moved by hand. @param {GameRecord} record */
  open(record) {
    return this.#run(async () => {
      const { game, lines, players } = await ask("lines", record);
      const { date, tags, reason } = record;
      const state = freshState(game, lines, sidesForRecord(game, players));
      await this.#replace({ ...state, header: { date, tags, reason }, isRecord: true });
    });
  }

  /** Brings back the game that was replaced last. If the present one is unsaved, it can be brought back in its turn. */
  restore() {
    return this.#run(async () => {
      const state = this.#replaced.at(-1);
      if (!state) return;
      const position = await ask("position", placeOf(state));
      this.#replaced = [...this.#unsaved(), ...this.#replaced.slice(0, -1)];
      await this.#commit(state, position);
    });
  }

  /** Goes on to whatever a function makes of the state by then. @param {(state: State) => State} change */
  apply(change) {
    return this.#run(() => this.#state && this.#commit(change(this.#state)));
  }

  /** Plays in the position that is shown now, unless that has gone by its turn. @param {string} move */
  play(move) {
    return this.#runHere((state) => this.#play(state, move));
  }

  /** Plays a person's move in whatever position has come by its turn, so that no quick key is lost. @param {string} move */
  playIfLegal(move) {
    return this.#run(() => {
      const { state, position, person } = this;
      return state && person !== null && position?.legal.includes(move) && this.#play(state, move);
    });
  }

  /** Lets chance take its turn. */
  roll() {
    return this.#run(async () => {
      if (!this.#state || !this.#position) return;
      const { state, position } = await withRolls({ state: this.#state, position: this.#position });
      await this.#commit(state, position);
    });
  }

  /** @param {number} [loser] A person who plays a bot, or else the side to move. */
  resign(loser) {
    return this.#runHere((state, mover) => {
      const side = loser ?? (state.sides[mover].auto && !state.sides[1 - mover].auto ? 1 - mover : mover);
      return this.#commit(played(state, { declared: side ? "first" : "second", side }));
    });
  }

  /** Makes the chain on a point dead if it counts as alive, and alive if it counts as dead. @param {string} point */
  changeStatus(point) {
    return this.#run(() => {
      const { state, position } = this;
      const chain = position?.tally?.chains?.find((stones) => stones.includes(point));
      if (!state || !chain || !this.isCounting) return;
      const dead = position?.dead ?? [];
      const others = dead.filter((stone) => !chain.includes(stone));
      return this.#commit(withDead(state, dead.includes(point) ? others : [...others, ...chain]));
    });
  }

  /** Lets the mover's player move once. */
  askBot() {
    return this.#runHere((state) => this.#commit({ ...state, asksBot: true }));
  }

  /** Takes effect at once, also on a search that is running. @param {number} side @param {Partial<Side>} changes */
  configure(side, changes) {
    return this.apply((before) => {
      const naming = "name" in changes && { namesBot: before.sides[side].auto };
      const state = configured(before, side, { ...changes, ...naming });
      if (!state.isRecord) rememberSides(state.game, state.sides);
      const { auto } = changes;
      return side === this.mover && auto !== undefined ? { ...state, isLive: auto, asksBot: false } : state;
    });
  }

  /** Says whether the command has succeeded. If not, nothing has changed. @param {() => unknown} command */
  #run(command) {
    const outcome = this.#queue.then(command).then(
      () => true,
      (error) => {
        toast(error);
        // A switch that has been clicked has to show the truth again.
        this.dispatchEvent(new Event("change"));
        return false;
      },
    );
    this.#queue = outcome;
    return outcome;
  }

  /** Runs a command that is only meant for the unfinished position that is shown now. @param {(state: State, mover: number) => unknown} command */
  #runHere(command) {
    const meant = this.#position;
    return this.#run(() => {
      const { state, mover } = this;
      return state && mover !== null && this.#position === meant && command(state, mover);
    });
  }

  /** @param {State} before @param {string} move */
  async #play(before, move) {
    const botOf = (/** @type {number} */ side, /** @type {Position} */ position) =>
      before.sides[side].auto ? botName(before.sides[side], position) : "";
    const { state, position } = await withRolls(await withMove(before, move, botOf));
    await this.#commit(state, position);
  }

  #unsaved() {
    return this.#state && hasUnsavedMoves(this.#state) ? [this.#state] : [];
  }

  /** A commit that `restore` can undo. @param {State} state @param {Position} [known] */
  async #replace(state, known) {
    const position = known ?? (await ask("position", placeOf(state)));
    const replaced = [...this.#replaced, ...this.#unsaved()];
    const sizes = replaced.map(({ tree }) => tree.length);
    // If one has to go it is the shortest, but not the latest.
    if (replaced.length > MOST_REPLACED) replaced.splice(sizes.indexOf(Math.min(...sizes.slice(0, -1))), 1);
    this.#replaced = replaced;
    await this.#commit(state, position);
  }

  /** @param {State} state @param {Position} [known] Its position, if the server has been asked already. */
  async #commit(state, known) {
    const place = placeOf(state);
    const isShown = this.#state && JSON.stringify(placeOf(this.#state)) === JSON.stringify(place);
    this.#position = known ?? ((isShown && this.#position) || (await ask("position", place)));
    this.#state = state;
    remember("sessionStorage", "game", state);
    remember("sessionStorage", "replaced", this.#replaced);
    this.dispatchEvent(new Event("change"));
  }
}

/** At the end of its main line. @param {string} game @param {GameLine[]} lines @param {Side[]} sides */
function freshState(game, lines, sides) {
  const tree = fromLines(lines);
  const flags = { isRecord: false, isSaved: true, isLive: false, asksBot: false, flipped: false };
  return showing({ game, tree, at: ROOT, end: ROOT, sides, deleted: [], ...flags }, endOf(tree, ROOT));
}
