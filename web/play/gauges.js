// The small pictures of the side panel.

import { html, percent, pointerIn, svg, swatch } from "../dom.js";

/** A side's expected score. @param {number} value @param {number} side */
export function scoreOf(value, side) {
  return percent((1 + (side === 0 ? value : -value)) / 2);
}

/** A score, or a result of the size of a win. @param {number} amount */
export function returnText(amount) {
  return amount.toLocaleString("en", { maximumFractionDigits: Math.abs(amount) < 100 ? 2 : 0 }).replace(/^-0$/, "0");
}

/** What each side is expected to end with. @param {number[] | null | undefined} returns @param {string[]} colours */
export function returnsRow(returns, colours) {
  const entry = (/** @type {string} */ colour, /** @type {number} */ side) =>
    html("b", {}, colours.length > 1 && swatch(colour), returns ? returnText(returns[side]) : "–");
  return html("div", { class: "value returns" }, ...colours.map(entry));
}

/** Who is expected to win by how much. @param {number} lead The first side's. @param {string[]} sides */
export function leadText(lead, sides) {
  return `${sides[lead < 0 ? 1 : 0]} leads by ${Math.abs(lead).toFixed(1)}`;
}

/** A proof in words, which count the mover's own moves. @param {number} plies Negative if the mover loses. */
export function mateText(plies) {
  return `${plies > 0 ? "win" : "loss"} in ${Math.ceil(Math.abs(plies) / 2)}`;
}

/** @param {number} share @param {string} [colour] @param {string} [rest] */
export function bar(share, colour = "", rest = "") {
  const filled = html("span");
  Object.assign(filled.style, { width: `${100 * share}%`, background: colour });
  const whole = html("span", { class: "bar" }, filled);
  whole.style.background = rest;
  return whole;
}

/** Each side's expected score. @param {number | null | undefined} value @param {string[]} colours */
export function valueBar(value, colours) {
  const share = ((value ?? 0) + 1) / 2;
  const [first, second] = [share, 1 - share].map((share) => html("b", {}, value == null ? "–" : percent(share)));
  return html("div", { class: "value" }, first, bar(share, colours[0], colours[1]), second);
}

/** Always three rows, so that nothing below them jumps. @param {[string, number][]} policy */
export function topMoves(policy) {
  const row = (/** @type {[string, number] | undefined} */ entry) =>
    html("li", {}, ...(entry ? [html("b", {}, entry[0]), bar(entry[1]), html("span", {}, percent(entry[1]))] : []));
  return html("ol", { class: "top" }, ...[0, 1, 2].map((index) => row(policy[index])));
}

/**
 * The value after each move: the first side's share lies below the curve.
 * @param {(number | null | undefined)[]} values
 * @param {number} ply The one that is marked.
 * @param {number[]} mistakes The plies after them.
 * @param {string[]} colours
 * @param {(ply: number) => void} jump
 */
export function history(values, ply, mistakes, colours, jump) {
  const [width, height] = [300, 72];
  const pitch = width / Math.max(values.length - 1, 20);
  const known = values.flatMap((value, index) => (value == null ? [] : [[index * pitch, ((1 - value) / 2) * height]]));
  const area = (/** @type {number} */ edge, /** @type {string} */ fill) =>
    known.length > 1 &&
    svg("polygon", { points: [[known[0][0], edge], ...known, [known[known.length - 1][0], edge]].join(" "), fill });
  const chart = svg(
    "svg",
    {
      class: "history",
      viewBox: `0 0 ${width} ${height}`,
      role: "img",
      "aria-label": "The value after each move",
      "data-points": known.length,
    },
    area(height, colours[0]),
    area(0, colours[1]),
    svg("path", { class: "level", d: `M0 ${height / 2}H${width}` }),
    svg("path", { class: "now", d: `M${ply * pitch} 0V${height}` }),
    ...mistakes.map((after) =>
      svg("circle", { class: "mistake", cx: after * pitch, cy: ((1 - (values[after] ?? 0)) / 2) * height, r: 3.5 }),
    ),
  );
  chart.addEventListener("pointerdown", (event) =>
    jump(Math.min(Math.max(Math.round(pointerIn(chart, event).x / pitch), 0), values.length - 1)),
  );
  return chart;
}
