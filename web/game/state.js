// All that there is to know about a tab's game, and what each action makes of it. No function here changes its argument.

import {
  deadAt,
  endOf,
  movesTo,
  pathTo,
  promoted,
  ROOT,
  toLines,
  variationOf,
  withAgain,
  withChild,
  without,
} from "./tree.js";

/**
 * @typedef {object} State
 * @property {string} game
 * @property {Tree} tree
 * @property {number} at The node that the board shows.
 * @property {number} end The last node of the line that Redo follows, which passes through `at`.
 * @property {import("./sides.js").Side[]} sides
 * @property {number[]} deleted The first node of each variation that has been deleted, the latest last.
 * @property {Pick<GameRecord, "date" | "tags" | "reason">} [header] What its file has said of it.
 * @property {boolean} isRecord Whether it comes from a file.
 * @property {boolean} isSaved Whether a file has all its moves.
 * @property {boolean} isLive Whether `at` has been reached by playing, and not by looking through the game.
 * @property {boolean} asksBot Whether the mover's player has been asked for a move here.
 * @property {boolean} flipped
 * @property {boolean} [isTakingBack] Whether Undo has gone back in a game against a bot. The next new move goes on with the game itself.
 */

/** The position on the board, as the server is told it. @param {State} state */
export function placeOf({ game, tree, at }) {
  return { game, moves: movesTo(tree, at), dead: deadAt(tree, at) };
}

/** @param {State} state @returns {GameRecord} */
export function recordOf({ game, tree, sides, header }) {
  const [main, ...variations] = toLines(tree);
  return {
    game,
    ...header,
    ...main,
    dead: main.dead ?? undefined,
    variations,
    players: sides.map(({ name }, side) => name || botOf(tree, side)),
  };
}

/** The bot that has made all of a side's moves in the main line, if any. @param {Tree} tree @param {number} side */
export function botOf(tree, side) {
  const moves = pathTo(tree, endOf(tree, ROOT))
    .map((id) => tree[id])
    .filter((node) => node.move !== undefined && node.side === side);
  return (moves.every(({ bot }) => bot) && moves.at(-1)?.bot) || "";
}

/** Whether replacing it would lose something. @param {State} state */
export function hasUnsavedMoves({ tree, isSaved }) {
  return !isSaved && tree[ROOT].children.length > 0;
}

/** Whether the player of a side that is to move should do so. @param {State} state @param {number} mover */
export function wantsBotMove({ tree, at, sides, isLive, asksBot }, mover) {
  // The opponent may have resigned while it was thinking.
  const hasMoved = tree[at].children.some((id) => tree[id].move || (tree[id].side ?? mover) === mover);
  return asksBot || (sides[mover].auto && (isLive || !hasMoved));
}

/** Shows a node, from which Redo follows its own line. @param {State} state @param {number} id @returns {State} */
export function showing(state, id) {
  return { ...state, at: id, end: endOf(state.tree, id), isLive: false, asksBot: false, isTakingBack: false };
}

/** Goes so many nodes along the present line, as far as that has any. @param {State} state @param {number} nodes @returns {State} */
export function stepped(state, nodes) {
  const line = pathTo(state.tree, state.end);
  const at = line[Math.min(Math.max(line.indexOf(state.at) + nodes, 0), line.length - 1)];
  return at === state.at ? state : { ...state, at, isLive: false, asksBot: false };
}

/** Goes to the nearest node in a direction at which a person is to move, or to the end. @param {State} state @param {1 | -1} direction */
export function steppedByTurn(state, direction) {
  const { tree, sides } = state;
  const line = pathTo(tree, state.end);
  const here = line.indexOf(state.at);
  const isWatched = sides.every(({ auto }) => auto);
  for (let index = here + direction; index >= 0 && index < line.length; index += direction) {
    const next = tree[line[index + 1]];
    // At the end, and before a record's result, it is nobody's turn.
    const isPersons = next?.side === undefined || (next.side !== null && !sides[next.side].auto);
    if (isPersons || isWatched) return stepped(state, index - here);
  }
  return state;
}

/** Undo. Against bots or alone, the next move replaces what is taken back, which becomes a variation. @param {State} state @returns {State} */
export function takenBack(state) {
  const earlier = steppedByTurn(state, -1);
  const people = state.sides.filter(({ auto }) => !auto).length;
  const isAgainstBot = !state.isRecord && people === 1;
  const isInGame = variationOf(state.tree, state.at) === undefined;
  return earlier !== state && isAgainstBot && isInGame ? { ...earlier, isTakingBack: true } : earlier;
}

/** A move or a resignation on the board. @param {State} state @param {Turn} turn @returns {State} */
export function played(state, turn) {
  const { tree: grown, id } = withChild(state.tree, state.at, turn);
  const tree = state.isTakingBack && turn.move ? promoted(grown, id) : grown;
  const isTakingBack = state.isTakingBack && grown === state.tree;
  const isSaved = state.isSaved && tree === state.tree;
  return { ...showing({ ...state, tree }, id), isLive: true, isSaved, isTakingBack };
}

/** The finished game on the board with these stones dead, and no others. @param {State} state @param {string[]} dead @returns {State} */
export function withDead(state, dead) {
  return { ...state, tree: state.tree.with(state.at, { ...state.tree[state.at], dead }), isSaved: false };
}

/** The next alternative at the nearest fork, the one just ahead first. @param {State} state */
export function inNextVariation(state) {
  const { tree, at, end } = state;
  const line = pathTo(tree, end);
  const choice = line.slice(1, line.indexOf(at) + 2).findLast((id) => tree[tree[id].parent].children.length > 1);
  if (choice === undefined) return state;
  const siblings = tree[tree[choice].parent].children;
  return showing(state, siblings[(siblings.indexOf(choice) + 1) % siblings.length]);
}

/** Where the board's variation has left the main line. @param {State} state */
export function onMainLine(state) {
  const main = new Set(pathTo(state.tree, endOf(state.tree, ROOT)));
  return showing(state, pathTo(state.tree, state.at).findLast((id) => main.has(id)) ?? ROOT);
}

/** @param {State} state @returns {State} */
export function withVariationPromoted(state) {
  return { ...state, tree: promoted(state.tree, state.end), isSaved: false };
}

/** Without the variation that the board is in. The main line cannot be deleted. @param {State} state @returns {State} */
export function withoutVariation(state) {
  const first = variationOf(state.tree, state.at);
  if (first === undefined) return state;
  const tree = without(state.tree, first);
  return showing({ ...state, tree, deleted: [...state.deleted, first], isSaved: false }, tree[first].parent);
}

/** With the variation that was deleted last. @param {State} state @returns {State} */
export function withVariationBack(state) {
  const first = state.deleted.at(-1);
  if (first === undefined) return state;
  const tree = withAgain(state.tree, first);
  return showing({ ...state, tree, deleted: state.deleted.slice(0, -1), isSaved: false }, first);
}

/** @param {State} state @param {number} side @param {Partial<import("./sides.js").Side>} changes @returns {State} */
export function configured(state, side, changes) {
  return { ...state, sides: state.sides.with(side, { ...state.sides[side], ...changes }) };
}
