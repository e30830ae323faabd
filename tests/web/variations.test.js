// Nothing that is done at an earlier position harms the game.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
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
  save,
  serve,
  sideMoves,
  status,
  type,
  visit,
} from "./harness.js";

const url = await serve();

const FOOL = '[White "Ada"] [Black "Bo"] [Date "1999.12.31"] 1. e4 e5 2. Nf3 Nc6 0-1';
const WON = ["1", "2", "1", "2", "1", "2", "1"];

/** Goes to a move of the main line, and waits until the page shows it. */
async function toMove(page, number) {
  const item = page.locator(".moves > ol > li").nth(number - 1);
  await item.click();
  await item.and(page.locator("[aria-current]")).waitFor();
}

const python = (script, input) => execFileSync("python3", ["-c", script], { input, encoding: "utf8" }).trim();

/** A game of Connect Four that Red has won, in which Yellow is now a bot. */
async function wonGame(t) {
  const page = await visit(t, url);
  await begin(page, "Connect Four", "Human");
  for (const [number, column] of WON.entries()) {
    await page.keyboard.press(column);
    await count(page, ".moves li", number + 1);
  }
  await page.getByLabel("Auto move, side 2").check();
  await status(page, "Red wins");
  return page;
}

test("resigning at an earlier move is a side line", async (t) => {
  const page = await wonGame(t);
  await toMove(page, 2);
  await status(page, "Red to move");
  await press(page, "Resign");
  await status(page, "Red gave up");
  assert.deepEqual(await moves(page), WON);
  assert.deepEqual(await sideMoves(page), ["Red resigns"]);
  assert.equal(JSON.parse(await save(page)).result, "first");
});

test("neither Reset nor a click plays for the bot at an earlier move", async (t) => {
  const page = await wonGame(t);
  await toMove(page, 1);
  await status(page, "Yellow to move");
  await press(page, "Settings");
  await press(page, "Reset all settings");
  await press(page, "Close");
  await click(page, 5, 0);
  await press(page, "One move on");
  await count(page, ".frame .piece", 2);
  assert.deepEqual(await moves(page), WON);
  assert.deepEqual(await sideMoves(page), []);
});

test("a bot answers in a side line, which can be left, promoted, deleted and brought back", async (t) => {
  const page = await wonGame(t);
  await toMove(page, 2);
  await status(page, "Red to move");
  await click(page, 6, 0);
  await count(page, ".variation li", 2);
  const variation = await sideMoves(page);
  assert.deepEqual(await moves(page), WON);

  await press(page, "To the start");
  await press(page, "Back to the main line");
  await press(page, "To the end");
  await status(page, "Red wins");
  await press(page, "Next variation");
  await press(page, "Make this the main line");
  await count(page, ".variation li", 5);
  assert.deepEqual(await moves(page), ["1", "2", ...variation]);

  await page.locator(".variation li").last().click();
  await press(page, "Delete this variation");
  await count(page, ".variation", 0);
  await press(page, "Bring back the deleted variation");
  await count(page, ".variation li", 5);
});

test("Bot move in a record leaves its moves, names and result, and python-chess reads the variations", async (t) => {
  const page = await visit(t, url);
  await drop(page, "a.pgn", FOOL.replace("e5", "e5 (1... c5 2. Nf3 (2. c3))"));
  await status(page, "Black wins, says the record");
  assert.deepEqual(await sideMoves(page), ["c5", "Nf3", "c3"]);
  await toMove(page, 2);
  await type(page, "a3");
  await count(page, ".variation li", 4);
  await press(page, "Bot move");
  await count(page, ".variation li", 5);
  await press(page, "Resign");
  await status(page, "White gave up");

  const text = await save(page);
  const script = `import sys, chess.pgn
game = chess.pgn.read_game(sys.stdin)
def leaves(node): return sum(map(leaves, node.variations)) or 1
print(game.errors, *(game.headers[key] for key in ["White", "Black", "Date", "Result"]), *game.mainline_moves(), leaves(game))`;
  assert.equal(python(script, text), "[] Ada Bo 1999.12.31 0-1 e2e4 e7e5 g1f3 b8c6 4");
  await drop(page, "again.pgn", text);
  await status(page, "says the record");
  assert.equal(await save(page), text);
});

