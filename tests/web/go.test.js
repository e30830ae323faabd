// The end of a game of Go, and the files that do not say that they hold one.

import assert from "node:assert/strict";
import test from "node:test";
import { begin, click, count, drop, play, press, save, serve, status, visit } from "./harness.js";

const url = await serve();

const texts = (rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent).join("\t"));
const table = (page) => page.getByRole("table", { name: "The count" }).locator("tr").evaluateAll(texts);

/** Black has six columns of 9×9 and White three. White's stone on e9 is dead, and both have passed. */
async function playToTheEnd(page) {
  const walls = [...Array(9).keys()].flatMap((y) => [
    [5, y],
    [6, y],
  ]);
  await play(page, ...walls, [2, 2], [4, 0]);
  await press(page, "Play pass");
  await page.getByText("Black has passed.").waitFor();
  await press(page, "Play pass");
}

test("a dead stone is found and counted, and people can correct that or play on", async (t) => {
  const page = await visit(t, url);
  await press(page, "Go");
  await page.getByRole("radio", { name: "Japanese" }).check();
  await begin(page, "Go", "Human");
  await playToTheEnd(page);
  await status(page, "Black wins by 20.5");
  await count(page, ".piece.dead", 1);
  await count(page, ".frame .claim", 44 + 18);
  assert.deepEqual((await table(page)).slice(1), [
    "Territory\t44\t18",
    "Prisoners\t1\t0",
    "Komi\t0\t6.5",
    "Total\t45\t24.5",
  ]);
  if (process.env.ZEROKILN_SCREENSHOT) await page.screenshot({ path: process.env.ZEROKILN_SCREENSHOT });

  await click(page, 4, 0);
  await status(page, "White wins by 24.5");
  const text = await save(page);
  assert.match(text, /RE\[W\+24.5\]/);
  await click(page, 4, 0);
  await status(page, "Black wins by 20.5");
  await press(page, "Play on");
  await status(page, "White to move");

  await drop(page, "corrected.sgf", text);
  await status(page, "White wins by 24.5");
});

test("dead stones are removed unless other rules are chosen", async (t) => {
  const page = await visit(t, url);
  await begin(page, "Go", "Human");
  await playToTheEnd(page);
  await status(page, "Black wins by 19.5");
});

test("a file's own result stands beside the count", async (t) => {
  const page = await visit(t, url);
  await drop(page, "a.sgf", "(;GM[1]SZ[9]KM[6.5]RU[Japanese]RE[W+1.5];B[ee];W[];B[])");
  await status(page, "White wins, says the record");
});

test("the analysis shows the lead and who owns what", async (t) => {
  const page = await visit(t, url);
  await begin(page, "Go", "Human");
  await play(page, [2, 4], [6, 4]);
  await page.getByText(/leads by \d/).waitFor();
  await page.getByLabel("Territory").check();
  await page.locator(".frame .claim").first().waitFor();
});

test("the page asks whether a file that does not say so holds Go or Gomoku", async (t) => {
  const page = await visit(t, url);
  await drop(page, "a.sgf", "(;GM[1]SZ[15];B[hh];W[ig])");
  await page.getByRole("dialog").getByRole("button", { name: "Go", exact: true }).click();
  await page.getByRole("button", { name: "Play pass" }).waitFor();
  assert.equal(await page.title(), "Go · zerokiln");
});
