// A close look at one run: its checkpoints with their kernels, and its latest games.

import { ask, request } from "./api.js";
import { Board } from "./board.js";
import { button, slider, steps } from "./controls.js";
import { fill, html, toast } from "./dom.js";
import { usualColours } from "./sides.js";

/** @typedef {{ element: HTMLElement, show: (run: Run) => void }} Closeup */

/** @param {import("./match.js").Match} match @returns {Closeup} */
export function checkpointsCard(match) {
  const [image, holder, heading] = [
    html("img", { class: "kernels", alt: "The first layer's kernels" }),
    html("div"),
    html("h2"),
  ];
  let [game, checkpoint, latest] = ["", "", ""];
  const pick = async (/** @type {string} */ name) => {
    checkpoint = name;
    const png = await (await request("kernels", { name })).blob();
    if (checkpoint !== name) return;
    URL.revokeObjectURL(image.src);
    image.src = URL.createObjectURL(png);
  };
  const play = button(
    "Play this checkpoint",
    "g",
    async () => {
      await match.begin({ game, moves: [] }, [
        { auto: false, player: "" },
        { auto: true, player: checkpoint },
      ]);
      location.hash = "#play";
    },
    { kind: "primary" },
  );
  const element = html("section", { class: "card" }, heading, image, holder, play);
  const show = (/** @type {Run} */ { name, checkpoints, game: ofRun }) => {
    element.hidden = !checkpoints.length;
    if (element.hidden) return;
    // The slider follows the run unless it has been moved back.
    const index =
      checkpoint !== latest && checkpoints.includes(checkpoint)
        ? checkpoints.indexOf(checkpoint)
        : checkpoints.length - 1;
    const number = (/** @type {number} */ index) => String(Number(/(\d+)\.safetensors$/.exec(checkpoints[index])?.[1]));
    const control = slider(
      "Checkpoint",
      "k",
      steps(0, checkpoints.length - 1),
      (index) => pick(checkpoints[index]).catch(toast),
      number,
    );
    [game, latest] = [ofRun, checkpoints[checkpoints.length - 1]];
    control.show(index);
    fill(holder, control.element);
    fill(heading, "First-layer kernels", html("span", { class: "faint" }, ` ${name}`));
    pick(checkpoints[index]).catch(toast);
  };
  return { element, show };
}

/** @returns {Closeup} */
export function gamesCard() {
  const [holder, caption, heading] = [html("div", { class: "miniature" }), html("p", { class: "faint" }), html("h2")];
  /** @type {GameRecord[]} */
  let games = [];
  let [name, index, ply, latestRequest] = ["", 0, 0, 0];
  const go = async (/** @type {number} */ toGame, toPly = Number.POSITIVE_INFINITY) => {
    index = (toGame + games.length) % games.length;
    const [{ game, moves, declared }, number] = [games[index], ++latestRequest];
    ply = Math.min(Math.max(toPly, 0), moves.length);
    /** @type {Position} */
    const { picture } = await ask("position", { game, moves: moves.slice(0, ply) });
    if (number !== latestRequest) return;
    const ending = declared === "draw" ? "drawn" : `${picture.sides[declared === "first" ? 0 : 1]} won`;
    fill(holder, new Board(picture, { colours: usualColours(picture), lastMove: true }).element);
    caption.textContent = `Game ${index + 1} of ${games.length}, ${ending} · move ${ply} of ${moves.length}`;
  };
  const step = (
    /** @type {string} */ label,
    /** @type {string} */ key,
    /** @type {string} */ face,
    /** @type {() => Promise<void>} */ act,
  ) => button(label, key, () => act().catch(toast), { face, kind: "quiet" });
  const controls = html(
    "div",
    { class: "row stepper" },
    step("To the start", "Home", "«", () => go(index, 0)),
    step("One move back", "ArrowLeft", "‹", () => go(index, ply - 1)),
    step("One move on", "ArrowRight", "›", () => go(index, ply + 1)),
    step("To the end", "End", "»", () => go(index)),
    step("Newer game", "u", "Newer", () => go(index - 1)),
    step("Older game", "j", "Older", () => go(index + 1)),
  );
  const element = html("section", { class: "card", hidden: true }, heading, holder, caption, controls);
  const load = async (/** @type {Run} */ run) => {
    // A game that is being stepped through stays.
    if (run.name === name && games.length && (index > 0 || ply < games[0].moves.length)) return;
    name = run.name;
    const found = await ask("run/games", { name });
    if (name !== run.name) return;
    games = found;
    element.hidden = !games.length;
    fill(heading, "Recent self-play", html("span", { class: "faint" }, ` ${name}`));
    if (games.length) await go(0);
  };
  return { element, show: (run) => load(run).catch(toast) };
}
