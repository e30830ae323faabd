// The page shows the run that was named, says whose opinions it shows, and does only what was meant.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import {
  alert,
  begin,
  count,
  drop,
  folder,
  moves,
  play,
  press,
  run,
  save,
  serve,
  sideMoves,
  status,
  type,
  visit,
} from "./harness.js";

const url = await serve();
const placeOf = (page, name) => page.getByRole("button", { name, exact: true }).boundingBox();

test("a run that is named is the opponent and the judge", async (t) => {
  writeFileSync(join(folder, "tiny.toml"), 'game = "gomoku:size=6,row=4"\nevaluation.every_share = 1');
  await run("train", "tiny.toml", "--run", "mine", "--games", "2");
  const page = await visit(t, await serve("mine"));
  await press(page, "Start");
  await page.getByText("Hard (mine)").waitFor();
  await page.getByText("Model: mine", { exact: true }).waitFor();
});

test("the evaluation says that its model has learned another board", async (t) => {
  const page = await visit(t, url);
  await begin(page, "Gomoku", "Human", { Size: "4" });
  await page.getByText("which has learned gomoku:size=9").waitFor();
});

test("a bot keeps its game's own exploration, and its moves are in the game's notation", async (t) => {
  const page = await visit(t, url);
  await begin(page, "Chess", "Hard");
  const asked = page.waitForRequest(/api\/search$/);
  await type(page, "g1f3");
  assert.doesNotMatch((await asked).postDataJSON().player, /cpuct/);
  await count(page, ".moves li", 2);
  assert.equal((await moves(page))[0], "Nf3");
  assert.deepEqual(await page.locator(".moves small").allTextContents(), ["1", "1"]);
});

test("a double click passes once, the pass is announced, and no button moves", async (t) => {
  const page = await visit(t, url);
  await begin(page, "Go", "Human");
  const back = await placeOf(page, "One move back");
  await page.getByRole("button", { name: "Play pass" }).dblclick({ delay: 100 });
  await page.getByText("Black has passed.").waitFor();
  assert.deepEqual(await moves(page), ["pass"]);
  await press(page, "Play pass");
  await status(page, "wins");
  assert.deepEqual(await placeOf(page, "One move back"), back);
});

test("after a take-back against a bot, what is played is the game", async (t) => {
  const page = await visit(t, url);
  await begin(page, "Gomoku", "Easy");
  await play(page, [4, 4]);
  await count(page, ".moves li", 2);
  await press(page, "Undo");
  await status(page, "Black to move");
  await play(page, [7, 7]);
  await count(page, ".moves li", 4);
  assert.deepEqual([(await moves(page))[0], (await sideMoves(page))[0]], ["h8", "e5"]);
});

test("a take-back holds through Redo", async (t) => {
  const page = await visit(t, url);
  await begin(page, "Gomoku", "Easy");
  await play(page, [4, 4]);
  await count(page, ".moves li", 2);
  await play(page, [0, 0]);
  await count(page, ".moves li", 4);
  for (const name of ["Undo", "Undo", "Redo"]) await press(page, name);
  await count(page, ".moves li:nth-of-type(2)[aria-current]", 1);
  await play(page, [12, 12]);
  await count(page, ".moves li", 6);
  assert.deepEqual([(await moves(page))[2], (await sideMoves(page))[0]], ["m13", "a1"]);
});

test("the key for resigning asks first", async (t) => {
  const page = await visit(t, url);
  await begin(page, "Gomoku", "Human");
  await page.keyboard.press("x");
  await press(page, "No");
  await status(page, "Black to move");
  await page.keyboard.press("x");
  await page.keyboard.press("y");
  await status(page, "Black gave up");
});

test("a bot does not get the name of the person who had its side", async (t) => {
  const page = await visit(t, url);
  await begin(page, "Gomoku", "Human");
  await press(page, "Settings");
  await page.getByRole("radio", { name: "White" }).check();
  await page.getByLabel("Name", { exact: true }).fill("Bo");
  await press(page, "Close");
  await page.getByText("Bo", { exact: true }).waitFor();
  await press(page, "New game");
  await begin(page, "Gomoku", "Easy");
  assert.equal(await page.locator(".name").last().textContent(), "Easy");
});

test("a file's comments are shown, and saved again with its tags", async (t) => {
  const page = await visit(t, url);
  await drop(page, "a.sgf", "(;GM[1]SZ[9]RU[Japanese]KM[6.5]RE[W+3.5];B[ee]C[<b>Centre](;W[cc])(;W[gg]C[Also fine]))");
  await page.locator(".moves li").first().click();
  await page.locator(".comment", { hasText: "<b>Centre" }).waitFor();
  assert.match(await save(page), /RU\[Japanese].*RE\[W\+3.5].*C\[<b>Centre].*;W\[gg]C\[Also fine]/s);
});

test("an invalid player starts no game, and Othello has only even sizes", async (t) => {
  const page = await visit(t, url);
  await press(page, "Othello");
  await page.getByLabel("Size", { exact: true }).press("ArrowLeft");
  await page.locator("output", { hasText: "6" }).waitFor();
  await page.getByRole("radio", { name: "Any player" }).check();
  await page.getByLabel("Player", { exact: true }).fill("nobody");
  await press(page, "Start");
  await alert(page, "`nobody` is no player");
  assert.equal(await page.locator(".play").isVisible(), false);
});

test("the arrows step through a search after it has been changed, and a failure leaves no tree", async (t) => {
  const page = await visit(t, url);
  await begin(page, "Gomoku", "Human");
  await press(page, "Step through a search");
  await Promise.all([page.waitForResponse(/trace$/), page.getByRole("radio", { name: "PUCT" }).check()]);
  await page.getByText("AlphaZero's PUCT").waitFor();
  await page.keyboard.press("ArrowRight");
  await page.getByText("Simulation 1 of").waitFor();

  await page.route(/trace$/, (route) => route.fulfill({ status: 400, json: { error: "Refused" } }));
  await page.getByRole("radio", { name: "Gumbel" }).check();
  await page.getByText("Refused").waitFor();
  assert.equal(await page.locator(".tree").isVisible(), false);
});
