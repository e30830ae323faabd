// Opening and saving games.

import { ask } from "./api.js";
import { button } from "./controls.js";
import { html, showDialog, toast } from "./dom.js";

/** @typedef {import("./match.js").Match} Match */

/** Opens a file's game for both sides to be moved by hand, after asking which if it has several. @param {File} file @param {Match} match */
export async function openFile(file, match) {
  const extension = /\.(\w+(\.gz|\.zst)?)$/i.exec(file.name)?.[1] ?? "jsonl";
  const named = (/** @type {string} */ text) => text.replace(`the file.${extension}`, () => file.name);
  try {
    /** @type {{ games: GameRecord[], fault: string | null }} */
    const { games, fault } = await ask(`open/${extension}`, file);
    const open = async (/** @type {GameRecord} */ game) => {
      await match.begin(game, [
        { auto: false, player: "" },
        { auto: false, player: "" },
      ]);
      location.hash = "#play";
      if (game.warnings?.length) toast(game.warnings.map(named).join(" "));
    };
    if (fault) toast(`Some games were left out. ${named(fault)}`);
    if (games.length === 1) return await open(games[0]);
    const describe = (/** @type {GameRecord} */ { players, moves }, /** @type {number} */ index) =>
      html(
        "option",
        {},
        `${index + 1}. ${players?.map((name) => name || "?").join(" – ") ?? ""} (${moves.length} moves)`,
      );
    const list = html("select", { size: 10, autofocus: true, "aria-label": "The games" }, ...games.map(describe));
    list.selectedIndex = 0;
    const pick = button(
      "Open this game",
      "Enter",
      () => {
        dialog.close();
        open(games[list.selectedIndex]);
      },
      { kind: "primary" },
    );
    list.addEventListener("dblclick", () => pick.click());
    const dialog = showDialog(file.name, list, pick);
  } catch (error) {
    toast(named(error instanceof Error ? error.message : String(error)));
  }
}

/** @param {Match} match */
export function pickFile(match) {
  const input = html("input", { type: "file", accept: ".jsonl,.pgn,.sgf,.psq,.t1,.T1,.tsgf,.txt,.gz,.zst" });
  input.addEventListener("change", () => input.files?.[0] && openFile(input.files[0], match));
  input.click();
}

/** @param {Match} match */
export function acceptDroppedFiles(match) {
  document.addEventListener("dragover", (event) => event.preventDefault());
  document.addEventListener("drop", (event) => {
    event.preventDefault();
    if (event.dataTransfer?.files[0]) openFile(event.dataTransfer.files[0], match);
  });
}

/** Downloads the whole game in its own format. @param {Match} match */
export async function save(match) {
  const { name, text } = await ask("save", { ...match.state, players: [0, 1].map((side) => match.nameOf(side)) });
  const href = URL.createObjectURL(new Blob([text]));
  html("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}
