// Which drawing suits a picture.

import { Board } from "../board.js";
import { BackgammonBoard } from "./backgammon.js";
import { TilesBoard } from "./tiles.js";

/** @type {Record<string, typeof Board>} */
const BOARDS = { backgammon: BackgammonBoard, tiles: TilesBoard };

/** @param {Picture} picture @param {import("../board.js").Look} look */
export function boardOf(picture, look) {
  return new (BOARDS[picture.grid] ?? Board)(picture, look);
}
