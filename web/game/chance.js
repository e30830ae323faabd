// The page rolls the dice itself, so the server's searches cannot know them.

import { ask } from "../api.js";
import { placeOf, played } from "./state.js";

/** @typedef {import("./state.js").State} State */

/** One more move, which need not be a player's. @param {State} state @param {string} move @param {(side: number, position: Position) => string} [botOf] The name of a side's bot. */
export async function withMove(state, move, botOf) {
  const { game, moves } = placeOf(state);
  /** @type {Position} */
  const position = await ask("position", { game, moves: [...moves, move] });
  const side = position.movers[moves.length];
  const bot = side === null ? "" : botOf?.(side, position);
  const turn = { move: position.moves[moves.length], side, bot, written: position.written ?? undefined };
  return { state: played(state, turn), position };
}

/** Goes on for as long as it is chance's turn. A move that is made again meets its earlier roll. @param {{ state: State, position: Position }} place */
export async function withRolls(place) {
  let { state, position } = place;
  while (position.turn === "chance") {
    const earlier = state.tree[state.tree[state.at].children[0]]?.move;
    ({ state, position } = await withMove(state, earlier ?? draw(position)));
  }
  return { state, position };
}

/** @param {Position} position */
function draw({ legal, probabilities = [] }) {
  let left = Math.random();
  const passes = (/** @type {number} */ probability) => {
    left -= probability;
    return left < 0;
  };
  return legal.at(probabilities.findIndex(passes)) ?? "";
}
