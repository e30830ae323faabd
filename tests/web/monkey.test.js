// Hundreds of random actions, while requests fail at random. The seed decides the actions; their timing varies.

import assert from "node:assert/strict";
import test from "node:test";
import { begin, press, serve, setPlayer, visit } from "./harness.js";

const url = await serve();

const LEAST_ACTIONS = 200;
const MOST_ACTIONS = 2000;
const LEAST_VARIATIONS = 3;
const FAILING_SHARE = 0.08;

/** Every shortcut that acts on the game, the frequent ones several times. Promoting and Undo are meant to change the main line. */
const KEYS = [
  ..."rrbbxqjacv.f=",
  "Home",
  "End",
  "End",
  "End",
  ...Array(4).fill("ArrowLeft"),
  "ArrowRight",
  "Backspace",
  "Delete",
  "Insert",
];

/** A linear congruential generator. */
function generator(seed) {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

/** Runs in the page. What is shown, and the moves that lead to the marked one according to the list. */
function look() {
  const text = (item) => item.lastChild.data;
  const current = document.querySelector(".moves [aria-current]");
  const path = [];
  let limit = Infinity;
  for (let item = current; item; ) {
    const line = item.closest(".variation, .moves");
    const own = [...line.querySelectorAll(":scope > ol > li")];
    const before = own.filter(
      (move) => move === item || item.compareDocumentPosition(move) & Node.DOCUMENT_POSITION_PRECEDING,
    );
    path.unshift(...before.filter((move) => Number(move.firstChild.textContent) < limit));
    if (!line.matches(".variation")) break;
    // A variation takes the place of the move or the result that it follows.
    const replaced = [...line.parentElement.querySelectorAll(":scope > ol > li, :scope > p")].findLast(
      (other) => line.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_PRECEDING,
    );
    limit = replaced.matches("li") ? Number(replaced.firstChild.textContent) : Infinity;
    item = replaced;
  }
  return {
    main: [...document.querySelectorAll(".moves > ol > li, .moves > p")].map(text),
    path: path.map(text),
    isDeclared: Boolean(current?.matches("p")),
    pieces: document.querySelectorAll(".frame .piece").length,
    status: document.querySelector(".status").textContent,
  };
}

for (const [title, game, seed] of [
  ["Connect Four", "connect4", 1],
  ["Othello", "othello", 2],
]) {
  test(`no move or result of a main line of ${title} is lost, and the page agrees with the server`, async (t) => {
    const page = await visit(t, url);
    await begin(page, title, "Hard");
    await setPlayer(page, "mcts:rollouts=20");
    const failure = generator(-seed);
    await page.route("**/api/**", (route) => {
      if (failure() >= FAILING_SHARE) return route.continue();
      return failure() < 0.5 ? route.abort() : route.fulfill({ status: 503, json: { error: "busy" } });
    });
    const random = generator(seed);
    const pick = (things) => things[Math.floor(random() * things.length)];
    const serverSays = async (moves) =>
      (await fetch(`${url}/api/position`, { method: "POST", body: JSON.stringify({ game, moves }) })).json();

    let longest = [];
    let variations = 0;
    // Timing decides how soon the actions make variations, so they go on until there have been some.
    for (let action = 0; action < LEAST_ACTIONS || variations < LEAST_VARIATIONS; action++) {
      assert.ok(action < MOST_ACTIONS, "the actions make no variations");
      const seen = await page.evaluate(look);
      const position = await serverSays(seen.path);
      const where = `action ${action}: ${JSON.stringify(seen)}`;
      assert.deepEqual(seen.main.slice(0, longest.length), longest, where);
      assert.equal(seen.pieces, position.picture?.pieces.length, where);
      if (!seen.isDeclared && position.turn)
        assert.ok(seen.status.startsWith(position.picture.sides[position.turn - 1]), where);
      assert.equal(/wins|draw/.test(seen.status), seen.isDeclared || position.result !== null, where);
      longest = seen.main;
      variations = Math.max(variations, await page.locator(".variation").count());

      const chance = random();
      const move = pick(position.legal);
      const key = pick(KEYS);
      const place = random();
      if (chance < 0.4 && move) {
        await page.getByLabel("Type a move").fill(move);
        await page.keyboard.press("Enter");
        await page.keyboard.press("Escape");
      } else if (chance < 0.9) {
        await page.keyboard.press(key);
        if (key === "x" && (await page.locator("dialog[open]").count())) await page.keyboard.press("y");
      } else if (chance < 0.97) {
        await page.evaluate((place) => {
          const items = document.querySelectorAll(".moves [data-node]");
          items[Math.floor(place * items.length)]?.click();
        }, place);
      } else if (chance < 0.985) {
        for (const name of ["Settings", "Reset all settings", "Close"]) await press(page, name);
      } else {
        await page.reload();
        await page.locator(".status").waitFor();
      }
    }
    assert.ok(longest.length > 0);
  });
}
