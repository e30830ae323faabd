// The board of a game in Python. This needs the package.

import assert from "node:assert/strict";
import { resolve } from "node:path";
import test from "node:test";
import { begin, click as clickAt, count, drop, moves, startServer, status, visit } from "./harness.js";

const { url } = await startServer(["--port", "0"], resolve("examples/raid.py"));

test("the rules, the options and the sides are the game's own", async (t) => {
  const page = await visit(t, url);
  await page.getByText("Red may land a raider on the rim").waitFor();
  await begin(page, "raid", "Human");
  await status(page, "Red to move: round 1 of 20");
  await count(page, ".frame .hexagon", 37);
});

test("a piece lands from its reserve", async (t) => {
  const page = await visit(t, url);
  await drop(page, "game.jsonl", JSON.stringify({ game: "py-raid", moves: ["2"] }));
  await status(page, "Red to move");
  await page.locator(".frame .reserve").click({ force: true });
  await click(page, 3, 0);
  await status(page, "White to move");
  assert.equal((await moves(page))[1], "d1");
});

test("a piece moves by two clicks", async (t) => {
  const page = await visit(t, url);
  await drop(page, "game.jsonl", JSON.stringify({ game: "py-raid", moves: ["2", "d1", "6"] }));
  await count(page, ".frame .die[data-pips='6']", 1);
  await click(page, 4, 3);
  await click(page, 6, 3);
  await status(page, "Red to move");
  assert.equal((await moves(page))[3], "e4-g4");
});

/** Each row of hexagons lies half a cell to the right of the one above. */
function click(page, x, y) {
  return clickAt(page, x + y / 2, (y * Math.sqrt(3)) / 2);
}
