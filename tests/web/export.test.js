// A bot as one web page.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { DESKTOP, folder, launch, open, PHONE, playToTheEnd, use } from "./exported.js";

/** A model of each kind of game. */
const MODELS = "gomoku9 go9 othello hex11 connect4 tictactoe dots3 twixt8 chess backgammon 2048".split(" ");

/** Played well, 2048 takes thousands of moves. */
const settingsOf = (model) => (model === "2048" ? { sims: 0, level: 0 } : { sims: 8 });

const fileOf = (model) => join(folder, `${model}.html`);
const zerokiln = (...words) => execFileSync(process.env.ZEROKILN ?? "zerokiln", [...words, "--quiet"], { cwd: folder });
zerokiln("train", "go:size=5", "--run", "run", "--games", "2", "--set", "evaluation.every_share=1", "--device", "cpu");
for (const model of [...MODELS, "run"]) zerokiln("export", model, "--out", fileOf(model));

test("a page has under 3 MB", () => {
  for (const model of MODELS) assert.ok(statSync(fileOf(model)).size < 3e6, model);
});

for (const [round, name] of ["chromium", "firefox"].entries()) {
  describe(`in ${name}`, () => {
    let browser;
    before(async () => {
      browser = await launch(name);
    });
    after(() => browser.close());

    // Each game meets one width in each browser.
    for (const [index, model] of MODELS.entries()) {
      const viewport = (index + round) % 2 ? PHONE : DESKTOP;
      test(`${model} is played to its end, ${viewport.width} pixels wide`, async (t) => {
        const page = await open(t, browser, fileOf(model), viewport);
        await page.waitForSelector("button[aria-label=Start]");
        await page.evaluate((side) => {
          const prefix = `zerokiln.${location.pathname}`;
          const { name } = JSON.parse(localStorage.getItem(`${prefix}.start`));
          localStorage.setItem(`${prefix}.players.${name}`, JSON.stringify([side, side]));
        }, settingsOf(model));
        await use(page, "Start");
        assert.match(await playToTheEnd(page), /wins|A draw|with a score/);
        assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= window.innerWidth));
      });
    }

    test("a run of Go is the opponent on another board too, although the page holds a referee", async (t) => {
      const page = await open(t, browser, fileOf("run"), DESKTOP);
      await page.waitForSelector("input[aria-label=Size]");
      await page.$eval("input[aria-label=Size]", (size) => size.focus());
      await page.keyboard.press("ArrowRight");
      await use(page, "Start");
      await use(page, "Play pass");
      await page.waitForSelector(".moves li:nth-of-type(2)");
      assert.ok(await page.$("::-p-text(Hard \\(bot\\))"));
    });

    test("a page works in a frame that is allowed no storage", async (t) => {
      const site = join(folder, "site.html");
      writeFileSync(site, '<iframe sandbox="allow-scripts" src="tictactoe.html"></iframe>');
      const frame = await (await (await open(t, browser, site, DESKTOP)).$("iframe")).contentFrame();
      await (await frame.waitForSelector("button[aria-label=Start]")).evaluate((start) => start.click());
      await frame.waitForSelector(".seat.moving");
    });

    test("an analysis reports while it runs, and a search can be stepped through", async (t) => {
      const page = await open(t, browser, fileOf("go9"), DESKTOP);
      await use(page, "Start");
      await page.waitForSelector(".seat.moving");
      await page.$eval("input[aria-label^=Analyse]", (analyse) => analyse.click());
      await page.waitForSelector("::-p-text(visits)", { visible: true });
      await use(page, "Step through a search");
      await page.waitForSelector(".tree", { visible: true });
    });
  });
}
