// Dice, tiles, and more than two players.

import assert from "node:assert/strict";
import test from "node:test";
import { count, drop, press, save, serve, status, type, visit } from "./harness.js";

const url = await serve();

const open = (page, game, moves) => drop(page, "game.jsonl", JSON.stringify({ game, moves }));
const savedMoves = async (page) => JSON.parse(await save(page)).moves;

test("the page rolls the dice, and a move that is taken back meets the same roll again", async (t) => {
  const page = await visit(t, url);
  await open(page, "backgammon", ["3-1", "8/5"]);
  await status(page, "to move");
  await type(page, "6/5");
  await page.locator(".moves li").nth(3).waitFor();
  const first = await savedMoves(page);
  assert.match(first[3], /^[1-6]-[1-6]$/);

  await press(page, "Undo");
  await type(page, "6/5");
  await page.locator(".moves li").nth(3).waitFor();
  assert.deepEqual(await savedMoves(page), first);
});

test("tiles slide by an arrow key and by a swipe", async (t) => {
  const page = await visit(t, url);
  await open(page, "2048", ["2@b2", "2@c2"]);
  await count(page, ".frame .tile", 2);
  await page.keyboard.press("ArrowLeft");
  await page.locator(".frame .tile", { hasText: "4" }).first().waitFor();

  const { x, y } = await page.locator(".frame svg").boundingBox();
  await page.mouse.move(x + 100, y + 200);
  await page.mouse.down();
  await page.mouse.move(x + 100, y + 300);
  await page.mouse.up();
  await page.locator(".moves li", { hasText: "down" }).waitFor();
  const slides = (await savedMoves(page)).filter((move) => !move.includes("@"));
  assert.deepEqual(slides, ["left", "down"]);
});

test("the third of three players can win", async (t) => {
  const page = await visit(t, url);
  await open(page, "dots:rows=1,cols=2,players=3", ["0", "1", "2", "4", "5"]);
  await status(page, "Green to move");
  await type(page, "3");
  await page.locator(".moves li").nth(5).waitFor();
  await type(page, "6");
  await status(page, "Green wins");
});
