// Tiles with numbers, as in 2048.

import { Board, isSame } from "../board.js";
import { svg } from "../dom.js";
import { inkOn, STEP } from "../pieces.js";

/** Of the tiles 2, 4, 8 and so on. All later ones have the last. */
const COLOURS =
  "#f3ebdd #ecdcbc #f0b26b #ec8f4f #e56b4a #cf4330 #e9d070 #dcbd43 #9fbf4f #4fa56b #2b8a8a #35619e #59408f".split(" ");

/** Twice a usual step, so that the margin of the board is a narrow one. */
const PITCH = 2.2 * STEP;
const HALF = 0.45 * PITCH;

const square = (/** @type {import("../dom.js").Attributes} */ look) =>
  svg("rect", { x: -HALF, y: -HALF, width: 2 * HALF, height: 2 * HALF, rx: 7, ...look });

export class TilesBoard extends Board {
  /** The arrow keys would be wrong on a board that is turned. @param {Point} point */
  turned(point) {
    return point;
  }

  /** @param {Point} point */
  middleOf([x, y]) {
    return [x * PITCH, y * PITCH];
  }

  grid() {
    return this.points().map((at) => this.at(at, "well", square({})));
  }

  labels() {
    return [];
  }

  /** @param {Picture["pieces"][number]} piece */
  piece({ at, number }) {
    const fill = COLOURS[Math.min(Math.max(Math.round(Math.log2(number)), 1), COLOURS.length) - 1];
    const size = Math.min(40, 112 / String(number).length);
    const isNew = this.look.lastMove && this.picture.marks.some((mark) => isSame(mark, at));
    const face = [square({ fill }), svg("text", { fill: inkOn(fill), "font-size": size }, String(number))];
    return this.at(at, "piece", svg("g", { class: isNew ? "tile new" : "tile" }, ...face));
  }

  /** The new tile shows itself. */
  mark() {
    return svg("g");
  }
}
