// A bot as one web page.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { DESKTOP, folder, launch, open, PHONE, playToTheEnd, use } from "./exported.js";

/** A model of each kind of game, with a player that keeps its game short. */
const PLAYERS = {
  gomoku9: "gomoku9:sims=8",
  go9: "go9:sims=8",
  othello: "othello:sims=0",
  hex11: "hex11:sims=0",
  connect4: "connect4:sims=8",
  tictactoe: "tictactoe",
  dots3: "dots3:sims=0",
  twixt8: "twixt8:sims=0",
  chess: "random",
  backgammon: "backgammon:sims=0",
  2048: "random",
};

const fileOf = (model) => join(folder, `${model}.html`);
for (const model of Object.keys(PLAYERS)) {
  execFileSync(process.env.ZEROKILN ?? "zerokiln", ["export", model, "--out", fileOf(model), "--quiet"]);
}

test("a page has under 3 MB", () => {
  for (const model of Object.keys(PLAYERS)) assert.ok(statSync(fileOf(model)).size < 3e6, model);
});

for (const [round, name] of ["chromium", "firefox"].entries()) {
  describe(`in ${name}`, () => {
    let browser;
    before(async () => {
      browser = await launch(name);
    });
    after(() => browser.close());

    // Each game meets one width in each browser.
    for (const [index, [model, player]] of Object.entries(PLAYERS).entries()) {
      const viewport = (index + round) % 2 ? PHONE : DESKTOP;
      test(`${model} is played to its end, ${viewport.width} pixels wide`, async (t) => {
        const page = await open(t, browser, fileOf(model), viewport);
        await page.waitForSelector("button[aria-label=Start]");
        await page.evaluate((player) => {
          const prefix = `zerokiln.${location.pathname}`;
          const { name } = JSON.parse(localStorage.getItem(`${prefix}.start`));
          localStorage.setItem(`${prefix}.start`, JSON.stringify({ opponent: "human" }));
          localStorage.setItem(`${prefix}.players.${name}`, JSON.stringify([{ player }, { player }]));
        }, player);
        await page.reload();
        await use(page, "Start");
        assert.match(await playToTheEnd(page), /wins|A draw|with a score/);
        assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= window.innerWidth));
      });
    }

    test("a page works in a frame that is allowed no storage", async (t) => {
      const site = join(folder, "site.html");
      const escaped = readFileSync(fileOf("tictactoe"), "utf8").replaceAll("&", "&amp;").replaceAll('"', "&quot;");
      writeFileSync(site, `<meta charset="utf-8"><iframe sandbox="allow-scripts" srcdoc="${escaped}"></iframe>`);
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
