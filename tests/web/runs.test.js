// The dashboard, while the files of its runs change, break and vanish.

import assert from "node:assert/strict";
import { appendFileSync, cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { browser, count, folder, play, press, run, serve, status, visit } from "./harness.js";

const TINY = 'game = "gomoku:size=6,row=4"\n[network]\nblocks = 1\nchannels = 8\n[evaluation]\nrating_share = 0\n';
writeFileSync(join(folder, "tiny.toml"), TINY);
const train = (name, games, ...more) => run("train", "tiny.toml", "--run", name, "--games", games, ...more);
await train("model", "20");

const path = (...parts) => join(folder, ...parts);
const last = (...parts) =>
  path(
    ...parts,
    readdirSync(path(...parts))
      .sort()
      .at(-1),
  );

/** A dashboard of copies of the run, in a folder of their own. */
async function dashboard(t, root, names, context) {
  for (const name of names) cpSync(path("model"), path(root, name), { recursive: true });
  const page = await visit(t, `${await serve(root)}/#runs`, context);
  await page.locator(".miniature svg").waitFor();
  return page;
}

async function showOnly(page, name) {
  for (const box of await page.locator(".list input").all()) await box.uncheck();
  await page.getByLabel(`Show ${name}`, { exact: true }).check();
  await page.getByRole("heading", { name: `First-layer kernels ${name}` }).waitFor();
}

test("a damaged run says so for as long as it is damaged, and never shows another's data", async (t) => {
  const page = await dashboard(t, "damage", ["broken", "sound"]);
  const files = [last("damage/broken/checkpoints"), last("damage/broken/replay")];
  const contents = files.map((file) => readFileSync(file));
  for (const file of files) writeFileSync(file, "cut");
  await showOnly(page, "damage/sound");
  await page.locator(".kernels").waitFor();
  await showOnly(page, "damage/broken");
  await count(page, ".wrong:not(:empty)", 2);
  assert.equal(await page.locator(".kernels, .miniature svg").filter({ visible: true }).count(), 0);

  for (const [index, file] of files.entries()) writeFileSync(file, contents[index]);
  await count(page, ".wrong:not(:empty)", 0);
  await page.locator(".kernels").waitFor();
  await page.locator(".miniature svg").waitFor();

  appendFileSync(path("damage/broken/metrics.jsonl"), '{"games": 2');
  await page.getByText("Damaged metrics are left out").waitFor();
  assert.equal(await page.locator(".curve").first().getAttribute("data-points"), "11");
});

test("a new run under an old name replaces all that was shown, and the list names its game", async (t) => {
  const page = await dashboard(t, "again", ["a"]);
  await press(page, "One move back");
  await page.getByLabel("Checkpoint", { exact: true }).press("Home");
  rmSync(path("again/a"), { recursive: true });
  await run("train", "tictactoe", "--run", "again/a", "--games", "10");
  await page.locator(".miniature .crosses").waitFor();
  await page.locator(".list", { hasText: "tictactoe" }).waitFor();
  await page.locator("output", { hasText: "10" }).waitFor();
});

test("a new checkpoint brings new games, and leaves the focus, the cursor and a table's scroll", async (t) => {
  const context = await browser.newContext({ viewport: { width: 420, height: 900 } });
  await train(`live/${"long".repeat(16)}`, "10", "--seed", "2");
  const page = await dashboard(t, "live", ["b"], context);
  await showOnly(page, `live/${"long".repeat(16)}`);
  await page.getByLabel("Show live/b").check();
  await page.getByRole("heading", { name: "Recent self-play live/b" }).waitFor();
  await press(page, "One move back");
  await page.locator(".table").evaluate((table) => table.scrollTo(30, 0));
  const scroll = await page.locator(".table").evaluate((table) => table.scrollLeft);
  await page.locator(".chart svg").first().press("Home");
  const tip = await page.locator(".tip").first().textContent();
  assert.match(tip, /% \([\d.]+% to [\d.]+%\) at 0 · live/);

  await run("train", "--run", "live/b", "--games", "60");
  await page.getByText("after 60 games").waitFor();
  await page
    .getByText(/^Game (\d+) of \1,/)
    .filter({ hasNotText: "Game 1 " })
    .waitFor();
  await count(page, ".chart svg:focus", 1);
  assert.equal(await page.locator(".tip").first().textContent(), tip);
  assert.equal(await page.locator(".table").evaluate((table) => table.scrollLeft), scroll);
  assert.ok(scroll > 0);
  await press(page, "Newest game");
  await page.getByText("Game 1 of").waitFor();
});

test("nine runs have nine colours, a finger reads them inside the window, and no two ticks read the same", async (t) => {
  const context = await browser.newContext({ viewport: { width: 1000, height: 500 }, hasTouch: true });
  const metrics = path("model/metrics.jsonl");
  const lines = readFileSync(metrics, "utf8").trim().split("\n").map(JSON.parse);
  writeFileSync(
    metrics,
    lines.map((line, index) => `${JSON.stringify({ ...line, policy_loss: 1.76 + index / 5000 })}\n`).join(""),
  );
  const page = await dashboard(t, "nine", [..."123456789"], context);
  for (const box of await page.locator(".list input").all()) await box.check();
  const chart = page.locator(".chart", { hasText: "Policy loss" });
  await chart.locator(".curve").nth(8).waitFor({ state: "attached" });
  const colours = await chart
    .locator("polyline")
    .evaluateAll((curves) => curves.map((curve) => getComputedStyle(curve).stroke));
  assert.equal(new Set(colours).size, 9);
  const ticks = await chart.locator(".tick-y").allTextContents();
  assert.equal(new Set(ticks).size, ticks.length);
  await chart.locator("svg").tap();
  const { y, height } = await chart.locator(".tip").boundingBox();
  assert.ok(y >= 0 && y + height <= 500, `${y} ${height}`);
});

test("a checkpoint is played whatever its run is called, also once it has been deleted", async (t) => {
  const page = await dashboard(t, "names", ["try:lr=0.002"]);
  await page.getByLabel("Checkpoint", { exact: true }).fill("3");
  const checkpoint = (number) => path(`names/try:lr=0.002/checkpoints/00000${number}.safetensors`);
  rmSync(checkpoint(3));
  await press(page, "Play this checkpoint");
  await status(page, "Black to move");
  assert.match(await page.locator(".name").last().textContent(), /^Checkpoint 4 of names/);
  rmSync(checkpoint(4));
  await play(page, [2, 2]);
  await count(page, ".moves li", 2);
});

test("epochs of records are not called games, and the advice writes where the server looks", async (t) => {
  cpSync(path("tiny.toml"), path("exps/tiny.toml"));
  const page = await visit(t, `${await serve("exps")}/#runs`);
  await page.getByText("zerokiln train --run exps/first").waitFor();
  const record = (last) => JSON.stringify({ game: "chess", moves: ["e2e4", last], declared: "first" });
  writeFileSync(path("games.jsonl"), ["e7e5", "c7c5", "e7e6"].map(record).join("\n"));
  await run("import", "games.jsonl", "--run", "exps/first");
  await run("train", "chess", "--run", "exps/first", "--set", "network.blocks=0", "--set", "evaluation.rating_share=0");
  await page.getByText("after 1 epoch of records").waitFor();
  await page.locator(".along", { hasText: "Epochs of records" }).first().waitFor();
});
