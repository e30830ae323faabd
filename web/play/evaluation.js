// The value of the position and of the whole line, the raw policy, and the review of the moves.

import { toggle } from "../controls.js";
import { fill, html, say } from "../dom.js";
import { modelName, modelOf } from "../game/sides.js";
import { stepped } from "../game/state.js";
import { view } from "../storage.js";
import { history, leadText, returnsRow, topMoves, valueBar } from "./gauges.js";

/** @param {import("./screen.js").Sources} sources @returns {import("./screen.js").Part} */
export function evaluationPart({ match, thinking, raw, review, viewSwitch }) {
  const value = html("div");
  const source = html("p", { class: "faint note source" });
  const judge = html("p", { class: "faint note judge" });
  const chart = html("div");
  const verdict = html("p", { class: "note verdict" });
  const policy = html("div");
  review.turn(false);
  const reviewSwitch = toggle("Review the whole game", ".", (on) => review.turn(on));
  const body = html(
    "div",
    { class: "stack evaluation" },
    value,
    source,
    judge,
    chart,
    reviewSwitch.element,
    verdict,
    policy,
  );

  /** @param {number} ply */
  const jump = (ply) => match.apply((state) => stepped(stepped(state, -Infinity), ply));

  /** @type {import("./screen.js").Part["update"]} */
  const update = (_, { moves, picture, is_duel }) => {
    body.hidden = !view.evaluation;
    if (body.hidden) return;
    review.complete();
    const { colours } = match;
    const ply = moves.length;
    const unsearched = raw.opinions();
    const reviewed = review.opinions();
    const values = unsearched.map((opinion, index) => reviewed[index]?.value ?? opinion?.value);
    const searched = thinking.search?.report?.thought?.value;
    const mistakes = review.mistakes();

    const returns = thinking.search?.report?.thought?.returns ?? unsearched[ply]?.returns;
    fill(value, is_duel ? valueBar(searched ?? values[ply] ?? values[ply - 1], colours) : returnsRow(returns, colours));
    // The chart and the review need one number that is good for one side and bad for the other.
    for (const element of [chart, reviewSwitch.element, verdict]) element.hidden = !is_duel;
    const model = modelOf(raw.judgeAt(ply));
    const unaided = model ? "without search" : "by random playouts";
    const by = searched != null ? "by the search" : reviewed[ply] ? "by the review" : unaided;
    const lead = thinking.search?.report?.thought?.lead ?? (reviewed[ply] ?? unsearched[ply])?.lead;
    say(
      source,
      lead == null ? `Expected ${is_duel ? "scores" : "results"} ${by}` : `${leadText(lead, picture.sides)}, ${by}`,
    );
    say(judge, judgeText(model, (unsearched[ply] ?? unsearched[ply - 1])?.learned));
    fill(chart, history(values, ply, [...mistakes.keys()], colours, jump));
    const done = reviewed.filter(Boolean).length;
    let summary = `${mistakes.size} ${mistakes.size === 1 ? "mistake" : "mistakes"} in this line.`;
    if (done < reviewed.length) summary = `Reviewed ${done} of ${reviewed.length} positions.`;
    const mistake = mistakes.get(ply);
    say(verdict, mistake ? mistakeText(mistake, picture.sides) : review.isOn ? summary : "");
    fill(
      policy,
      html("p", { class: "faint note" }, model ? "The raw policy" : "The visits of 200 playouts"),
      topMoves(unsearched[ply]?.policy ?? []),
    );
  };
  const switches = html(
    "div",
    { class: "row spread" },
    viewSwitch("evaluation", "Evaluation", "e"),
    viewSwitch("heat", "Heat map", "h"),
  );
  return { element: html("section", { class: "card" }, switches, body), update };
}

/** @param {string} model @param {string | null} [learned] Its own game, if that is another. */
function judgeText(model, learned) {
  if (!model) return "No model knows this game.";
  return `Model: ${modelName(model)}${learned ? `, which has learned ${learned} and may misjudge this game` : ""}`;
}

/** @param {Mistake} mistake @param {string[]} sides */
function mistakeText({ move, side, loss, better }, sides) {
  return `${sides[side]}'s ${move} cost ${Math.round(50 * loss)} points of score; ${better} was better.`;
}