test("sgfmill reads the variations of a game of Go", async (t) => {
  const page = await visit(t, url);
  await begin(page, "Go", "Human");
  await play(page, [2, 2], [6, 6], [2, 6]);
  await toMove(page, 1);
  await status(page, "White to move");
  await play(page, [4, 4], [3, 3]);
  const script = `import sys
from sgfmill import sgf
game = sgf.Sgf_game.from_bytes(sys.stdin.buffer.read())
def line(node): return node.get_raw(node.get_move()[0].upper()).decode() + "".join(f"({line(child)})" for child in node)
print(line(game.get_root()[0]))`;
  assert.equal(python(script, await save(page)), "cc(gg(cg))(ee(dd))");
});

test("Undo and Redo pass through a result like a move", async (t) => {
  const page = await visit(t, url);
  await drop(page, "a.pgn", FOOL);
  for (const _ of [1, 2, 3]) await press(page, "Undo");
  await count(page, ".moves > ol > li:nth-child(2)[aria-current]", 1);
  await press(page, "To the end");
  assert.match(await save(page), /Nc6 0-1/);

  await press(page, "New game");
  await begin(page, "Connect Four", "Human");
  await play(page, [3, 0]);
  await press(page, "Resign");
  await status(page, "gave up");
  for (const name of ["Undo", "Undo"]) await press(page, name);
  await status(page, "Red to move");
  await press(page, "Redo");
  await status(page, "Yellow to move");
  await press(page, "Redo");
  await status(page, "Yellow gave up");
});

test("a new game or a damaged file says what it does, and the unsaved game can be brought back", async (t) => {
  const page = await wonGame(t);
  await drop(page, "junk.sgf", "(;GM[4]SZ[15];B[hh");
  await alert(page, "junk.sgf");
  assert.deepEqual(await moves(page), WON);
  await drop(page, "cut.pgn", '[Result "1-0"] 1. e4 e5 2.');
  await alert(page, "cut off");
  await press(page, "New game");
  await begin(page, "Hex", "Human");
  await page.reload();
  await press(page, "Restore the previous game");
  await status(page, "Red wins");
  assert.deepEqual(await moves(page), WON);
});

test("a record's names are its own, and Reset keeps them and the opponent", async (t) => {
  const page = await visit(t, url);
  const reset = async () => {
    for (const name of ["Settings", "Reset all settings", "Close"]) await press(page, name);
  };
  const names = () => page.locator(".name").allTextContents();
  await begin(page, "Chess", "Easy");
  await press(page, "Settings");
  await page.getByRole("radio", { name: "White" }).check();
  await page.getByLabel("Name").fill("Cy");
  await press(page, "Close");
  await reset();
  assert.deepEqual(await names(), ["Cy · You", "Easy"]);

  await drop(page, "a.pgn", FOOL);
  await status(page, "says the record");
  await reset();
  assert.deepEqual(await names(), ["Ada", "Bo"]);
  await drop(page, "b.pgn", "1. d4 *");
  await status(page, "Black to move");
  assert.deepEqual(await names(), ["", ""]);
  assert.match(await save(page), /White "\?"\]\n\[Black "\?"/);
});

test("a bot is named in a saved game only for a side whose moves in the main line are all its own", async (t) => {
  const page = await visit(t, url);
  await drop(page, "a.pgn", "1. e4 e5 2. Nf3 *");
  await page.getByLabel("Auto move, side 2").check();
  await count(page, ".moves li", 4);
  assert.match(await save(page), /Black "\?"/);
  await press(page, "To the start");
  await count(page, ".moves [aria-current]", 0);
  await type(page, "d4");
  await count(page, ".variation li", 2);
  await press(page, "Make this the main line");
  await count(page, ".variation li", 4);
  assert.match(await save(page), /Black "Hard \(chess\)"/);
});
