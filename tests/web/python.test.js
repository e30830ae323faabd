// The board of a game in Python. This needs the package.

import assert from "node:assert/strict";
import { resolve } from "node:path";
import test from "node:test";
import { begin, click, count, drop, moves, startServer, status, visit } from "./harness.js";

const { url } = await startServer(["--port", "0"], resolve("examples/raid.py"));

test("the rules, the options and the sides are the game's own", async (t) => {
  const page = await visit(t, url);
  await page.getByText("Red may land a raider on the rim").waitFor();
  await begin(page, "raid", "Human");
  await status(page, "Red to move: round 1 of 20");
  await count(page, ".frame .hexagon", 37);
});

test("a piece lands from its reserve, and another moves by two clicks", async (t) => {
  const page = await visit(t, url);
  await drop(page, "game.jsonl", JSON.stringify({ game: "py-raid", moves: ["2"] }));
  await status(page, "Red to move");
  await page.locator(".reserve").first().click();
  await click(page, 3, 0);
  await status(page, "White to move");
  assert.equal((await moves(page))[1], "d1");
});
