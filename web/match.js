// The game of this tab, and what can be done to it. Fires `change` whenever there is something new to show.

import { ask } from "./api.js";
import { toast } from "./dom.js";
import { modelOf, playerString, recallSides, rememberSides, tweaks, usualColours } from "./sides.js";
import { recall, remember } from "./storage.js";

/** @typedef {import("./sides.js").Side} Side */
/**
 * All that a reload keeps. The board shows the position after `ply` of the moves. Undo keeps a declared result as
 * `retracted`, and `resigned` says that it was declared on this page.
 * @typedef {GameRecord & { ply: number, sides: Side[], flipped: boolean, retracted?: Outcome, resigned?: boolean }} State
 */

/** So that the eye can follow two bots. */
const PAUSE_MS = 300;

export class Match extends EventTarget {
  /** @type {State | null} */
  state = recall(sessionStorage, "match", null);
  /** @type {Position | null} */
  position = null;
  /** The side that made each move of the whole game. @type {number[]} */
  movers = [];
  /** The search that is running. @type {Partial<SearchReport> | null} */
  search = null;
  /** The latest one's thought, and the moves before it. @type {{ thought: Thought, ply: number } | null} */
  lastThought = null;
  /** Commands run one after the other, so that each starts from what the one before has left. */
  queue = Promise.resolve();

  /** @param {() => Promise<unknown> | unknown} command */
  run(command) {
    this.queue = this.queue.then(command).then(() => this.changed(), toast);
    return this.queue;
  }

  changed() {
    remember(sessionStorage, "match", this.state);
    this.dispatchEvent(new Event("change"));
  }

  /** Takes up the game that the tab had before it was reloaded. */
  resume() {
    return this.run(() => this.state && this.load(this.state));
  }

  /** @param {GameRecord} record @param {Partial<Side>[]} changes To the settings with which that game was last played. */
  begin(record, changes) {
    return this.run(async () => {
      const recalled = recallSides(record.game);
      // A person who changes colours takes their name along, and the bot its settings.
      const swaps =
        recalled[0].auto !== recalled[1].auto && recalled.every(({ auto }, index) => changes[index]?.auto === !auto);
      const sides = recalled.map(({ colour }, index) => ({
        ...recalled[swaps ? 1 - index : index],
        colour,
        ...changes[index],
      }));
      const { game, moves, players, declared } = record;
      await this.load({ game, moves, players, declared, ply: moves.length, sides, flipped: false });
      if (this.state)
        this.state.flipped = this.position?.picture.grid === "chequered" && sides[0].auto && !sides[1].auto;
    });
  }

  /** @param {State} state */
  async load(state) {
    const { movers } = await ask("position", state);
    await this.show(state);
    Object.assign(this, { movers, lastThought: null });
  }

  /** Goes to a state, unless the server refuses it. @param {State} state */
  async show(state) {
    /** @type {Position} */
    const position = await ask("position", { game: state.game, moves: state.moves.slice(0, state.ply) });
    this.dropSearch();
    const moves = [...position.moves, ...state.moves.slice(state.ply)];
    this.state = { ...state, game: position.game, moves };
    this.position = position;
    this.movers = [...position.movers, ...this.movers.slice(state.ply, moves.length)];
    const isWatched = state.sides.every((side) => side.auto);
    setTimeout(() => this.position === position && this.moveIfAuto(), isWatched ? PAUSE_MS : 0);
  }

  get isAtEnd() {
    return this.state?.ply === this.state?.moves.length;
  }

  /** The result on the board, or at the end of the moves the declared one. */
  get result() {
    return this.position?.result ?? (this.isAtEnd ? this.state?.declared : null) ?? null;
  }

  get mover() {
    return this.position?.turn && !this.result ? this.position.turn - 1 : null;
  }

  get colours() {
    return this.position
      ? usualColours(this.position.picture).map((usual, side) => this.state?.sides[side].colour || usual)
      : [];
  }

  /** @param {number} side */
  playerOf(side) {
    return this.state?.sides[side].player || this.position?.hard || "";
  }

  /** @param {number} side */
  nameOf(side) {
    const { name, auto } = this.state?.sides[side] ?? {};
    return this.state?.players?.[side] || name || (auto ? modelOf(this.playerOf(side)) || this.playerOf(side) : "");
  }

  /** A model's settings that are not the usual ones, so that none is forgotten. @param {number} side */
  tweaksOf(side) {
    const settings = this.state?.sides[side];
    return settings?.auto && modelOf(this.playerOf(side)) ? tweaks(settings) : "";
  }

  /** Plays in the position that is shown now, and drops any moves that followed it. @param {string} move */
  play(move) {
    const { position } = this;
    return this.run(() => {
      const { state } = this;
      if (!state || position !== this.position) return;
      return this.show({
        ...state,
        moves: [...state.moves.slice(0, state.ply), move],
        ply: state.ply + 1,
        declared: undefined,
        retracted: undefined,
      });
    });
  }

