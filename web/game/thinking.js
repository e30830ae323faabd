// The two searches that follow from the state of the game: a bot's, which moves, and the analysis, which does not.
// Fires `change` when there is news of either.

import { Searcher } from "./searcher.js";
import { analystOf, playerString } from "./sides.js";
import { placeOf, wantsBotMove } from "./state.js";

/** So that the eye can follow several bots, and read a bot's dice. */
const PAUSE_MS = 300;
const DICE_PAUSE_MS = 550;

export class Thinking extends EventTarget {
  bot = new Searcher((search, thought) => this.#move(search, thought));
  analysis = new Searcher();
  analyses = false;
  /** The thought behind the bot's latest move, and the position that the move has led to. @type {{ thought: Thought, before: Position, after: Position | null } | null} */
  #latest = null;

  /** @param {import("./match.js").Match} match @param {number} mostVisits */
  constructor(match, mostVisits) {
    super();
    this.match = match;
    this.mostVisits = mostVisits;
    match.addEventListener("change", () => this.#follow());
    for (const searcher of [this.bot, this.analysis]) searcher.addEventListener("change", () => this.#tell());
  }

  /** The search of the position on the board, if there is one. */
  get search() {
    return this.bot.search ?? this.analysis.search;
  }

  /** What a bot has thought about the move that has just been made, while the board shows it. */
  get lastMove() {
    return this.#latest?.after === this.match.position ? this.#latest : null;
  }

  /** @param {boolean} on */
  analyse(on) {
    this.analyses = on;
    this.#follow();
  }

  #follow() {
    const { state, position, mover } = this.match;
    let forBot = null;
    let forAnalysis = null;
    if (state && position && mover !== null && wantsBotMove(state, mover)) {
      forBot = { ...placeOf(state), player: playerString(state.sides[mover], position.hard) };
    } else if (state && typeof position?.turn === "number" && this.analyses) {
      // A position in which somebody has resigned can be analysed too.
      const player = analystOf(state.sides, position.turn - 1, position.hard, this.mostVisits);
      forAnalysis = { ...placeOf(state), player, analyses: true };
    }
    const bots = state?.sides.filter(({ auto }) => auto).length ?? 0;
    const pause = position?.picture.dice.length ? DICE_PAUSE_MS : bots > 1 ? PAUSE_MS : 0;
    this.bot.want(forBot, pause);
    this.analysis.want(forAnalysis);
    this.#tell();
  }

  /** @param {import("./searcher.js").Search} search @param {Thought} thought */
  async #move({ isAccepted }, thought) {
    const { match } = this;
    const { position: before, mover } = match;
    if (!before || mover === null) return;
    // Accept means the move that is seen to lead, whatever the temperature would draw.
    const move = isAccepted ? leaderOf(thought) : thought.move;
    await (thought.resigns && !isAccepted ? match.resign(mover) : match.play(move));
    const after = match.position;
    const chosen = after?.moves.filter((_, ply) => ply <= before.moves.length || after.movers[ply] !== null);
    if (String(chosen) === String([...before.moves, move])) this.#latest = { thought, before, after };
    this.#tell();
  }

  #tell() {
    this.dispatchEvent(new Event("change"));
  }
}

/**
 * The first listed candidate that is not proven to lose, or else the likeliest move. The policy alone would not do,
 * since rounding can rank equally visited moves otherwise than the list.
 * @param {Thought} thought
 */
function leaderOf({ candidates, policy, move }) {
  const holds = (/** @type {Candidate} */ { mate }) => (mate ?? 0) >= 0;
  return candidates.find(holds)?.move ?? policy[0]?.[0] ?? move;
}
