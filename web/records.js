// Opening and saving games.

import { ask } from "./api.js";
import { button, field } from "./controls.js";
import { fill, html, messageOf, say, showDialog, toast } from "./dom.js";
import { recordOf } from "./game/state.js";
import { showScreen } from "./screens.js";

/** @typedef {import("./game/match.js").Match} Match */

const RESULTS = { first: "1–0", draw: "½–½", second: "0–1" };

/** The server refuses more. */
const MOST_BYTES = 4 << 20;

/** Opens a file's game, after asking which if it has several. @param {File} file @param {Match} match */
async function openFile(file, match) {
  const extension = /\.(\w+(\.gz|\.zst)?)$/i.exec(file.name)?.[1] ?? "jsonl";
  const named = (/** @type {string} */ text) => text.replaceAll(`the file.${extension}`, () => file.name);
  try {
    const found = await readGames(extension, await contentsOf(file), file.name);
    if (!found) return;
    const { games, fault } = found;
    const loss = fault ? `Some games were left out. ${named(fault)}` : "";
    const game = games.length === 1 ? games[0] : await chooseGame(file.name, games, loss);
    if (!game || !(await match.open(game))) return;
    showScreen("play");
    const warnings = [games.length === 1 && loss, ...(game.warnings ?? []).map(named)].filter(Boolean);
    if (warnings.length) toast(warnings.join(" "));
  } catch (error) {
    toast(named(messageOf(error)));
  }
}

/**
 * A file's games, after asking whether it holds Go or Gomoku if it does not say. Nothing if the user has cancelled.
 * @param {string} extension
 * @param {Blob} contents
 * @param {string} title
 * @returns {Promise<{ games: GameRecord[], fault: string | null } | undefined>}
 */
async function readGames(extension, contents, title) {
  const found = await ask(`open/${extension}`, contents);
  if (!found.games.some((/** @type {GameRecord} */ game) => game.is_guessed)) return found;
  const buttons = ["Go", "Gomoku"].map((name, index) =>
    button(name, String(index + 1), () => dialog.close(name.toLowerCase())),
  );
  const question = html("p", {}, "The file does not say which game it holds.");
  const dialog = showDialog(title, question, html("div", { class: "row" }, ...buttons));
  await new Promise((resolve) => dialog.addEventListener("close", resolve));
  return dialog.returnValue ? ask(`open/${extension}/${dialog.returnValue}`, contents) : undefined;
}

/** Sending a folder would fail just as if the server were gone. @param {File} file */
async function contentsOf(file) {
  const bytes = await file
    .slice(0, MOST_BYTES + 1)
    .arrayBuffer()
    .catch(() => null);
  // In some browsers a folder reads as an empty file.
  if (!bytes?.byteLength)
    throw new Error(`${file.name} is a folder, is empty or cannot be read. Choose a file of games.`);
  return new Blob([bytes]);
}

/** @param {string} title @param {GameRecord[]} games @param {string} loss @returns {Promise<GameRecord | undefined>} */
function chooseGame(title, games, loss) {
  const options = games.map(({ game, players, moves, date, result, declared }, index) => {
    const outcome = result ?? declared;
    const names = players?.map((name) => name || "?").join(" – ");
    // In chess, a move is one of each side.
    const length = game.startsWith("chess") ? Math.ceil(moves.length / 2) : moves.length;
    // A narrow screen cuts off the end.
    const facts = [outcome && RESULTS[outcome], date, names, `${length} ${length === 1 ? "move" : "moves"}`].filter(
      Boolean,
    );
    return html("option", { value: index }, `${index + 1}. ${facts.join(" · ")}`);
  });
  const list = html("select", { size: 12, autofocus: true, "aria-label": "The games" });
  const count = html("p", { class: "faint" });
  const filter = field("Find", "/", () => {}, { placeholder: "A name, a year or a result" });
  const narrow = () => {
    const words = filter.input.value.toLowerCase().replaceAll("-", "–").split(" ");
    const text = (/** @type {HTMLOptionElement} */ option) => option.text.toLowerCase().replaceAll("-", "–");
    const found = options.filter((option) => words.every((word) => text(option).includes(word)));
    fill(list, ...found);
    list.selectedIndex = 0;
    say(count, `${found.length.toLocaleString("en")} of ${games.length.toLocaleString("en")} games`);
  };
  filter.input.addEventListener("input", narrow);
  narrow();

  const pick = button("Open this game", "Enter", () => list.value && dialog.close(list.value), { kind: "primary" });
  filter.input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    // Or the key would press whichever button gets the focus back.
    event.preventDefault();
    pick.click();
  });
  list.addEventListener("dblclick", () => pick.click());
  const warning = loss && html("p", { class: "wrong", role: "alert" }, loss);
  const dialog = showDialog(title, warning, filter.element, list, count, pick);
  dialog.classList.add("wide");
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => resolve(dialog.returnValue ? games[Number(dialog.returnValue)] : undefined)),
  );
}

/** @param {Match} match */
export function pickFile(match) {
  const input = html("input", { type: "file", accept: ".jsonl,.pgn,.sgf,.psq,.t1,.T1,.tsgf,.ggf,.obf,.txt,.gz,.zst" });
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

/** Downloads the whole game, with its variations, in its own format. @param {Match} match */
export async function save(match) {
  const saved = match.state;
  if (!saved) return;
  try {
    const { name, text } = await ask("save", recordOf(saved));
    const href = URL.createObjectURL(new Blob([text]));
    html("a", { href, download: name }).click();
    URL.revokeObjectURL(href);
    match.apply((state) => (state.tree === saved.tree ? { ...state, isSaved: true } : state));
  } catch (error) {
    toast(error);
  }
}
