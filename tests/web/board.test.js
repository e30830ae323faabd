import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import test from "node:test";
import {
  alert,
  begin,
  click,
  count,
  drop,
  moves,
  play,
  press,
  program,
  serve,
  startServer,
  status,
  visit,
} from "./harness.js";

const url = await serve();

test("Gomoku is clicked through to a win, and the move list jumps", async (t) => {
  const page = await visit(t, url);
  await begin(page, "Gomoku", "Human");
  await play(
    page,
    ...[3, 4, 5, 6].flatMap((x) => [
      [x, 7],
      [x, 9],
    ]),
    [7, 7],
  );
  await status(page, "Black wins");
  await page.locator(".moves li").nth(2).click();
  await count(page, ".frame .piece", 3);
  await page.keyboard.press("End");
  await count(page, ".frame .winning", 1);
});

test("Connect Four takes a click anywhere in a column, and undo takes back both moves against a bot", async (t) => {
  const page = await visit(t, url);
  await begin(page, "Connect Four", "Hard");
  await play(page, [3, 0]);
  await count(page, ".frame .piece", 2);
  assert.equal((await moves(page))[0], "4");
  await page.keyboard.press("h");
  await page.locator(".heat").first().waitFor();
  await press(page, "Undo");
  await count(page, ".frame .piece", 0);
  await press(page, "Redo");
  await count(page, ".frame .piece", 2);
  await press(page, "Resign");
  await status(page, "Yellow wins: Red gave up");
});

test("in Dots and Boxes a box gives another move", async (t) => {
  const page = await visit(t, url);
  await begin(page, "Dots and Boxes", "Human", { Rows: "1", Cols: "1" });
  await play(page, [1, 0], [3, 0], [0, 1], [4, 1], [1, 4], [3, 4], [0, 3], [4, 3], [2, 1], [2, 3], [1, 2]);
  await count(page, ".frame .box", 2);
  await play(page, [3, 2]);
  await status(page, "Blue wins");
});

test("in Go a stone is captured, and two passes end the game", async (t) => {
  const page = await visit(t, url);
  await begin(page, "Go", "Human");
  await play(page, [1, 8], [0, 8], [0, 7]);
  assert.deepEqual(await moves(page), ["b1", "a1", "a2"]);
  await count(page, ".frame .piece", 2);
  await press(page, "Play pass");
  await count(page, ".moves li", 4);
  await press(page, "Play pass");
  await status(page, "Black wins");
});

test("Othello shows the legal moves", async (t) => {
  const page = await visit(t, url);
  await begin(page, "Othello", "Human");
  await count(page, ".frame .hint", 4);
  await play(page, [5, 4]);
  assert.deepEqual(await moves(page), ["f5"]);
  await count(page, ".frame .hint", 3);
});

test("in Hex a click finds its hexagon, and one on the first stone swaps", async (t) => {
  const page = await visit(t, url);
  await begin(page, "Hex", "Human");
  const c4 = [2 + 3 / 2, 3 * Math.sqrt(0.75)];
  await play(page, c4, c4);
  assert.deepEqual(await moves(page), ["c4", "swap"]);
  await count(page, ".frame .edge", 4);
});

test("the built-in model answers in tic-tac-toe", async (t) => {
  const page = await visit(t, url);
  await begin(page, "Tic-tac-toe", "Hard");
  await play(page, [0, 0]);
  await count(page, ".frame .piece .written", 2);
  assert.deepEqual(await moves(page), ["a1", "b2"]);
});

test("in TwixT a click on the first peg swaps, and links appear", async (t) => {
  const page = await visit(t, url);
  await begin(page, "TwixT", "Human");
  await play(page, [4, 14], [4, 14], [9, 9], [15, 6]);
  assert.deepEqual(await moves(page), ["e15", "swap", "j10", "p7"]);
  await count(page, ".frame .link:not(.ghost)", 1);
  await page.keyboard.press("g");
  await count(page, ".frame .guide", 8);
});

