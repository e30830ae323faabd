// A line chart with bands. It tells its values under the pointer or a finger, and at a cursor that the arrows move.

import { fill, html, pointerIn, say, svg, swatch } from "../dom.js";

/** @typedef {{ name: string, colour: string, readings: Reading[] }} Series */
/** @typedef {{ title: string, along: string, isShare?: boolean }} Axes */

const PALETTE = ["#3b7dd8", "#e07b39", "#2e9e6b", "#c9508e", "#8a6fd6", "#c7a21c", "#2aa7b8", "#8c7b6b"];

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [420, 230, 52, 398, 10, 192];

/** Between the tip and the edge of the window, in pixels. */
const MARGIN = 8;

const exact = new Intl.NumberFormat("en", {
  maximumSignificantDigits: 4,
  maximumFractionDigits: 0,
  roundingPriority: "morePrecision",
}).format;

/** After the palette, hues that are a golden angle apart, and so never repeat. @param {number} index */
export function colourOf(index) {
  return PALETTE[index] ?? `oklch(${index % 2 ? 0.78 : 0.48} 0.17 ${(25 + 137.5 * (index - PALETTE.length)) % 360})`;
}

/** Round numbers that cover a range. @param {number} least @param {number} most */
function ticks(least, most) {
  // A range that is narrower than this is rounding.
  const span = most - least > 1e-5 * Math.abs(most) ? most - least : Math.abs(most) || 1;
  const power = 10 ** Math.floor(Math.log10(span / 5));
  const step = power * ([1, 2, 2.5, 5].find((digits) => span / (power * digits) <= 5) ?? 10);
  const first = Math.floor(least / step);
  return Array.from({ length: Math.max(Math.ceil(most / step) - first, 1) + 1 }, (_, index) => (first + index) * step);
}

/** With all their digits, so that no two read the same. */
const tickText = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 9 }).format;

/** @param {number[]} marks @param {number} from @param {number} to */
function scale(marks, from, to) {
  return (/** @type {number} */ value) =>
    from + ((to - from) * (value - marks[0])) / (marks[marks.length - 1] - marks[0]);
}

/** The lowest and the highest, with as much of the bands as leaves the curves a third of the room. @param {Reading[]} readings @returns {[number, number]} */
function heightsOf(readings) {
  const least = Math.min(...readings.map(([, y]) => y));
  const most = Math.max(...readings.map(([, y]) => y));
  const lowest = Math.min(...readings.map(([, y, low]) => low ?? y));
  const highest = Math.max(...readings.map(([, y, , high]) => high ?? y));
  const span = most - least || Infinity;
  return [Math.max(lowest, least - span), Math.min(highest, most + span)];
}

