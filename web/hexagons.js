// The geometry of a board of hexagons, which stand on a corner and are one grid step wide.

import { STEP } from "./pieces.js";

/** From a hexagon's middle to its corners. */
const RADIUS = STEP / Math.sqrt(3);

/** From one row to the next. */
export const HEX_ROW = 1.5 * RADIUS;

/** What a board needs at its sides beyond the usual margin, for its labels. */
export const HEX_MARGIN = 0.25 * STEP;

/** The corner of this number, clockwise from the top. @param {number[]} middle @param {number} number */
function corner([x, y], number) {
  const angle = (number * Math.PI) / 3;
  return [x + RADIUS * Math.sin(angle), y - RADIUS * Math.cos(angle)].map((place) => place.toFixed(2));
}

export const HEXAGON = `M${[0, 1, 2, 3, 4, 5].map((number) => corner([0, 0], number)).join("L")}z`;

/**
 * The zigzag along the outside of the first or the last row or column.
 * @param {number[][]} middles Those of its hexagons, from the left or from the top.
 * @param {boolean} isRow
 * @param {boolean} isFirst
 */
export function rim(middles, isRow, isFirst) {
  const [first, last] = isRow
    ? [
        [5, 0, 1],
        [4, 3, 2],
      ]
    : [
        [5, 4, 3],
        [0, 1, 2],
      ];
  const corners = middles.flatMap((middle) => (isFirst ? first : last).map((number) => corner(middle, number)));
  // A column leaves the side that it shares with a row to that row.
  return `M${(isRow ? corners : isFirst ? corners.slice(0, -1) : corners.slice(1)).join("L")}`;
}
