import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { count, folder, launch, play, press, program, serve, status, visit } from "./harness.js";

const url = await serve();
const TINY = 'game = "gomoku:size=6,row=4"\n[network]\nblocks = 1\nchannels = 8\n[evaluation]\nevery_games = 200\n';
writeFileSync(join(folder, "tiny.toml"), TINY);

test("a live run's chart gains a point, and runs are compared, stepped through and played", async (t) => {
  const page = await visit(t, `${url}/#runs`);
  await page.getByText("There is no run here yet").waitFor();
  const live = launch(program, "train", "tiny.toml", "--run", "runs/<b>live", "--threads", "1");
  const curve = page.locator(".curve").first();
  const points = Number(await curve.getAttribute("data-points"));
  await page.waitForFunction((points) => document.querySelector(".curve").dataset.points > points, points);
  live.kill();
  await once(live, "exit");
  await once(launch(program, "train", "tiny.toml", "--run", "runs/other", "--games", "30", "--seed", "2"), "exit");

  await page.getByLabel("Show runs/other").check();
  await page.getByRole("row", { name: "seed 1 2" }).waitFor();
  await page.locator(".chart svg").first().hover();
  assert.match(await page.locator(".tip").first().textContent(), /%\) at .* runs\/<b>live.*%\) at .* runs\/other/);
  await page.getByRole("heading", { name: "Recent self-play runs/other" }).waitFor();
  await page.waitForFunction(() => document.querySelector(".kernels").naturalWidth > 0);
  await press(page, "To the start");
  await press(page, "One move on");
  await count(page, ".miniature .piece", 1);

  await press(page, "Play this checkpoint");
  await status(page, "Black to move");
  await play(page, [2, 2]);
  await count(page, ".moves li", 2);
  assert.match(await page.locator(".name").last().textContent(), /^Checkpoint \d+ of runs\/other/);
});

test("a study shows a band for each variant and metric along any axis, and opens as a whole", async (t) => {
  writeFileSync(
    join(folder, "flip.toml"),
    'base = "tiny.toml"\nseeds = 2\ngames = 20\nmetrics = ["game_length", "win_rate"]\n[vary]\n"augment.flip" = [true, false]',
  );
  await once(launch(program, "ablate", "flip.toml"), "exit");
  const page = await visit(t, `${url}/#runs`);
  await page.getByLabel("Show runs/flip", { exact: true }).check();
  await count(page, ".study .band", 4);
  await page.locator(".study").getByRole("heading", { name: "Game length" }).waitFor();
  await page.getByRole("radio", { name: "Steps" }).check();
  await page.locator(".study .along", { hasText: "Training steps" }).first().waitFor();

  const alone = await visit(t, `${await serve("runs/flip/", "runs/flip/variants")}/#runs`);
  await alone.locator(".study .band").first().waitFor();
  assert.equal(await alone.locator(".list input").count(), 1);
  await press(alone, "The runs of runs/flip");
  assert.equal(await alone.locator(".list input").count(), 5);
});
