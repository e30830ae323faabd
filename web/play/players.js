// Who plays, whose turn it is, and how the game has ended.

import { toggle } from "../controls.js";
import { fill, html, say, swatch } from "../dom.js";
import { botName, tweaks } from "../game/sides.js";
import { botOf } from "../game/state.js";
import { variationOf } from "../game/tree.js";
import { returnText } from "./gauges.js";

/** @typedef {import("../game/state.js").State} State */

const AUTO_KEYS = ["q", "j", "", "", "", ""];

/** @param {import("./screen.js").Sources} sources @returns {import("./screen.js").Part} */
export function playersPart({ match, thinking }) {
  const status = html("p", { class: "status", role: "status" });
  const advice = html("p", { class: "note advice", "aria-live": "polite" });
  const headline = html("div", { class: "headline" }, status, advice);
  const seats = AUTO_KEYS.map((key, side) => {
    const who = html("div", { class: "who" });
    const auto = toggle(`Auto move, side ${side + 1}`, key, (auto) => match.configure(side, { auto }), "Auto");
    return { who, auto, element: html("div", { class: "seat" }, who, auto.element) };
  });

  /** @param {State} state @param {Position} position */
  function statusText(state, position) {
    const { count, turn, returns, picture } = position;
    const { sides, remark } = picture;
    const { mover, result } = match;
    if (turn === "chance" && !result) return "Chance is next";
    if (returns && !result) return endingOf(sides, returns);
    if (mover !== null) {
      const { search } = thinking.bot;
      const doing = !search ? "to move" : search.fault ? "cannot move" : "is thinking";
      const whose = !search && isYours(state, mover) ? " (you)" : "";
      return `${sides[mover]} ${doing}${whose}${remark ? `: ${remark}` : ""}`;
    }
    const verdict = result === "draw" ? "A draw" : `${sides[result === "first" ? 0 : 1]} wins`;
    const { declared, side } = state.tree[state.at];
    if (!declared && count?.lead) return `${verdict} by ${Math.abs(count.lead)}`;
    if (!declared) return remark ? `${verdict}: ${remark}` : verdict;
    return side == null ? `${verdict}, says the record` : `${verdict}: ${sides[side]} gave up`;
  }

  /** @param {State} state */
  function adviceText({ sides, tree, at }) {
    const { mover } = match;
    if (mover !== null && sides[mover].auto && !thinking.bot.search) return "Bot move plays on from here.";
    return variationOf(tree, at) === undefined ? "" : "A variation. Promote makes it the game.";
  }

  /** @type {import("./screen.js").Part["update"]} */
  const update = (state, position) => {
    const { picture, title } = position;
    for (const [side, { who, auto, element }] of seats.entries()) {
      element.hidden = side >= picture.sides.length;
      if (element.hidden) continue;
      const name = seatName(state, position, side);
      fill(
        who,
        swatch(match.colours[side]),
        html("b", {}, picture.sides[side]),
        html("span", { class: "name", title: name }, name),
        scoreBadge(position, side),
      );
      auto.show(state.sides[side].auto);
      element.classList.toggle("moving", side === match.mover);
    }
    say(status, statusText(state, position));
    say(advice, announcement(position, match.person) || adviceText(state));
    headline.classList.toggle("over", match.mover === null && position.turn !== "chance");
    document.title = `${title} · zerokiln`;
  };
  return {
    element: html("section", { class: "card" }, headline, ...seats.map(({ element }) => element)),
    update,
  };
}

/** How a game for other than two has ended. @param {string[]} sides @param {number[]} returns */
function endingOf(sides, returns) {
  if (sides.length === 1) return `The game is over, with a score of ${returnText(returns[0])}`;
  const leaders = sides.filter((_, side) => returns[side] === Math.max(...returns));
  if (leaders.length === sides.length) return "A draw";
  return leaders.length === 1 ? `${leaders[0]} wins` : `${new Intl.ListFormat("en").format(leaders)} share the win`;
}

/** What the board does not show: a pass or a swap, and a pass that a person must make. @param {Position} position @param {number | null} person */
function announcement({ moves, movers, legal, picture: { sides } }, person) {
  const ply = movers.findLastIndex((side) => side !== null);
  const last = sides[movers[ply] ?? 0];
  const done = { pass: `${last} has passed.`, swap: `${last} has swapped.` }[moves[ply]];
  const mustPass = person !== null && String(legal) === "pass" && `${sides[person]} has no move, and must pass.`;
  return [done, mustPass].filter(Boolean).join(" ");
}

/** A side's points, or while a game of Go goes on its prisoners. @param {Position} position @param {number} side */
function scoreBadge({ score, counts, tally, count }, side) {
  if (count) return html("b", { class: "score", title: "points" }, String(count.total[side]));
  if (tally) return html("span", { class: "score faint", title: "prisoners" }, `${tally.prisoners[side]} captured`);
  return score && html("b", { class: "score", title: counts }, String(score[side]));
}

/** Whether a person plays this side against bots. @param {State} state @param {number} side */
function isYours({ sides }, side) {
  return sides.length > 1 && sides.every(({ auto }, other) => auto === (other !== side));
}

/** @param {State} state @param {Position} position @param {number} side */
function seatName(state, position, side) {
  const settings = state.sides[side];
  const parts = settings.auto
    ? [settings.name, botName(settings, position), tweaks(settings, position.hard)]
    : [settings.name, isYours(state, side) ? "You" : !settings.name && botOf(state.tree, side)];
  return parts.filter(Boolean).join(" · ");
}
