// A game's picture as SVG, with what a player thinks of it on top.

import { svg } from "./dom.js";
import { HEX_MARGIN, HEX_ROW, HEXAGON, rim } from "./hexagons.js";
import { drawDice, drawPiece, inkOn, STEP } from "./pieces.js";

/** @typedef {{ colours: string[], labels?: boolean, guides?: boolean, lastMove?: boolean, flipped?: boolean }} Look */

/** From the middle of an outer point to the board's edge. */
const MARGIN = 1.2 * STEP;

/** From the last row to what lies below it, and from one reserve to the next. */
const ROW_BELOW = 1.3 * STEP;
const RESERVE_PITCH = 1.7 * STEP;

/** A point that is less likely to be anybody's gets no mark. */
const LEAST_OWNERSHIP = 0.25;

export class Board {
  /** @param {Picture} picture @param {Look} look */
  constructor(picture, look) {
    this.picture = picture;
    this.look = look;
    this.width = picture.columns.length;
    this.height = picture.rows.length;
    this.cells = picture.rows
      .flatMap((_, y) => picture.columns.map((_, x) => /** @type {Point} */ ([x, y])))
      .filter((at) => !picture.absent.some((absent) => isSame(absent, at)));
    this.bounds = boundsOf(this.cells.map((at) => this.middleOf(this.turned(at))));
    const marks = look.lastMove ? picture.marks : [];
    const marksCells = ["chequered", "cells"].includes(picture.grid) || picture.pieces.some(isWrittenOn);
    const joinsPoints = ["dots", "boxes"].includes(picture.grid);
    const lines = picture.lines.map((line) => this.line(line, joinsPoints ? "link" : "winning"));
    const dice = this.middleOfDice();
    const reserves = picture.reserves.map((_, number) => /** @type {Point} */ ([number, this.height]));
    const ground = this.ground([...reserves.map((at) => this.place(at)), ...(picture.dice.length ? [dice] : [])]);
    this.aspect = ground.width / ground.height;
    /** Whatever follows the pointer or the cursor. */
    this.overlay = svg("g");
    this.element = svg(
      "svg",
      {
        class: `board ${picture.grid}`,
        viewBox: Object.values(ground).join(" "),
        role: "img",
        "aria-label": "The board",
      },
      svg("rect", { class: "ground", ...ground, rx: Math.max(ground.width, ground.height) / 45 }),
      ...this.grid(),
      ...picture.guides.filter((line) => line.side !== null || look.guides).map((line) => this.guide(line)),
      ...(look.labels ? this.labels() : []),
      ...(marksCells ? marks.map((at) => this.cell(at, "marked")) : []),
      ...(picture.grid === "dots" ? [] : picture.barred.map((at) => this.barred(at))),
      ...this.captions(),
      ...(joinsPoints ? lines : []),
      ...picture.pieces.map((piece) => this.piece(piece)),
      ...reserves.map((at) => this.reserve(at)),
      svg("g", { transform: `translate(${dice})` }, ...drawDice(picture.dice)),
      ...(joinsPoints ? [] : lines),
      ...(picture.territory ?? []).flatMap((points, side) => points.map((at) => this.claim(at, side, 1))),
      ...(picture.grid === "boxes"
        ? this.points()
            .filter(([x, y]) => x % 2 === 0 && y % 2 === 0)
            .map((at) => this.dot(at, "post", 6.5))
        : []),
      ...(marksCells ? [] : marks.map((at) => this.mark(at))),
      this.overlay,
    );
  }

  /** The rectangle that holds the cells, and the middles of what lies below them. @param {number[][]} beside */
  ground(beside) {
    const { left, top, right, bottom } = this.bounds;
    const all = boundsOf([[left, top], [right, bottom], ...beside.map(([x, y]) => [x, y - STEP / 2])]);
    const margin = MARGIN + (this.picture.grid === "hexagons" ? HEX_MARGIN : 0);
    const width = all.right - all.left + 2 * margin;
    return { x: all.left - margin, y: all.top - MARGIN, width, height: all.bottom - all.top + 2 * MARGIN };
  }

