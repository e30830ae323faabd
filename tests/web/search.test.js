// The bot's search, the analysis, the review and the view of the search, also while the server fails.

import assert from "node:assert/strict";
import { once } from "node:events";
import test from "node:test";
import puppeteer from "puppeteer-core";
import {
  alert,
  begin,
  count,
  drop,
  moves,
  play,
  press,
  serve,
  setPlayer,
  startServer,
  status,
  type,
  visit,
  which,
} from "./harness.js";

const url = await serve();

const connectFour = (moves) => JSON.stringify({ game: "connect4", moves: [...moves] });

/** A game in which the bot thinks about its first move until it is stopped. */
async function longSearch(t, player = "twixt24:time=600") {
  const page = await visit(t, url);
  await begin(page, "TwixT", "Hard");
  await setPlayer(page, player);
  await type(page, "b2");
  await status(page, "is thinking");
  return page;
}

test("analysis shows candidates and proofs, moves the bar, and plays nothing", async (t) => {
  const page = await visit(t, url);
  await drop(page, "a.jsonl", connectFour("4455"));
  await page.getByLabel("Analyse").check();
  await page.getByText("Red has a proven win in 2").waitFor();
  await page.locator(".value b", { hasText: "100%" }).waitFor();
  await page.locator(".source", { hasText: "by the search" }).waitFor();
  await press(page, "To the start");
  await page.getByText("Red has a proven win in 2").waitFor({ state: "hidden" });
  await page.getByRole("heading", { name: /Analysis [\d,]{3,} visits/ }).waitFor();
  assert.match(await page.locator(".candidate").first().innerText(), /^4\s+\d+%\s+[\d,]+\s+\d+%\s+\d \d/);
  assert.deepEqual(await moves(page), [..."4455"]);
  assert.equal(await page.locator(".variation").count(), 0);
});

test("analysis lists five candidates where many moves are equally good", async (t) => {
  const page = await visit(t, url);
  await begin(page, "Tic-tac-toe", "Human");
  await page.getByLabel("Analyse").check();
  await page.getByRole("heading", { name: /Analysis [\d,]{3,} visits/ }).waitFor();
  await count(page, ".candidate", 5);
});

test("analysis goes on where the move is forced, and where somebody has resigned", async (t) => {
  const page = await visit(t, url);
  await drop(page, "a.jsonl", JSON.stringify({ game: "connect4", moves: [..."17171"], declared: "first" }));
  await page.getByLabel("Analyse").check();
  await page.getByRole("heading", { name: /Analysis [\d,]{3,} visits/ }).waitFor();
});

test("a review marks the move that has lost the game", async (t) => {
  const page = await visit(t, url);
  await drop(page, "a.jsonl", connectFour("1414146"));
  await page.getByLabel("Review the whole game").check();
  await page.locator(".verdict", { hasText: /Red's 6 cost \d+ points of score; 1 was better/ }).waitFor();
  await page.locator(".history .mistake").first().waitFor();
  await page.locator(".moves .mistake", { hasText: "76" }).waitFor();
});

test("the view of the search grows by one visit at a time, up to a target", async (t) => {
  const page = await visit(t, url);
  await begin(page, "Connect Four", "Human");
  await press(page, "Step through a search");
  await count(page, ".tree .node", 1);
  for (const nodes of [2, 3]) {
    await press(page, "Next simulation");
    await count(page, ".tree .node", nodes);
  }
  await page.getByRole("radio", { name: "PUCT" }).check();
  await count(page, ".tree .node", 1);
  await page.locator("dialog").getByRole("button", { name: "To the end" }).click();
  await page.getByText("Simulation 16 of 16").waitFor();
  const rows = await page
    .locator("dialog tr:has(td)")
    .evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => Number.parseInt(cell.textContent, 10))));
  assert.equal(
    rows.reduce((sum, [, , visits]) => sum + visits, 0),
    16,
  );
  for (const [, , visits, , target] of rows) assert.ok(Math.abs(target - (100 * visits) / 16) < 1);
});

test("Accept plays the leader whatever the temperature, and the search does not outlive an Undo", async (t) => {
  const page = await longSearch(t, "twixt24:time=600,temperature=100,policy_temperature=10,cpuct=20");
  await page.locator(".candidate").nth(4).waitFor();
  await press(page, "Accept");
  await page.getByRole("heading", { name: "Move 2" }).waitFor();
  assert.equal((await moves(page))[1], await page.locator(".candidate span").first().textContent());
  await press(page, "Undo");
  await count(page, ".candidate", 0);
});