  /** @param {(state: State) => number | undefined} choose The ply, from the state by then. */
  jump(choose) {
    return this.run(() => {
      const ply = this.state ? choose(this.state) : undefined;
      if (this.state && ply !== undefined && ply >= 0 && ply <= this.state.moves.length)
        return this.show({ ...this.state, ply });
    });
  }

  /** The nearest ply in a direction at which a person is to move, or any if only bots play. @param {1 | -1} direction */
  turnTowards(direction) {
    if (!this.state) return undefined;
    const { sides, moves, ply } = this.state;
    for (let other = ply + direction; other >= 0 && other <= moves.length; other += direction) {
      if (other === moves.length || !sides[this.movers[other]].auto || sides.every((side) => side.auto)) return other;
    }
    return undefined;
  }

  get hasResigned() {
    return Boolean(this.result && !this.position?.result);
  }

  undo() {
    if (!this.hasResigned) return this.jump(() => this.turnTowards(-1));
    return this.run(() => {
      const { state, position } = this;
      if (!state || !position?.turn) return;
      // A bot that has given up would only do so again.
      const ply = (state.sides[position.turn - 1].auto ? this.turnTowards(-1) : undefined) ?? state.ply;
      return this.show({ ...state, ply, declared: undefined, retracted: state.declared });
    });
  }

  get canRedo() {
    return this.turnTowards(1) !== undefined || Boolean(this.state?.retracted);
  }

  redo() {
    return this.run(() => {
      const { state } = this;
      if (!state) return;
      const ply = this.turnTowards(1) ?? state.ply;
      const ending =
        ply === state.moves.length && state.retracted ? { declared: state.retracted, retracted: undefined } : {};
      return this.show({ ...state, ply, ...ending });
    });
  }

  /** @param {number} [loser] A person who plays a bot, or else the side to move. */
  resign(loser) {
    return this.run(() => {
      const { state, mover } = this;
      if (!state || mover === null) return;
      const side = loser ?? (state.sides[mover].auto && !state.sides[1 - mover].auto ? 1 - mover : mover);
      return this.show({
        ...state,
        moves: state.moves.slice(0, state.ply),
        declared: side ? "first" : "second",
        resigned: true,
      });
    });
  }

  /** Takes effect at once, also on a search that is running. @param {number} side @param {Partial<Side>} changes */
  configure(side, changes) {
    const { state } = this;
    if (!state) return;
    Object.assign(state.sides[side], changes);
    if ("name" in changes && state.players) state.players[side] = "";
    rememberSides(state.game, state.sides);
    if ("player" in changes) this.dispatchEvent(new CustomEvent("player", { detail: changes.player }));
    const changesPlay = Object.keys(changes).some((key) => !["name", "colour", "auto"].includes(key));
    const thinks = side === this.mover && (this.search ? changesPlay && changes.auto !== false : changes.auto);
    if (side === this.mover && (thinks || changes.auto === false)) this.dropSearch();
    if (thinks) this.think();
    this.changed();
  }

  flip() {
    if (this.state) this.state.flipped = !this.state.flipped;
    this.changed();
  }

  moveIfAuto() {
    if (this.isAtEnd && this.mover !== null && this.state?.sides[this.mover].auto) this.think();
  }

  /** Lets the mover's player search, and plays its move. */
  async think() {
    const { state, position, mover } = this;
    if (!state || !position || mover === null || this.search) return;
    /** @type {Partial<SearchReport>} */
    const search = {};
    this.search = search;
    this.changed();
    try {
      const player = playerString(state.sides[mover], position.hard);
      Object.assign(search, await ask("search", { game: position.game, moves: position.moves, player }));
      while (!search.done && this.search === search) {
        this.changed();
        Object.assign(search, await ask("search/poll", { id: search.id }));
      }
      if (!search.done) await ask("search/stop", { id: search.id });
      if (this.search !== search || !search.thought) return;
      this.lastThought = { thought: search.thought, ply: state.ply };
      await (search.thought.resigns ? this.resign(mover) : this.play(search.thought.move));
    } catch (error) {
      if (this.search !== search) return;
      toast(error);
      this.cancel();
    }
  }

  /** Takes the best move so far. */
  accept() {
    if (this.search?.id !== undefined) ask("search/stop", { id: this.search.id }).catch(toast);
  }

  /** Ends the search without a move, and the mover's auto move with it. */
  cancel() {
    if (this.mover !== null) this.configure(this.mover, { auto: false });
  }

  /** `think` notices, and tells the server. */
  dropSearch() {
    this.search = null;
  }
}