  /** A point of the picture as it is shown, or back. @param {Point} point @returns {Point} */
  turned([x, y]) {
    if (!this.look.flipped) return [x, y];
    // An upright frame is seen from behind, so its discs still lie at the bottom.
    return [this.width - 1 - x, this.picture.grid === "slots" ? y : this.height - 1 - y];
  }

  /** @param {Point} point */
  place(point) {
    return point[1] === this.height ? this.middleOfReserve(point[0]) : this.middleOf(this.turned(point));
  }

  /** Where a point of a board that is not turned is drawn. @param {Point} point */
  middleOf([x, y]) {
    return this.picture.grid === "hexagons" ? [(x + y / 2) * STEP, y * HEX_ROW] : [x * STEP, y * STEP];
  }

  /** The reserves stand in a row below the board. @param {number} number */
  middleOfReserve(number) {
    const { left, right, bottom } = this.bounds;
    const offset = number - (this.picture.reserves.length - 1) / 2;
    return [(left + right) / 2 + offset * RESERVE_PITCH, bottom + ROW_BELOW];
  }

  /** Below the board and its reserves. */
  middleOfDice() {
    const { left, right, bottom } = this.bounds;
    return [(left + right) / 2, bottom + ROW_BELOW * (this.picture.reserves.length ? 2 : 1)];
  }

  /** How far a place of the drawing is from a point. @param {Point} point @param {DOMPoint} place */
  distance(point, { x, y }) {
    const [middleX, middleY] = this.place(point);
    return Math.hypot(middleX - x, middleY - y);
  }

  /** @param {Picture["pieces"][number]} piece */
  piece({ at, side, kind, number }) {
    const isDead = this.picture.dead?.some((dead) => isSame(dead, at));
    const look = { grid: this.picture.grid, colour: this.look.colours[side], side };
    return this.at(at, isDead ? "piece dead" : "piece", drawPiece(look, kind, number));
  }

  /** @param {Point} point */
  reserve(point) {
    const { side, kind, count } = this.picture.reserves[point[0]];
    const piece = drawPiece({ grid: "cells", colour: this.look.colours[side], side }, kind);
    const label = svg("text", { class: "label", x: 0.72 * STEP, y: 0.2 * STEP }, `×${count}`);
    return this.at(point, count ? "reserve" : "reserve spent", piece, label);
  }

  /** @returns {SVGElement[]} */
  captions() {
    return this.picture.captions.map(({ at, text }) => this.at(at, "cell-name", svg("text", {}, text)));
  }

  /** The points of the board, row by row. */
  points() {
    return this.cells;
  }

  /** @param {Point} point @param {string} kind @param {import("./dom.js").Child[]} children */
  at(point, kind, ...children) {
    return svg("g", { class: kind, transform: `translate(${this.place(point)})` }, ...children);
  }

  /** @param {Point} point @param {string} kind @param {number} r */
  dot(point, kind, r) {
    const [cx, cy] = this.place(point);
    return svg("circle", { class: kind, cx, cy, r });
  }

  /** @param {Point} point @param {string} kind */
  cell(point, kind) {
    if (this.picture.grid === "hexagons") return this.at(point, kind, svg("path", { d: HEXAGON }));
    const [x, y] = this.place(point).map((middle) => middle - STEP / 2);
    return svg("rect", { class: kind, x, y, width: STEP, height: STEP });
  }

  /** @param {Line} line @param {string} kind */
  line({ ends, side }, kind) {
    const stroke = side === null ? undefined : this.look.colours[side];
    return svg("path", { class: kind, d: `M${this.place(ends[0])}L${this.place(ends[1])}`, stroke });
  }

  /** @param {Line} line */
  guide(line) {
    if (line.side === null) return this.line(line, "guide");
    if (this.picture.grid !== "hexagons") return this.line(line, "goal");
    const [from, to] = line.ends.map((end) => this.turned(end));
    const middles = this.points()
      .filter(([x, y]) => (from[1] === to[1] ? y === from[1] : x === from[0]))
      .map((at) => this.middleOf(at));
    const d = rim(middles, from[1] === to[1], from[1] === to[1] ? from[1] === 0 : from[0] === 0);
    return svg("path", { class: "edge", d, stroke: this.look.colours[line.side] });
  }