test("a search says when memory has ended it", async (t) => {
  const page = await visit(t, url);
  await begin(page, "TwixT", "Hard");
  await setPlayer(page, "twixt24:sims=9999,memory=1");
  await type(page, "b2");
  await page.getByText("its tree has filled the memory").waitFor();
});

test("a typed move waits for Enter, and is refused for a thinking bot and after a resignation", async (t) => {
  const page = await longSearch(t);
  await type(page, "k10");
  await alert(page, "the bot's turn");
  await press(page, "Resign");
  await status(page, "gave up");
  await type(page, "k10");
  await alert(page, "over here");
  await press(page, "Undo");
  await status(page, "is thinking");
  await press(page, "To the start");
  await page.getByLabel("Type a move").fill("k1");
  await press(page, "To the end");
  await status(page, "gave up");
  assert.equal(await page.locator(".moves li").count(), 1);
});

test("the bot goes on after a request has failed", async (t) => {
  for (const route of ["search", "search/poll", "position"]) {
    const page = await visit(t, url);
    await begin(page, "Connect Four", "Hard");
    await setPlayer(page, "connect4:time=0.3");
    let failures = 0;
    await page.route(`**/api/${route}`, (request) => {
      const isBots = route !== "position" || request.request().postDataJSON().moves.length === 2;
      return isBots && failures++ === 0 ? request.abort() : request.continue();
    });
    await play(page, [3, 0]);
    await count(page, ".moves li", 2);
    await status(page, "Red to move");
    assert.ok(failures > 1, route);
    assert.ok(await page.getByLabel("Auto move, side 2").isChecked());
  }
});

test("a reload during a search resumes it", async (t) => {
  const page = await longSearch(t);
  await page.locator(".candidate").first().waitFor();
  await page.reload();
  await page.locator(".candidate").first().waitFor();
  assert.ok(await page.getByLabel("Auto move, side 2").isChecked());
  await press(page, "Accept");
  await status(page, "Red to move");
  assert.equal((await moves(page)).length, 2);
});

// Playwright needs a Firefox of its own making, while Puppeteer drives the system's.
test("in Firefox, which fails a page's requests as it reloads, the bot plays on too", async (t) => {
  const executablePath = process.env.FIREFOX ?? which("firefox-esr");
  const firefox = await puppeteer.launch({ browser: "firefox", executablePath });
  t.after(() => firefox.close());
  const page = await firefox.newPage();
  const use = (label) => page.locator(`[aria-label="${label}"]`).click();
  await page.goto(url);
  await use("Connect Four");
  await page.locator("[value=player]").click();
  await page.locator("[aria-label=Player]").fill("minimax:depth=40");
  await page.keyboard.press("Tab");
  await page.locator("button[aria-label=Start]").click();
  await page.waitForSelector(".status::-p-text(Red to move)", { visible: true });
  for (const plies of [2, 4]) {
    await page.keyboard.press("4");
    await page.waitForSelector("[aria-label=Accept]:enabled");
    await page.reload();
    await use("Accept");
    await page.waitForFunction((plies) => document.querySelectorAll(".moves li").length === plies, {}, plies);
  }
  assert.ok(await page.$eval('[aria-label="Auto move, side 2"]', (auto) => auto.checked));
});

test("a server that is suspended or stopped is reported, and the page goes on when it is back", async (t) => {
  const { child, url } = await startServer();
  const page = await visit(t, url);
  await press(page, "Connect Four");
  await page.getByRole("radio", { name: "Human" }).check();
  child.kill("SIGSTOP");
  await press(page, "Start");
  await alert(page, "Waiting for the server");
  child.kill("SIGCONT");
  await status(page, "Red to move");
  await play(page, [3, 0]);

  child.kill();
  await once(child, "exit");
  await press(page, "Undo");
  await alert(page, "does not answer");
  await press(page, "New game");
  await press(page, "Hex");
  await press(page, "Start");
  await startServer(["--port", new URL(url).port]);
  await page.locator(".notice").waitFor({ state: "hidden" });
  await press(page, "Start");
  await count(page, ".frame .hexagon", 121);
});
