// A user's game in Rust gets its page. This needs a Rust with the target wasm32-unknown-unknown, so `npm test` omits it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import test from "node:test";
import { folder, launch, open, PHONE, playToTheEnd, use } from "../exported.js";

const program = join(dirname(process.env.ZEROKILN), "examples/isola");
const isola = (...words) => execFileSync(program, [...words, "--device", "cpu", "--quiet"], { cwd: folder });

test("Isola is played to its end on its own page", async (t) => {
  isola("train", "--games", "4", "--set", "evaluation.every_share=1");
  isola("export", "runs/isola", "--out", "bot.html");
  isola("export", "runs/isola", "--out", "bot.wasm");
  assert.ok(!readFileSync(join(folder, "bot.wasm")).includes(`${homedir()}/`));
  const browser = await launch("chromium");
  const page = await open(t, browser, join(folder, "bot.html"), PHONE);
  t.after(() => browser.close());
  await use(page, "Start");
  assert.match(await playToTheEnd(page), /wins|A draw/);
});