  /** @param {Point} point */
  barred(point) {
    return this.picture.grid === "lines"
      ? this.at(point, "barred", svg("path", { d: "M-7-7L7 7M-7 7L7-7" }))
      : this.cell(point, "gone");
  }

  /** @param {Point} point @returns {SVGElement} */
  mark(point) {
    const piece = this.picture.pieces.find(({ at }) => isSame(at, point));
    const mark = this.dot(point, "mark", this.picture.grid === "boxes" ? 2.2 : 4);
    mark.setAttribute("fill", piece ? inkOn(this.look.colours[piece.side]) : "#fff");
    return mark;
  }

  /** A square that shows whose a point is. @param {Point} point @param {number} side @param {number} certainty */
  claim(point, side, certainty) {
    const width = 0.36 * STEP * certainty;
    const square = { x: -width / 2, y: -width / 2, width, height: width, fill: this.look.colours[side] };
    return this.at(point, "claim", svg("rect", square));
  }

  /** @returns {SVGElement[]} */
  grid() {
    const [right, bottom, points] = [this.width - 1, this.height - 1, this.points()];
    const rule = (/** @type {Point} */ from, /** @type {Point} */ to) =>
      this.line({ ends: [from, to], side: null }, "rule");
    switch (this.picture.grid) {
      case "lines": {
        const stars = starPoints(this.width, this.height);
        const rules = [
          ...this.picture.columns.map((_, x) => rule([x, 0], [x, bottom])),
          ...this.picture.rows.map((_, y) => rule([0, y], [right, y])),
        ];
        return [...rules, ...stars.map((at) => this.dot(at, "star", 3.2))];
      }
      case "hexagons":
        return points.map((at) => this.cell(at, "hexagon"));
      case "felt":
        return [
          ...points.map((at) => this.cell(at, "cloth")),
          ...this.picture.targets.map(({ at }) => this.dot(at, "hint", 4)),
        ];
      case "crosses":
        return [
          ...this.picture.columns.slice(1).map((_, x) => rule([x + 0.5, -0.45], [x + 0.5, bottom + 0.45])),
          ...this.picture.rows.slice(1).map((_, y) => rule([-0.45, y + 0.5], [right + 0.45, y + 0.5])),
        ];
      case "slots":
        return points.map((at) => this.dot(at, "slot", 0.41 * STEP));
      case "dots":
        return points
          .filter((at) => !this.picture.barred.some((other) => isSame(at, other)))
          .map((at) => this.dot(at, "hole", 3.2));
      case "boxes":
        return this.picture.targets.map(({ at }) => this.line({ ends: edgeAt(at), side: null }, "open"));
      default:
        return points.map(([x, y]) => this.cell([x, y], (x + y) % 2 ? "dark" : "light"));
    }
  }

  /** @returns {SVGElement[]} */
  labels() {
    const text = (/** @type {number} */ x, /** @type {number} */ y, /** @type {string} */ label) =>
      svg("text", { class: "label", x, y, "font-size": 7 + this.width / 2 }, label);
    const outside = -0.84 * STEP;
    // The labels of hexagons continue their slanting columns and rows.
    const isSlanted = this.picture.grid === "hexagons";
    const lineOf = (/** @type {number} */ axis, /** @type {number} */ number) =>
      this.cells
        .filter((at) => at[axis] === number)
        .map((at) => this.place(at))
        .sort((a, b) => a[1 - axis] - b[1 - axis]);
    const tops = this.picture.columns.map((_, column) => lineOf(0, column)[0]);
    const columns = this.picture.columns.flatMap((label, column) => {
      if (!tops[column]) return [];
      const [x, y] = tops[column];
      return isSlanted ? text(x - STEP / 2, y - 0.92 * STEP, label) : text(x, this.bounds.top + outside, label);
    });
    // Where a hexagonal board widens downwards, the columns' labels take its left edge.
    const widens = isSlanted && tops.some((top) => top && top[1] > this.bounds.top);
    const rows = this.picture.rows.flatMap((label, row) => {
      const line = lineOf(1, row);
      if (line.length === 0) return [];
      const [x, y] = line[widens ? line.length - 1 : 0];
      return text(isSlanted ? x + (widens ? STEP : -STEP) : this.bounds.left + outside, y, label);
    });
    const edges =
      this.picture.grid === "boxes"
        ? this.picture.targets.map(({ at, move }) => this.at(at, "edge-label", svg("text", { class: "label" }, move)))
        : [];
    return [...columns, ...rows, ...edges];
  }

