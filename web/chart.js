// A line chart with bands, which shows its values under the pointer.

import { fill, html, pointerIn, svg, swatch } from "./dom.js";

/** @typedef {{ name: string, colour: string, readings: Reading[] }} Series */

export const PALETTE = ["#3b7dd8", "#e07b39", "#2e9e6b", "#c9508e", "#8a6fd6", "#c7a21c", "#2aa7b8", "#8c7b6b"];

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [420, 230, 46, 406, 10, 192];

const brief = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;
const exact = new Intl.NumberFormat("en", {
  maximumSignificantDigits: 4,
  maximumFractionDigits: 0,
  roundingPriority: "morePrecision",
}).format;

/** Round numbers that cover a range. @param {number} least @param {number} most */
function ticks(least, most) {
  const span = most - least || Math.abs(most) || 1;
  const power = 10 ** Math.floor(Math.log10(span / 5));
  const step = power * ([1, 2, 2.5, 5].find((digits) => span / (power * digits) <= 5) ?? 10);
  const first = Math.floor(least / step);
  return Array.from({ length: Math.max(Math.ceil(most / step) - first, 1) + 1 }, (_, index) => (first + index) * step);
}

/** @param {number[]} marks @param {number} from @param {number} to */
function scale(marks, from, to) {
  return (/** @type {number} */ value) =>
    from + ((to - from) * (value - marks[0])) / (marks[marks.length - 1] - marks[0]);
}

/** @param {{ title: string, along: string, isShare?: boolean }} axes @param {Series[]} series Together they have a reading. */
export function chart({ title, along, isShare }, series) {
  const all = series.flatMap(({ readings }) => readings);
  const heights = all.map(([, y]) => y);
  const [xs, ys] = [
    ticks(0, Math.max(...all.map(([x]) => x))),
    isShare ? ticks(0, 1) : ticks(Math.min(...heights), Math.max(...heights)),
  ];
  const [across, up] = [scale(xs, LEFT, RIGHT), scale(ys, BOTTOM, TOP)];
  const place = (/** @type {number} */ x, /** @type {number} */ y) => [
    across(x),
    Math.min(Math.max(up(y), TOP), BOTTOM),
  ];
  const band = (/** @type {Series} */ { readings, colour }) => {
    const bounded = readings.filter(([, , low]) => low != null);
    const outline = [
      ...bounded.map(([x, y, low]) => place(x, low ?? y)),
      ...bounded.map(([x, y, , high]) => place(x, high ?? y)).reverse(),
    ];
    return outline.length > 0 && svg("polygon", { class: "band", points: outline.join(" "), fill: colour });
  };
  const curve = (/** @type {Series} */ { readings, colour }) => {
    const points = readings.map(([x, y]) => place(x, y));
    const dots = points
      .slice(points.length > 40 ? -1 : 0)
      .map(([cx, cy]) => svg("circle", { cx, cy, r: 2, fill: colour }));
    return svg(
      "g",
      { class: "curve", "data-points": points.length },
      svg("polyline", { points: points.join(" "), stroke: colour }),
      ...dots,
    );
  };
  const [cursor, tip] = [svg("g"), html("div", { class: "tip", hidden: true })];
  const drawing = svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": title },
    ...ys.map((y) => svg("path", { class: "grid", d: `M${LEFT} ${up(y)}H${RIGHT}` })),
    ...ys.map((y) =>
      svg("text", { class: "tick-y", x: LEFT - 7, y: up(y) }, isShare ? `${Math.round(100 * y)}%` : brief(y)),
    ),
    ...xs.map((x) => svg("text", { x: across(x), y: BOTTOM + 14 }, brief(x))),
    svg("text", { x: (LEFT + RIGHT) / 2, y: HEIGHT - 7 }, along),
    ...series.map(band),
    ...series.map(curve),
    cursor,
  );
  drawing.addEventListener("pointermove", (event) => {
    const { x } = pointerIn(drawing, event);
    const nearest = series
      .filter(({ readings }) => readings.length)
      .map((one) => ({
        ...one,
        at: one.readings.reduce((best, next) =>
          Math.abs(across(next[0]) - x) < Math.abs(across(best[0]) - x) ? next : best,
        ),
      }));
    const format = (/** @type {number} */ y) => (isShare ? `${(100 * y).toFixed(1)}%` : exact(y));
    fill(
      cursor,
      ...nearest.map(({ at, colour }) =>
        svg("circle", { class: "found", cx: across(at[0]), cy: place(at[0], at[1])[1], r: 4, fill: colour }),
      ),
    );
    fill(
      tip,
      ...nearest.map(({ at, colour, name }) =>
        html("div", {}, swatch(colour), html("b", {}, format(at[1])), ` at ${exact(at[0])} · ${name}`),
      ),
    );
    tip.hidden = false;
  });
  drawing.addEventListener("pointerleave", () => {
    fill(cursor);
    tip.hidden = true;
  });
  return html("figure", { class: "card chart" }, html("h2", {}, title), drawing, tip);
}

/** @param {{ name: string, colour: string }[]} series */
export function legend(series) {
  return html(
    "div",
    { class: "row legend" },
    ...series.map(({ name, colour }) => html("span", {}, swatch(colour), name)),
  );
}
