#!/usr/bin/env node
// Times the page in headless Chromium: a bot's raw move, Cancel, and the longest frame during a search.
//
//   npm install && scripts/latency.js [PROGRAM]

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chromium } from "playwright-core";

const TRIALS = 10;

const server = spawn(process.argv[2] ?? "zerokiln", ["serve", "--port", "0", "-q"], {
  stdio: ["ignore", "pipe", "inherit"],
});
const url = String((await once(server.stdout, "data"))[0]).trim();
const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });

/**
 * Runs in the page. Presses a button, and returns the milliseconds until the frame in which a text has changed.
 * @param {[label: string, selector: string]} wanted
 */
async function timePress([label, selector]) {
  const text = () => document.querySelector(selector)?.textContent;
  const [before, began] = [text(), performance.now()];
  /** @type {HTMLElement | null} */ (document.querySelector(`button[aria-label="${label}"]`))?.click();
  do await new Promise(requestAnimationFrame);
  while (text() === before);
  return performance.now() - began;
}

/** Runs in the page, for a third of a second. */
async function longestFrame() {
  const times = [performance.now()];
  while (performance.now() - times[0] < 333)
    times.push(await new Promise(requestAnimationFrame).then(() => performance.now()));
  return Math.max(...times.slice(1).map((time, index) => time - times[index]));
}

/** @param {string} game @param {"Home" | "End"} simulations The key that sets both sides' slider. */
async function open(game, simulations) {
  const page = await browser.newPage();
  const press = (/** @type {string} */ name) => page.getByRole("button", { name, exact: true }).click();
  await page.goto(url);
  await press(game);
  await page.getByRole("radio", { name: "Human" }).check();
  await press("Start");
  await press("Settings");
  for (const _ of [0, 1]) {
    await page.getByLabel("Simulations").press(simulations);
    await page.keyboard.press("w");
  }
  await press("Close");
  return page;
}

console.log("| The slowest of ten, in ms | A raw move | Cancel | A frame during a search |\n| --- | --- | --- | --- |");
for (const game of ["Gomoku", "TwixT", "Chess"]) {
  const [raw, searching] = [await open(game, "Home"), await open(game, "End")];
  /** @type {number[][]} */
  const [moves, cancels, frames] = [[], [], []];
  for (let trial = 0; trial < TRIALS; trial++) {
    moves.push(await raw.evaluate(timePress, /** @type {[string, string]} */ (["Bot move", ".moves"])));
    await searching.keyboard.press("b");
    frames.push(await searching.evaluate(longestFrame));
    cancels.push(await searching.evaluate(timePress, /** @type {[string, string]} */ (["Cancel", ".status"])));
    await searching.waitForTimeout(300);
  }
  console.log(`| ${game} | ${[moves, cancels, frames].map((times) => Math.max(...times).toFixed(0)).join(" | ")} |`);
  await Promise.all([raw.close(), searching.close()]);
}
await browser.close();
server.kill();
