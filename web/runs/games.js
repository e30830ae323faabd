// One run's latest games of self-play. A card never shows another run than its own.

import { ask } from "../api.js";
import { boardOf } from "../boards/choice.js";
import { button } from "../controls.js";
import { fill, html, messageOf, say, toast } from "../dom.js";
import { usualColours } from "../game/sides.js";
import { returnText } from "../play/gauges.js";

/** @param {string} name */
export function gamesCard(name) {
  const holder = html("div", { class: "miniature" });
  const caption = html("p", { class: "faint" });
  const fault = html("p", { class: "wrong note" });
  /** The newest first. @type {GameRecord[]} */
  let games = [];
  /** The version of the run whose games those are. @type {Run | null} */
  let loaded = null;
  let index = 0;
  let ply = 0;
  let latestRequest = 0;

  /** @param {number} toGame */
  async function go(toGame, toPly = Infinity) {
    index = (toGame + games.length) % games.length;
    const { game, moves, declared, returns } = games[index];
    ply = Math.min(Math.max(toPly, 0), moves.length);
    const number = ++latestRequest;
    /** @type {Position} */
    const { picture } = await ask("position", { game, moves: moves.slice(0, ply) });
    if (number !== latestRequest) return;
    const verdict = declared === "draw" ? "drawn" : `${picture.sides[declared === "first" ? 0 : 1]} won`;
    const ending = declared ? verdict : `ending with ${(returns ?? []).map(returnText).join(" to ")}`;
    fill(holder, boardOf(picture, { colours: usualColours(picture), lastMove: true }).element);
    say(caption, `Game ${index + 1} of ${games.length}, ${ending} · move ${ply} of ${moves.length}`);
  }

  /** A game that is being stepped through stays on the board, behind the new ones. @param {GameRecord[]} found */
  async function take(found) {
    const studied = games.length && (index > 0 || ply < games[0].moves.length) ? games[index] : null;
    const place = found.findIndex(({ moves }) => String(moves) === String(studied?.moves));
    games = studied && place < 0 ? [...found, studied] : found;
    if (studied) await go(place < 0 ? found.length : place, ply);
    else if (games.length) await go(0);
  }

  /** @param {string} label @param {string} key @param {string} face @param {() => Promise<void>} act */
  const step = (label, key, face, act) => button(label, key, () => act().catch(toast), { face, kind: "quiet" });
  const controls = html(
    "div",
    { class: "row stepper" },
    step("To the start", "Home", "«", () => go(index, 0)),
    step("One move back", "ArrowLeft", "‹", () => go(index, ply - 1)),
    step("One move on", "ArrowRight", "›", () => go(index, ply + 1)),
    step("To the end", "End", "»", () => go(index)),
    step("Newest game", "n", "Newest", () => go(0)),
    step("Newer game", "u", "Newer", () => go(index - 1)),
    step("Older game", "j", "Older", () => go(index + 1)),
  );
  const heading = html("h2", {}, "Recent self-play", html("span", { class: "faint" }, ` ${name}`));
  const element = html("section", { class: "card", hidden: true }, heading, fault, holder, caption, controls);

  /** @param {Run} run */
  async function show(run) {
    if (run === loaded) return;
    try {
      await take(await ask("run/games", { name }));
      loaded = run;
      say(fault, "");
    } catch (error) {
      say(fault, messageOf(error));
    }
    controls.hidden = !games.length;
    element.hidden = !games.length && !fault.textContent;
  }
  return { element, show };
}
