// The small pictures of the side panel.

import { html, pointerIn, svg } from "./dom.js";

/** @param {number} share */
export function percent(share) {
  return `${Math.round(100 * share)}%`;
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

/** Always three rows, so that nothing below them jumps. @param {[string, number][]} policy @param {(share: number) => string} format */
export function topMoves(policy, format = percent) {
  const row = (/** @type {[string, number] | undefined} */ entry) =>
    html("li", {}, ...(entry ? [html("b", {}, entry[0]), bar(entry[1]), html("span", {}, format(entry[1]))] : []));
  return html("ol", { class: "top" }, ...[0, 1, 2].map((index) => row(policy[index])));
}

/**
 * The value after each move: the first side's share lies below the curve.
 * @param {(number | null | undefined)[]} values
 * @param {number} ply The one that is marked.
 * @param {string[]} colours
 * @param {(ply: number) => void} jump
 */
export function history(values, ply, colours, jump) {
  const [width, height] = [300, 56];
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
  );
  chart.addEventListener("pointerdown", (event) =>
    jump(Math.min(Math.round(pointerIn(chart, event).x / pitch), values.length - 1)),
  );
  return chart;
}
