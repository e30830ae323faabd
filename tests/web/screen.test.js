// Mouse, finger and keys, and what the screen of a game tells.

import assert from "node:assert/strict";
import test from "node:test";
import { begin, browser, count, drop, locate, moves, play, press, serve, setPlayer, status, visit } from "./harness.js";

const url = await serve();

const phone = () => browser.newContext({ viewport: { width: 375, height: 667 }, hasTouch: true, isMobile: true });

test("the board appears although the address names it already", async (t) => {
  const started = await visit(t, url);
  await press(started, "Play");
  await begin(started, "Hex", "Human");
  const dropped = await visit(t, `${url}/#play`);
  await drop(dropped, "a.pgn", "1. e4 *");
  await status(dropped, "Black to move");
});

test("on a phone the game opens at its top, and the tap that asks for a promotion chooses no piece", async (t) => {
  const page = await visit(t, url, await phone());
  await begin(page, "Chess", "Human", { Fen: "7k/8/8/8/8/8/1K1p4/8 b - - 0 1" });
  assert.equal(await page.evaluate(() => scrollY), 0);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  await page.touchscreen.tap(...(await locate(page, 3, 6)));
  await page.locator(".held").waitFor();
  // Taps that follow each other closely are a double click.
  await page.waitForTimeout(600);
  await page.touchscreen.tap(...(await locate(page, 3, 7)));
  await page.getByRole("button", { name: "d2d1n" }).tap();
  await status(page, "A draw: too little material");
  assert.deepEqual(await moves(page), ["d1=N+"]);
});

test("the second click of a double click plays nothing", async (t) => {
  const page = await visit(t, url);
  await begin(page, "Connect Four", "Human");
  await page.mouse.move(...(await locate(page, 1, 1)));
  for (const clickCount of [2, 1, 2]) {
    await page.mouse.down({ clickCount });
    await page.mouse.up({ clickCount });
    await page.waitForTimeout(150);
  }
  await play(page, [5, 0]);
  assert.deepEqual(await moves(page), ["2", "6"]);
});

test("chess says check, mate and why a game is drawn", async (t) => {
  const page = await visit(t, url);
  const from = (fen, move) => `[FEN "${fen}"] ${move} *`;
  for (const [text, said] of [
    ["1. e4 f5 2. Qh5+ *", "Black to move: check"],
    ["1. f3 e5 2. g4 Qh4#", "Black wins: checkmate"],
    [from("7k/8/8/5Q2/8/8/8/K7 w - - 0 1", "Qf7"), "A draw: stalemate"],
    [from("7k/8/8/8/8/8/8/KR6 w - - 99 80", "Rc1"), "A draw: the fifty-move rule"],
    ["1. Nf3 Nf6 2. Ng1 Ng8 3. Nf3 Nf6 4. Ng1 Ng8 *", "A draw: threefold repetition"],
  ]) {
    await drop(page, "a.pgn", text);
    await status(page, said);
  }
});

test("the move list has room, and the board is one Tab or one key away", async (t) => {
  const page = await visit(t, url, await browser.newContext({ viewport: { width: 1280, height: 800 } }));
  await begin(page, "Gomoku", "Easy");
  await status(page, "Black to move (you)");
  assert.ok((await page.locator(".moves").boundingBox()).height > 300);
  await page.keyboard.press("Tab");
  await count(page, ".frame:focus", 1);
  await page.getByRole("button", { name: "Settings" }).focus();
  await page.keyboard.press("0");
  await count(page, ".frame:focus", 1);
});

test("in Connect Four a digit drops a disc, which lies at the bottom however the board is flipped", async (t) => {
  const page = await visit(t, url);
  await begin(page, "Connect Four", "Human");
  await page.keyboard.press("1");
  await count(page, '.frame .piece[transform="translate(0,200)"]', 1);
  assert.equal(await page.getByLabel("Auto move, side 1").isChecked(), false);
  await press(page, "Flip the board");
  await count(page, '.frame .piece[transform="translate(240,200)"]', 1);
});

test("the row's range follows the size", async (t) => {
  const page = await visit(t, url);
  await page.getByLabel("Size", { exact: true }).press("Home");
  await page.getByText("Whoever gets 3 in a row").waitFor();
  await page.getByLabel("Size", { exact: true }).fill("4");
  await page.waitForFunction(() => document.querySelector("[aria-label=Row]").max === "5");
  await page.getByLabel("Row", { exact: true }).press("End");
  await page.getByText("Whoever gets 7 in a row").waitFor();
});

test("Settings shows what a PLAYER string has set", async (t) => {
  const page = await visit(t, url);
  await begin(page, "Connect Four", "Hard");
  await setPlayer(page, "connect4:time=1,symmetry=average,smart_root=on,cpuct=2.2");
  await press(page, "Settings");
  await page.getByText("by time").waitFor();
  await page.locator("output", { hasText: "2.2" }).waitFor();
  assert.ok(await page.getByRole("radio", { name: "Average" }).isChecked());
  assert.ok(await page.getByLabel("Smart root").isChecked());
  await press(page, "Reset all settings");
  await page.locator("output", { hasText: "400" }).waitFor();
  assert.equal(await page.getByLabel("Model or player").inputValue(), "connect4");
});

test("every game of a long file is offered with its date and result, and can be found", async (t) => {
  const page = await visit(t, url);
  const game = (number) => `[White "P${number}"] [Date "${1000 + number}.01.02"] 1. e4 0-1\n`;
  await drop(page, "long.pgn", Array.from({ length: 1423 }, (_, number) => game(number)).join(""));
  await page.getByText("1,423 of 1,423 games").waitFor();
  await page.getByLabel("Find").fill("p1422 0-1");
  assert.deepEqual(await page.locator("dialog option").allTextContents(), [
    "1423. 0–1 · 2422.01.02 · P1422 – ? · 1 move",
  ]);
  await page.keyboard.press("Enter");
  await page.locator(".name", { hasText: "P1422" }).waitFor();
});
