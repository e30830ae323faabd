// The buttons that act on the game as a whole.

import { button } from "../controls.js";
import { arrange, html, keyed } from "../dom.js";
import { steppedByTurn, takenBack } from "../game/state.js";
import { pickFile, save } from "../records.js";
import { showScreen } from "../screens.js";
import { showSettings } from "./settings.js";

/** @param {import("./screen.js").Sources} sources @returns {import("./screen.js").Part} */
export function actionsPart({ match, setup, thinking }) {
  const undo = button("Undo", "u", () => match.apply(takenBack));
  const redo = button("Redo", "r", () => match.apply((state) => steppedByTurn(state, 1)));
  const think = button("Bot move", "b", () => match.askBot());
  const resign = button("Resign", "x", () => match.resign(), { question: "Resign this game?" });
  const others = [
    button("New game", "n", () => showScreen("new"), { face: "New" }),
    button("Open a record", "o", () => pickFile(match), { face: "Open" }),
    button("Save the game", "s", () => save(match), { face: "Save" }),
    button("Settings", ",", () => showSettings(match, setup)),
  ];
  const restore = button("Restore the previous game", "-", () => match.restore(), {
    face: "Restore last game",
    kind: "restore",
    repeats: false,
  });
  const roll = button("Let chance take its turn", "w", () => match.roll(), { face: "Roll", kind: "primary" });
  const named = html("div", { class: "row" });
  const moveButtons = keyed((move) =>
    button(`Play ${move}`, "w", () => match.play(move), { kind: "primary", repeats: false }),
  );

  /** @type {import("./screen.js").Part["update"]} */
  const update = (state, { legal, picture, turn, is_duel }) => {
    undo.disabled = steppedByTurn(state, -1) === state;
    redo.disabled = steppedByTurn(state, 1) === state;
    resign.disabled = match.mover === null || !is_duel;
    think.disabled = match.mover === null || Boolean(thinking.bot.search);
    restore.hidden = !match.canRestore;
    // Moves with nothing to click, such as a pass; and a swap, whose click nobody would guess.
    const clickable = new Set(picture.targets.filter(({ move }) => move !== "swap").map(({ move }) => move));
    const buttons = moveButtons(match.person === null ? [] : legal.filter((move) => !clickable.has(move)));
    for (const [index, { dataset }] of buttons.entries()) dataset.key = index === 0 ? "w" : "";
    arrange(named, turn === "chance" ? [roll] : buttons);
  };
  const grid = html("div", { class: "actions" }, undo, redo, think, resign, ...others);
  // This row keeps its room while it is empty, so that nothing below it moves.
  const occasional = html("div", { class: "occasional" }, named, restore);
  return { element: html("section", { class: "stack" }, grid, occasional), update };
}
