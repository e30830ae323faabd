#!/usr/bin/env node
// Compares the search of an exported module with the program's on one thread: `scripts/player_speed.js [MODEL...]`.
// The environment variable ZEROKILN names the program. Run it on an idle machine.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openModule } from "../tests/web/module.js";

const SECONDS = 2;
const MODELS = ["connect4", "gomoku15", "go9", "go19", "othello", "chess", "backgammon"];

const program = process.env.ZEROKILN ?? "zerokiln";
const folder = mkdtempSync(join(tmpdir(), "zerokiln-"));

/** @param {string[]} words */
function zerokiln(...words) {
  const options = ["--json", "--quiet", "--device", "cpu", "--threads", "1"];
  return JSON.parse(execFileSync(program, [...words, ...options], { encoding: "utf8" }));
}

for (const model of process.argv.length > 2 ? process.argv.slice(2) : MODELS) {
  const file = join(folder, "bot.wasm");
  zerokiln("export", model, "--out", file, "--force");
  const ask = await openModule(file);
  const start = ask({ options: "sims=0" });
  const moves = start.turn === "chance" ? start.legal.slice(0, 1) : [];

  // The first search gives the engine time to optimise the module.
  ask({ moves, options: "time=0.5" });
  for (const precision of ["int16", "f32"]) {
    const options = `time=${SECONDS},precision=${precision}`;
    const exported = ask({ moves, options }).simulations / SECONDS;
    const native = zerokiln("analyze", `${model}:${options}`, "--moves", moves.join(" ")).simulations / SECONDS;
    const percent = Math.round((100 * exported) / native);
    console.log(`${model} in ${precision}: ${exported} simulations a second, ${percent}% of ${native}`);
  }
}
rmSync(folder, { recursive: true });
