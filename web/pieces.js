// Stones, chessmen and dice, around the origin and one grid step wide.

import { svg } from "./dom.js";

/** A grid step in the drawing's units. */
export const STEP = 40;

const BASE = "M25 88h50v-6q0-6-7-7H32q-7 1-7 7z";
const ball = (/** @type {number} */ x, /** @type {number} */ y, /** @type {number} */ r) =>
  `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0z`;

/** Outlines in a box of 100, from the back to the front. @type {Record<string, string[]>} */
const CHESSMEN = {
  P: ["M44 50c0 11-4 19-10 25h32c-6-6-10-14-10-25z", ball(50, 33, 11), "M39 44h22v6H39z"],
  R: ["M36 40l-2 35h32l-2-35z", "M29 18h10v8h6v-8h10v8h6v-8h10v15l-7 7H36l-7-7z"],
  B: [
    "M42 60l-7 15h30l-7-15z",
    "M50 19c11 9 16 18 16 27c0 6-3 11-8 15H42c-5-4-8-9-8-15c0-9 5-18 16-27zM57 33l-8 13",
    ball(50, 15, 4.5),
  ],
  N: [
    "M33 75c0-12 10-18 15-28c-5 3-9 4-13 8c-3 3-6 3-9 1c-3-2-5-5-3-9c4-7 7-14 13-20l1-12l8 7l5-7l3 8c14 4 21 22 18 52z",
    ball(39, 36, 1),
  ],
  Q: [
    "M32 75L20 33l16 19l2-28l12 26l12-26l2 28l16-19l-12 42z",
    ball(20, 30, 4.5),
    ball(38, 21, 4.5),
    ball(62, 21, 4.5),
    ball(80, 30, 4.5),
  ],
  K: [
    "M47 9h6v6h6v6h-6v11h-6V21h-6v-6h6z",
    "M50 48c5-16 29-16 29 1c0 9-9 16-12 26H33c-3-10-12-17-12-26c0-17 24-17 29-1z",
    "M50 30c10 3 7 15 0 28c-7-13-10-25 0-28z",
  ],
};

/** Black or white, whichever shows on a colour. @param {string} colour As `#rrggbb`. */
export function inkOn(colour) {
  const [red, green, blue] = [1, 3, 5].map((at) => Number.parseInt(colour.slice(at, at + 2), 16));
  return 0.3 * red + 0.59 * green + 0.11 * blue > 140 ? "#22201d" : "#f7f4ee";
}

/**
 * @param {{ grid: string, colour: string, side: number }} look
 * @param {string | null} kind A chessman's capital, or any other letter to write on a stone.
 * @param {number} number The height of a stack.
 */
export function drawPiece({ grid, colour, side }, kind = null, number = 1) {
  if (grid === "crosses") {
    const d = side === 0 ? "M-11-11L11 11M-11 11L11-11" : ball(0, 0, 12);
    return svg("path", { class: "written", d, stroke: colour });
  }
  const outlines = kind && number === 1 ? CHESSMEN[kind] : undefined;
  if (outlines) {
    const look = { class: "chessman", fill: colour, stroke: inkOn(colour) === "#22201d" ? "#22201d" : "#0b0a09" };
    const transform = `scale(${STEP / 100}) translate(-50 -50)`;
    return svg("g", { ...look, transform }, ...[...outlines, BASE].map((d) => svg("path", { d })));
  }
  if (grid === "boxes") {
    const half = 0.84 * STEP;
    return svg("rect", { class: "box", x: -half, y: -half, width: 2 * half, height: 2 * half, rx: 6, fill: colour });
  }
  const text = `${kind?.toUpperCase() ?? ""}${number > 1 ? number : ""}`;
  const r = STEP * ({ dots: 0.3, lines: 0.46, hexagons: 0.39 }[grid] ?? 0.41);
  return svg(
    "g",
    {},
    grid !== "slots" && svg("circle", { class: "shadow", r, cx: 0.8, cy: 1.4 }),
    svg("circle", { class: "stone", r, fill: colour }),
    grid === "slots" ? svg("circle", { class: "rim", r: 0.7 * r }) : svg("circle", { r, fill: "url(#shine)" }),
    text && svg("text", { class: "kind", fill: inkOn(colour) }, text),
  );
}

/** For each face of a die, the places of its pips on a grid of three by three. */
const PIPS = [[4], [2, 6], [2, 4, 6], [0, 2, 6, 8], [0, 2, 4, 6, 8], [0, 2, 3, 5, 6, 8]];

/** In a row, whose middle is the origin. @param {Die[]} dice */
export function drawDice(dice) {
  const half = 0.4 * STEP;
  const pip = (/** @type {number} */ place) =>
    svg("circle", { cx: ((place % 3) - 1) * 0.55 * half, cy: (Math.floor(place / 3) - 1) * 0.55 * half, r: 3 });
  return dice.map(({ pips, is_played }, index) =>
    svg(
      "g",
      {
        class: is_played ? "die played" : "die",
        "data-pips": pips,
        transform: `translate(${(index - (dice.length - 1) / 2) * STEP})`,
      },
      svg("rect", { x: -half, y: -half, width: 2 * half, height: 2 * half, rx: 6 }),
      ...(PIPS[pips - 1] ?? []).map(pip),
    ),
  );
}

/** What every board on the page refers to. */
export function definitions() {
  const stop = (/** @type {number} */ offset, /** @type {string} */ colour) =>
    svg("stop", { offset, "stop-color": colour });
  const shine = svg(
    "radialGradient",
    { id: "shine", cx: 0.35, cy: 0.3, r: 0.75 },
    stop(0, "#ffffff59"),
    stop(0.5, "#ffffff00"),
    stop(1, "#0000002e"),
  );
  return svg("svg", { class: "definitions", "aria-hidden": "true" }, svg("defs", {}, shine));
}