  /** Shades each point by the probability of the moves to it. @param {[string, number][]} policy */
  showHeat(policy) {
    /** @type {Map<string, { at: Point, share: number }>} */
    const sums = new Map();
    for (const [move, share] of policy) {
      const at = this.picture.targets.find((target) => target.move === move)?.at;
      if (at) sums.set(String(at), { at, share: share + (sums.get(String(at))?.share ?? 0) });
    }
    const most = Math.max(...[...sums.values()].map(({ share }) => share));
    for (const { at, share } of sums.values()) {
      const strength = Math.sqrt(share / most);
      const disc = svg("circle", { r: STEP * (0.2 + 0.22 * strength), "fill-opacity": 0.2 + 0.7 * strength });
      this.overlay.before(this.at(at, "heat", disc, share >= 0.02 && svg("text", {}, String(Math.round(100 * share)))));
    }
  }

  /** Marks the points that are likely to end as a side's territory. @param {number[]} ownership For the first side. */
  showOwnership(ownership) {
    for (const [cell, at] of this.points().entries()) {
      const side = ownership[cell] > 0 ? 0 : 1;
      const certainty = Math.abs(ownership[cell]);
      const isOwnStone = this.picture.pieces.some((piece) => piece.side === side && isSame(piece.at, at));
      if (certainty >= LEAST_OWNERSHIP && !isOwnStone) this.overlay.before(this.claim(at, side, certainty));
    }
  }

  /** Draws the moves of a line with their numbers and their visits. @param {Step[]} line */
  showLine(line) {
    const taken = new Set();
    line.forEach(({ at, from, side, visits }, index) => {
      if (!at || side === null || taken.has(String(at))) return;
      taken.add(String(at));
      const [fill, ink] = [this.look.colours[side], inkOn(this.look.colours[side])];
      if (from) this.overlay.before(this.line({ ends: [from, at], side }, "path"));
      const [number, count] = [
        svg("text", { class: "number", y: -5, fill: ink }, String(index + 1)),
        svg("text", { y: 7, fill: ink }, String(visits)),
      ];
      this.overlay.before(this.at(at, "step", svg("circle", { r: 0.42 * STEP, fill }), number, count));
    });
  }
}

/** @param {number[][]} places */
function boundsOf(places) {
  const [xs, ys] = [0, 1].map((axis) => places.map((place) => place[axis]));
  return { left: Math.min(...xs), top: Math.min(...ys), right: Math.max(...xs), bottom: Math.max(...ys) };
}

/** A mark in the middle of such a piece would hide what it bears. @param {Picture["pieces"][number]} piece */
function isWrittenOn({ kind, number }) {
  return kind !== null || number > 1;
}

/** @param {Point | null | undefined} a @param {Point | null | undefined} b */
export function isSame(a, b) {
  return a?.[0] === b?.[0] && a?.[1] === b?.[1];
}

/** The dots that help the eye on a board of lines. @param {number} width @param {number} height @returns {Point[]} */
function starPoints(width, height) {
  const shortest = Math.min(width, height);
  if (shortest < 9) return [];
  const inset = shortest >= 13 ? 3 : 2;
  const places = (/** @type {number} */ count) => [inset, (count - 1) / 2, count - 1 - inset];
  const all = places(width).flatMap((x, column) =>
    places(height).map((y, row) => ({ at: /** @type {Point} */ ([x, y]), isOnSide: (column + row) % 2 === 1 })),
  );
  return all
    .filter(({ at, isOnSide }) => at.every(Number.isInteger) && (!isOnSide || shortest >= 19))
    .map(({ at }) => at);
}

/** The two dots on either side of an edge's point. @param {Point} point @returns {[Point, Point]} */
export function edgeAt([x, y]) {
  return [
    [x - (x % 2), y - (y % 2)],
    [x + (x % 2), y + (y % 2)],
  ];
}
