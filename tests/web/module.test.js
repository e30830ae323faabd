// The WebAssembly module that ships with the source plays as the program does. If not, run scripts/build-player.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import test, { after } from "node:test";
import { openModule } from "./module.js";

const MODELS = readdirSync("core/models")
  .filter((name) => name.endsWith(".safetensors"))
  .map((name) => basename(name, ".safetensors"));

const folder = mkdtempSync(join(tmpdir(), "zerokiln-"));
after(() => rmSync(folder, { recursive: true }));

function zerokiln(...words) {
  const options = ["--json", "--quiet", "--device", "cpu", "--threads", "1", "--seed", "0"];
  return JSON.parse(execFileSync(process.env.ZEROKILN ?? "zerokiln", [...words, ...options], { cwd: folder }));
}

function exported(model) {
  zerokiln("export", model, "--out", "bot.wasm", "--force");
  return openModule(join(folder, "bot.wasm"));
}

/** A game whose moves are spread over the legal ones, so that it meets odd rules and no symmetric ties. */
function* wanderingGame(ask) {
  const moves = [];
  for (let ply = 0; ply < 40; ply++) {
    const { legal, turn } = ask({ moves, options: "sims=0" });
    if (legal.length === 0) return;
    if (turn !== "chance" && ply % 6 >= 4) yield [...moves];
    moves.push(legal[(7 + 31 * ply * ply) % legal.length]);
  }
}

for (const model of MODELS) {
  test(`${model} chooses the program's moves`, async () => {
    const ask = await exported(model);
    const positions = [...wanderingGame(ask)].slice(0, 6);
    assert.ok(positions.length > 0);
    for (const moves of positions) {
      const own = ask({ moves, options: "sims=40" });
      const native = zerokiln("analyze", `${model}:sims=40`, "--moves", moves.join(" "));
      assert.deepEqual([own.move, own.mate], [native.move, native.mate], String(moves));
      assert.ok(Math.abs(own.value - native.value) < 0.01 * Math.max(1, Math.abs(native.value)), String(moves));
    }
  });
}

test("its integers stay close to its floats", async () => {
  const ask = await exported("go9");
  const valueIn = (precision) => ask({ moves: ["e5", "c4"], options: `sims=0,precision=${precision}` }).value;
  assert.notEqual(valueIn("int16"), valueIn("f32"));
  assert.ok(Math.abs(valueIn("int16") - valueIn("f32")) < 0.02);
});

test("a bad request gets an error, and the module goes on", async () => {
  const ask = await exported("connect4");
  assert.match(ask("{").error, /EOF/);
  assert.match(ask({ move: [] }).error, /unknown field `move`/);
  assert.match(ask({ moves: ["9"] }).error, /9/);
  assert.match(ask({ options: "sim=1" }).error, /sims/);
  assert.match(ask({ game: "hex" }).error, /hex/);
  assert.equal(ask({ options: "memory=4096,sims=20" }).simulations, 21);
  assert.equal(ask({ moves: [..."1212121"] }).result, "first");
});

for (const [language, command] of [
  ["js", ["node", "--input-type=module"]],
  ["python", ["python3"]],
]) {
  test(`the manual's lines of ${language} get a move`, async () => {
    await exported("connect4");
    const input = readFileSync("docs/reference/exporting.md", "utf8").split(`\`\`\`${language}\n`)[1].split("```")[0];
    assert.equal(execFileSync(command[0], command.slice(1), { cwd: folder, input, encoding: "utf8" }), "2\n");
  });
}
