// Exported pages, opened from their files. Puppeteer drives both Chromium and the system's Firefox.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";

export const PHONE = { width: 375, height: 700 };
export const DESKTOP = { width: 1280, height: 800 };

export const folder = mkdtempSync(join(tmpdir(), "zerokiln-"));
after(() => rmSync(folder, { recursive: true }));

const which = (name) => execFileSync("which", [name], { encoding: "utf8" }).trim();

export function launch(browser) {
  if (browser === "firefox") {
    return puppeteer.launch({ browser, executablePath: process.env.FIREFOX ?? which("firefox-esr") });
  }
  const args = ["--no-sandbox", "--disable-gpu"];
  return puppeteer.launch({ executablePath: process.env.CHROMIUM ?? which("chromium"), args });
}

/** The test fails on any error in a script, and on any request for more than the page holds. */
export async function open(test, browser, file, viewport) {
  const page = await browser.newPage();
  const url = pathToFileURL(file).href;
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("request", (request) => {
    if (!/^(data|blob):/.test(request.url()) && !/^file:.*\.html(#.*)?$/.test(request.url()))
      faults.push(request.url());
  });
  test.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  page.setDefaultTimeout(15_000);
  await page.setViewport(viewport);
  await page.goto(url);
  return page;
}

export async function use(page, label) {
  const button = await page.waitForSelector(`button[aria-label="${label}"]:enabled`, { visible: true });
  await button.evaluate((button) => button.click());
}

/** Lets bots play every side to the end, without the pauses in which people follow a game. Gives the status. */
export async function playToTheEnd(page) {
  await page.evaluate(() => {
    const wait = window.setTimeout;
    window.setTimeout = (task, milliseconds) => wait(task, [300, 550].includes(milliseconds) ? 0 : milliseconds);
  });
  await page.waitForSelector(".seat.moving");
  await page.$$eval(".seat:not([hidden]) input:not(:checked)", (switches) => switches.map((auto) => auto.click()));
  // Painting each move in software would take most of the time.
  await page.evaluate(() => document.body.style.setProperty("display", "none"));
  await page.waitForSelector(".headline.over", { timeout: 120_000 });
  await page.evaluate(() => document.body.style.removeProperty("display"));
  return page.$eval(".status", (status) => status.textContent);
}