export class Chart {
  #heading = html("h2");
  #plot = svg("g");
  #cursor = svg("g");
  #tip = html("div", { class: "tip", hidden: true, "aria-live": "polite" });
  #drawing = svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", tabindex: 0 }, this.#plot, this.#cursor);
  element = html("figure", { class: "card chart" }, this.#heading, this.#drawing, this.#tip);
  /** @type {Series[]} */
  #series = [];
  #isShare = false;
  /** @type {(x: number, y: number) => number[]} */
  #place = (x, y) => [x, y];
  /** The value along the chart at which it is being read. @type {number | null} */
  #read = null;

  constructor() {
    const drawing = this.#drawing;
    const point = (/** @type {PointerEvent} */ event) => {
      const { x } = pointerIn(drawing, event);
      this.#readAt(nearest(this.#stops(), (stop) => this.#place(stop, 0)[0] - x));
    };
    drawing.addEventListener("pointerdown", point);
    drawing.addEventListener("pointermove", point);
    // A finger hides what it touches, so its values stay until something else is touched.
    drawing.addEventListener("pointerleave", ({ pointerType }) => pointerType === "mouse" && this.#readAt(null));
    drawing.addEventListener("focus", () => this.#readAt(this.#read ?? this.#stops().at(-1) ?? null));
    drawing.addEventListener("blur", () => this.#readAt(null));
    drawing.addEventListener("keydown", (event) => this.#press(event));
  }

  /** @param {Axes} axes @param {Series[]} series Together they have a reading. */
  show({ title, along, isShare = false }, series) {
    this.#series = series.filter(({ readings }) => readings.length);
    this.#isShare = isShare;
    const all = series.flatMap(({ readings }) => readings);
    const xs = ticks(0, Math.max(...all.map(([x]) => x)));
    const ys = isShare ? ticks(0, 1) : ticks(...heightsOf(all));
    const across = scale(xs, LEFT, RIGHT);
    const up = scale(ys, BOTTOM, TOP);
    this.#place = (x, y) => [across(x), Math.min(Math.max(up(y), TOP), BOTTOM)];
    const yText = (/** @type {number} */ y) => (isShare ? `${Math.round(100 * y)}%` : tickText(y));
    say(this.#heading, title);
    this.#drawing.ariaLabel = `${title}. The arrows read its values.`;
    fill(
      this.#plot,
      ...ys.map((y) => svg("path", { class: "grid", d: `M${LEFT} ${up(y)}H${RIGHT}` })),
      ...ys.map((y) => svg("text", { class: "tick-y", x: LEFT - 7, y: up(y) }, yText(y))),
      ...xs.map((x) => svg("text", { x: across(x), y: BOTTOM + 14 }, tickText(x))),
      svg("text", { class: "along", x: (LEFT + RIGHT) / 2, y: HEIGHT - 7 }, along),
      ...this.#series.map((one) => this.#band(one)),
      ...this.#series.map((one) => this.#curve(one)),
    );
    this.#readAt(this.#read);
  }

  /** @param {Series} series */
  #band({ readings, colour }) {
    const bounded = readings.filter(([, , low]) => low != null);
    const lower = bounded.map(([x, y, low]) => this.#place(x, low ?? y));
    const upper = bounded.map(([x, y, , high]) => this.#place(x, high ?? y));
    const points = [...lower, ...upper.reverse()].join(" ");
    return bounded.length > 0 && svg("polygon", { class: "band", points, fill: colour });
  }

  /** @param {Series} series */
  #curve({ readings, colour }) {
    const points = readings.map(([x, y]) => this.#place(x, y));
    const dotted = points.slice(points.length > 40 ? -1 : 0);
    return svg(
      "g",
      { class: "curve", "data-points": points.length },
      svg("polyline", { points: points.join(" "), stroke: colour }),
      ...dotted.map(([cx, cy]) => svg("circle", { cx, cy, r: 2, fill: colour })),
    );
  }

  /** The values along the chart at which there is a reading, in order. */
  #stops() {
    return [...new Set(this.#series.flatMap(({ readings }) => readings.map(([x]) => x)))].sort((a, b) => a - b);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const move = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
    if (!move) return;
    event.preventDefault();
    const stops = this.#stops();
    const here = stops.indexOf(nearest(stops, (stop) => stop - (this.#read ?? 0)));
    this.#readAt(stops[Math.min(Math.max(here + move, 0), stops.length - 1)]);
  }

  /** @param {number | null} along */
  #readAt(along) {
    this.#read = along;
    this.#tip.hidden = along === null;
    if (along === null) return fill(this.#cursor);
    const found = this.#series.map((one) => ({ ...one, at: nearest(one.readings, ([x]) => x - along) }));
    const format = (/** @type {number} */ y) => (this.#isShare ? `${(100 * y).toFixed(1)}%` : exact(y));
    const dot = (/** @type {typeof found[0]} */ { at, colour }) => {
      const [cx, cy] = this.#place(at[0], at[1]);
      return svg("circle", { class: "found", cx, cy, r: 4, fill: colour });
    };
    const row = (/** @type {typeof found[0]} */ { at: [x, y, low, high], colour, name }) => {
      const bounds = low != null && high != null && ` (${format(low)} to ${format(high)})`;
      return html("div", {}, swatch(colour), html("b", {}, format(y)), bounds, ` at ${exact(x)} · ${name}`);
    };
    fill(this.#cursor, ...found.map(dot));
    fill(this.#tip, ...found.map(row));
    this.#placeTip();
  }

  /** Below the chart, or above it if there is no room there, and in any case inside the window. */
  #placeTip() {
    const card = this.element.getBoundingClientRect();
    const height = this.#tip.offsetHeight;
    const below = card.bottom - 34;
    const top = below + height + MARGIN <= innerHeight ? below : Math.max(card.top + 34 - height, MARGIN);
    this.#tip.style.top = `${top - card.top}px`;
  }
}

/** @template T @param {T[]} things At least one. @param {(thing: T) => number} offset */
function nearest(things, offset) {
  return things.reduce((best, next) => (Math.abs(offset(next)) < Math.abs(offset(best)) ? next : best));
}