test("chess offers a promotion, and is saved as PGN", async (t) => {
  const page = await visit(t, url);
  await begin(page, "Chess", "Human", { Fen: "7k/P5pp/8/8/8/8/8/K7 w - - 0 1" });
  await click(page, 0, 1);
  await click(page, 0, 0);
  await press(page, "a7a8r");
  await status(page, "White wins");
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Save the game")]);
  assert.equal(download.suggestedFilename(), "chess.pgn");
  assert.match(readFileSync(await download.path(), "utf8"), /1\. a8=R# 1-0/);
});

test("a user's own game appears, with its two-part moves and its pass", async (t) => {
  const page = await visit(t, (await startServer(["--port", "0"], join(dirname(program), "examples/isola"))).url);
  await begin(page, "isola", "Easy");
  await play(page, [2, 4, 2, 3]);
  await press(page, "Play pass");
  await count(page, ".moves li", 4);
});

test("a search shows its progress and its line, and can be accepted and cancelled", async (t) => {
  const page = await visit(t, url);
  await begin(page, "TwixT", "Hard");
  await page.keyboard.press("l");
  await press(page, "Settings");
  await page.getByLabel("Simulations").press("End");
  await press(page, "Close");
  await play(page, [1, 1]);
  await page.locator(".frame .step").first().waitFor();
  await press(page, "Accept");
  await count(page, ".moves li", 2);
  await status(page, "Red to move");
  await page.keyboard.press("b");
  await count(page, ".moves li", 3);
  await status(page, "Black is thinking");
  await press(page, "Cancel");
  await status(page, "Black to move");
  assert.equal(await page.getByLabel("Auto move, side 2").isChecked(), false);
  assert.equal((await moves(page)).length, 3);
});

test("two bots play a game out, and settings are remembered until they are reset", async (t) => {
  const page = await visit(t, url);
  await begin(page, "Dots and Boxes", "Hard", { Rows: "0", Cols: "0" });
  await page.keyboard.press("q");
  await status(page, "Red wins");
  await page.keyboard.press(",");
  await page.keyboard.press("Shift+S");
  const other = await visit(t, url, page.context());
  await begin(other, "Dots and Boxes", "Human");
  await other.keyboard.press(",");
  await other.locator("dialog output").first().getByText("200").waitFor();
  await press(other, "Reset all settings");
  await other.locator("dialog output").first().getByText("400").waitFor();
});

test("a record is picked or dropped, gets its value history, and its names stay text", async (t) => {
  const page = await visit(t, url);
  const name = "<img src=x onerror=alert(1)>";
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), press(page, "Open a record")]);
  const buffer = Buffer.from(`(;GM[4];B[aa])(;GM[4]SZ[9]PB[${name}]C[<script>];B[ee];W[ef];B[fe])`);
  await chooser.setFiles({ name: "two games.SGF", mimeType: "text/plain", buffer });
  await page.getByLabel("The games").selectOption({ index: 1 });
  await press(page, "Open this game");
  await page.locator('.history[data-points="4"]').waitFor();
  assert.equal(await page.locator(".name").first().textContent(), name);
  await drop(page, "fool.pgn", "1. f3 e5 2. g4 Qh4#");
  await status(page, "Black wins");
});

test("a record that is easily misread opens right, and what it has lost is told", async (t) => {
  const page = await visit(t, url);
  await drop(page, "on.pgn", "1. Nf3 Nf6 2. Ng1 Ng8 3. Nf3 Nf6 4. Ng1 Ng8 5. f3 e5 6. g4 Qh40-1");
  await status(page, "Black wins");
  await count(page, ".moves li", 12);
  await drop(page, "set up.sgf", "(;GM[4]CA[GB2312]PB[\xd5\xc5\xc8\xfd]AB[hh][ih]AW[aa][ba]PL[W])");
  await status(page, "White");
  await page.locator(".name", { hasText: "张三" }).waitFor();
  await drop(page, "names.pgn", '[White "M\xfcller"] 1. e4 1-0');
  await alert(page, "--encoding");
  await drop(page, "cut.pgn", '[Result "1-0"] 1. e4 e5 2.');
  await alert(page, "cut.pgn, game 1: the game is cut off");
  await drop(page, "two.pgn", "1. e5 * 1. d4 *");
  await alert(page, "Some games were left out");
});

test("tabs play their own games, a reload keeps each, and the keyboard alone can play", async (t) => {
  const first = await visit(t, url);
  const second = await visit(t, url, first.context());
  await begin(first, "Gomoku", "Human");
  await begin(second, "Connect Four", "Human");
  await play(second, [0, 0]);
  await first.locator(".frame").focus();
  for (const key of ["ArrowRight", "ArrowUp", "Enter"]) await first.keyboard.press(key);
  await count(first, ".moves li", 1);
  for (const page of [first, second]) await page.reload().then(() => status(page, "to move"));
  assert.deepEqual([await moves(first), await moves(second)], [["i7"], ["1"]]);
});

test("every button, switch and slider has a shortcut of its own, which ? lists", async (t) => {
  const page = await visit(t, url);
  const check = async (scope) => {
    const keys = await page
      .locator(scope)
      .locator("button, input:not([type=radio]), [role=radiogroup]")
      .filter({ visible: true })
      .evaluateAll((controls) => controls.map((control) => control.dataset.key));
    assert.ok(keys.length > 8 && keys.every(Boolean) && new Set(keys).size === keys.length, String(keys));
    await page.keyboard.press("?");
    assert.ok((await page.locator(".shortcuts li").count()) >= keys.length - 1);
    await page.keyboard.press("Escape");
  };
  await page.getByRole("button", { name: "Start" }).waitFor();
  await check("body");
  await begin(page, "TwixT", "Hard");
  await check("body");
  await press(page, "Settings");
  await check("dialog");
});

test("undo takes back a resignation, and redo brings it back", async (t) => {
  const page = await visit(t, url);
  await begin(page, "Connect Four", "Human");
  await play(page, [3, 0]);
  await press(page, "Resign");
  await status(page, "Yellow gave up");
  await press(page, "Undo");
  await status(page, "Yellow to move");
  await press(page, "Redo");
  await status(page, "Yellow gave up");
});

test("a typed option shows on its slider, yields to it, and its model is offered for the next game", async (t) => {
  const page = await visit(t, url);
  await begin(page, "Connect Four", "Hard");
  await press(page, "Settings");
  await page.getByLabel("Model or player").fill("connect4:sims=50");
  await page.keyboard.press("Enter");
  await page.locator(".seat", { hasText: "connect4 · sims 50" }).waitFor();
  await page.getByLabel("Simulations").press("ArrowLeft");
  await page.locator(".seat", { hasText: "connect4 · sims 25" }).waitFor();
  await press(page, "Close");
  await press(page, "New game");
  assert.equal(await page.getByLabel("Player", { exact: true }).inputValue(), "connect4");
});
