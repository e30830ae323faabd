// A server in a folder of its own, and pages on it that fail their test on any console error.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { chromium } from "playwright-core";

export const program = process.env.ZEROKILN ?? "zerokiln";
export const folder = mkdtempSync(join(tmpdir(), "zerokiln-"));

const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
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

export async function serve(command = program) {
  return String((await once(launch(command, "serve", "--port", "0").stdout, "data"))[0]).trim();
}

export async function visit(test, url, context) {
  const page = await (context ?? (await browser.newContext())).newPage();
  const errors = [];
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  page.on("pageerror", (error) => errors.push(error.stack));
  test.after(async () => {
    await page.close();
    assert.deepEqual(errors, []);
  });
  page.setDefaultTimeout(20_000);
  await page.goto(url);
  return page;
}

export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
export const status = (page, text) => page.getByRole("status").filter({ hasText: text }).waitFor();
export const moves = (page) =>
  page.locator(".moves li").evaluateAll((items) => items.map((item) => item.lastChild.data));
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

/** Clicks a little off a point of the grid. */
export async function click(page, x, y) {
  const { left, top } = await page.locator(".frame svg").evaluate(
    (board, [x, y]) => {
      const point = new DOMPoint(40 * x + 7, 40 * y - 6).matrixTransform(board.getScreenCTM());
      return { left: point.x, top: point.y };
    },
    [x, y],
  );
  await page.mouse.click(left, top);
}

/** Makes moves by their clicks, each `[x, y]` or `[x, y, x, y]`. */
export async function play(page, ...clicks) {
  for (const [x, y, ...to] of clicks) {
    const before = (await moves(page)).length;
    await click(page, x, y);
    if (to.length) await click(page, ...to);
    await page.locator(".moves li").nth(before).waitFor();
  }
}
