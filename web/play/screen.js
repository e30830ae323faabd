// The screen of a game: the board, beside it the game's record, and what the players think of it.

import { toggle } from "../controls.js";
import { html } from "../dom.js";
import { Evaluations } from "../game/evaluation.js";
import { Thinking } from "../game/thinking.js";
import { changeView, view, viewEvents } from "../storage.js";
import { actionsPart } from "./actions.js";
import { boardPart } from "./board.js";
import { countPart } from "./count.js";
import { evaluationPart } from "./evaluation.js";
import { movesPart } from "./moves.js";
import { playersPart } from "./players.js";
import { searchPart } from "./search.js";

/**
 * What the parts of the screen show. They read it and call its methods, but keep no state of the game themselves.
 * @typedef {object} Sources
 * @property {import("../game/match.js").Match} match
 * @property {Setup} setup
 * @property {Thinking} thinking
 * @property {Evaluations} raw The network's opinions without search.
 * @property {Evaluations} review Those of a search, as far as a review has been asked for.
 * @property {typeof viewSwitch} viewSwitch
 */
/** A piece of the screen. @typedef {{ element: HTMLElement, update: (state: import("../game/state.js").State, position: Position) => void }} Part */

const REVIEW_SIMULATIONS = 200;

/** @param {Sources["match"]} match @param {Setup} setup */
export function playScreen(match, setup) {
  const thinking = new Thinking(match, setup.max_visits);
  const raw = new Evaluations(match, 0);
  const review = new Evaluations(match, REVIEW_SIMULATIONS);
  const sources = { match, setup, thinking, raw, review, viewSwitch };
  const board = boardPart(sources);
  const record = [playersPart(sources), actionsPart(sources), movesPart(sources)];
  const opinions = [countPart(sources), searchPart(sources), evaluationPart(sources)];
  const update = () => {
    const { state, position } = match;
    if (!state || !position) return;
    for (const part of [board, ...record, ...opinions]) part.update(state, position);
    if (view.evaluation || view.heat || view.territory) raw.complete();
  };
  // Each change of the match is one of the thinking too.
  for (const source of [thinking, raw, review, viewEvents]) source.addEventListener("change", update);
  const column = (/** @type {Part[]} */ parts) => html("aside", {}, ...parts.map(({ element }) => element));
  return html("main", { class: "play" }, board.element, column(record), column(opinions));
}

/** A switch of the view. @param {"evaluation" | "heat" | "territory" | "line" | "labels" | "guides" | "coordinate" | "lastMove"} option @param {string} label @param {string} key */
function viewSwitch(option, label, key) {
  const control = toggle(label, key, (on) => changeView({ [option]: on }));
  control.show(view[option]);
  viewEvents.addEventListener("change", () => control.show(view[option]));
  return control.element;
}
