// A server in a folder of its own, and pages on it that fail their test on any error in a script.
//
// With ZEROKILN_PAGE=web the page's files come from that folder, so a change to them needs no new build.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { chromium } from "playwright-core";

// A server that is started again then has the same address.
process.env.ZEROKILN_TOKEN = "token-of-the-tests";

export const program = process.env.ZEROKILN ?? "zerokiln";
export const folder = mkdtempSync(join(tmpdir(), "zerokiln-"));

export const which = (name) => execFileSync("which", [name], { encoding: "utf8" }).trim();
const executablePath = process.env.CHROMIUM ?? which("chromium");
export const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
const children = [];

after(async () => {
  await browser.close();
  await Promise.all(children.filter((child) => child.kill("SIGKILL")).map((child) => once(child, "exit")));
  rmSync(folder, { recursive: true });
});

export function launch(command, ...words) {
  children.push(spawn(command, [...words, "--device", "cpu"], { cwd: folder, stdio: ["ignore", "pipe", "ignore"] }));
  return children.at(-1);
}

export async function run(...words) {
  const [code] = await once(launch(program, ...words), "exit");
  assert.equal(code, 0, words.join(" "));
}

export async function startServer(words = ["--port", "0"], command = program) {
  const child = launch(command, "serve", ...words);
  return { child, url: String((await once(child.stdout, "data"))[0]).trim() };
}

export async function serve(...paths) {
  return (await startServer([...paths, "--port", "0"])).url;
}

export async function visit(test, url, context) {
  const page = await (context ?? (await browser.newContext())).newPage();
  const errors = [];
  // Some tests make requests fail.
  const isError = (message) => message.type() === "error" && !message.text().startsWith("Failed to load resource");
  page.on("console", (message) => isError(message) && errors.push(message.text()));
  page.on("pageerror", (error) => errors.push(error.stack));
  test.after(async () => {
    await page.close().catch(() => {});
    assert.deepEqual(errors, []);
  });
  page.setDefaultTimeout(20_000);
  if (process.env.ZEROKILN_PAGE) {
    await page.route(/\.(js|css)$/, (route) =>
      route.fulfill({
        path: join(process.env.ZEROKILN_PAGE, new URL(route.request().url()).pathname.replace(/^\/[^/]*/, "")),
      }),
    );
  }
  await page.goto(url);
  return page;
}

export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
export const status = (page, text) => page.getByRole("status").filter({ hasText: text }).waitFor();
export const alert = (page, text) => page.getByRole("alert").filter({ hasText: text }).first().waitFor();
const texts = (items) => items.map((item) => item.lastChild.data);
export const moves = (page) => page.locator(".moves > ol > li").evaluateAll(texts);
export const sideMoves = (page) => page.locator(".variation [data-node]").evaluateAll(texts);
export const count = (page, selector, wanted) =>
  page.waitForFunction(
    ([selector, wanted]) => document.querySelectorAll(selector).length === wanted,
    [selector, wanted],
  );

/** Starts a game. `options` maps the labels of sliders and fields to what is put into them. */
export async function begin(page, title, opponent, options = {}) {
  await press(page, title);
  for (const [label, value] of Object.entries(options)) await page.getByLabel(label, { exact: true }).fill(value);
  await page.getByRole("radio", { name: opponent }).check();
  await press(page, "Start");
  await status(page, "to move");
}

/** A little off a point of the grid, in the window. */
export function locate(page, x, y) {
  // The board is found and measured in one step, as the page may draw a new one between two.
  return page.locator(".frame:has(svg)").evaluate(
    (frame, [x, y]) => {
      const board = frame.querySelector("svg");
      const point = new DOMPoint(40 * x + 7, 40 * y - 6).matrixTransform(board.getScreenCTM());
      return [point.x, point.y];
    },
    [x, y],
  );
}

export async function click(page, x, y) {
  await page.mouse.click(...(await locate(page, x, y)));
}

/** Makes moves by their clicks, each `[x, y]` or `[x, y, x, y]`. */
export async function play(page, ...clicks) {
  for (const [x, y, ...to] of clicks) {
    const before = await page.locator(".moves li").count();
    await click(page, x, y);
    if (to.length) await click(page, ...to);
    await page.locator(".moves li").nth(before).waitFor();
  }
}

export async function type(page, move) {
  await page.getByLabel("Type a move").fill(move);
  await page.keyboard.press("Enter");
  await page.keyboard.press("Escape");
}

/** Drops a file on the page. Each character of its `text` is a byte. */
export async function drop(page, name, text) {
  await page.locator("main:not([hidden])").waitFor();
  const dataTransfer = await page.evaluateHandle(
    ([name, text]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([Uint8Array.from(text, (character) => character.charCodeAt(0))], name));
      return transfer;
    },
    [name, text],
  );
  await page.dispatchEvent("body", "drop", { dataTransfer });
}

export async function save(page) {
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Save the game")]);
  return readFileSync(await download.path(), "utf8");
}

/** Gives the side that Settings opens on a player of this PLAYER string. */
export async function setPlayer(page, player) {
  await press(page, "Settings");
  await page.getByLabel("Model or player").fill(player);
  await page.keyboard.press("Enter");
  await press(page, "Close");
}
