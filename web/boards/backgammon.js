// A board of backgammon. A point of its picture is drawn where the first checker of its stack lies.

import { Board, isSame } from "../board.js";
import { svg } from "../dom.js";
import { drawPiece, inkOn, STEP } from "../pieces.js";

const BAR_COLUMN = 6;

/** The checkers of a stack that are drawn. The last of a higher one bears its height. */
const SHOWN = 5;

/** From one checker of a stack to the next, and from the first checkers of one row to those of the other. */
const PITCH = 0.84 * STEP;
const DEPTH = 10.4 * PITCH;

export class BackgammonBoard extends Board {
  /** Either side has its home on the right. @param {Point} point @returns {Point} */
  turned([x, y]) {
    return [x, this.look.flipped ? 1 - y : y];
  }

  /** @param {Point} point */
  middleOf([x, y]) {
    return [x * STEP, y * DEPTH];
  }

  middleOfDice() {
    return [(BAR_COLUMN + 3.5) * STEP, DEPTH / 2];
  }

  /** A point reaches to the middle of the board. @param {Point} point @param {DOMPoint} place */
  distance(point, { x, y }) {
    const [middleX, middleY] = this.place(point);
    return Math.abs(middleY - y) > DEPTH / 2 ? Infinity : Math.abs(middleX - x);
  }

  /** 1 if a stack grows down the drawing, and −1 if up. @param {Point} point */
  inwards(point) {
    return this.turned(point)[1] === 0 ? 1 : -1;
  }

  /** @param {Point} point */
  heightAt(point) {
    return Math.min(this.picture.pieces.find(({ at }) => isSame(at, point))?.number ?? 0, SHOWN);
  }

  grid() {
    const field = (/** @type {number} */ column, /** @type {number} */ columns, /** @type {string} */ kind) =>
      svg("rect", {
        class: kind,
        x: (column - 0.5) * STEP,
        y: -PITCH / 2,
        width: columns * STEP,
        height: DEPTH + PITCH,
      });
    const triangle = (/** @type {Point} */ at) => {
      const base = (-this.inwards(at) * PITCH) / 2;
      const d = `M${-STEP / 2} ${base}H${STEP / 2}L0 ${this.inwards(at) * (SHOWN - 0.7) * PITCH}z`;
      const points = at[0] - Number(at[0] > BAR_COLUMN) + at[1];
      return this.at(at, points % 2 ? "point odd" : "point", svg("path", { d }));
    };
    const halves = [field(0, BAR_COLUMN, "field"), field(BAR_COLUMN + 1, BAR_COLUMN, "field")];
    return [...halves, field(this.width - 0.9, 0.95, "tray"), ...this.picture.captions.map(({ at }) => triangle(at))];
  }

  /** Here they are the labels. */
  captions() {
    return [];
  }

  labels() {
    return this.picture.captions.map(({ at, text }) =>
      this.at(
        at,
        "caption",
        svg("text", { class: "label", y: -this.inwards(at) * 0.78 * STEP, "font-size": 14 }, text),
      ),
    );
  }

  /** @param {Picture["pieces"][number]} piece */
  piece({ at, side, number }) {
    const colour = this.look.colours[side];
    const checker = (/** @type {number} */ height) =>
      svg(
        "g",
        { transform: `translate(0 ${this.inwards(at) * height * PITCH})` },
        drawPiece({ grid: "backgammon", colour, side }),
        number > SHOWN && height === SHOWN - 1 && svg("text", { class: "kind", fill: inkOn(colour) }, String(number)),
      );
    return this.at(at, "piece", ...Array.from({ length: this.heightAt(at) }, (_, height) => checker(height)));
  }

  /** A mark lies on the top checker, and a destination above that. @param {Point} point @param {string} kind @param {number} r */
  dot(point, kind, r) {
    const height =
      kind === "destination" ? Math.min(this.heightAt(point), SHOWN - 1) : Math.max(this.heightAt(point) - 1, 0);
    const [cx, cy] = this.place(point);
    return svg("circle", {
      class: kind,
      cx,
      cy: cy + this.inwards(point) * height * PITCH,
      r: kind === "destination" ? 2 * r : r,
    });
  }

  /** The whole length of a point. @param {Point} point @param {string} kind */
  cell(point, kind) {
    const [x, y] = this.place(point);
    const top = this.inwards(point) > 0 ? y : y - (SHOWN - 1) * PITCH;
    return svg("rect", { class: kind, x: x - STEP / 2, y: top - PITCH / 2, width: STEP, height: SHOWN * PITCH });
  }
}
