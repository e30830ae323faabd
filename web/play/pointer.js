// Choosing a move on the board, by pointer or by cursor keys.

import { edgeAt, isSame } from "../board.js";
import { button } from "../controls.js";
import { fill, html, pointerIn, showDialog, svg } from "../dom.js";
import { drawPiece, STEP } from "../pieces.js";

/** @type {Record<string, Point>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class Pointer {
  /** @type {import("../board.js").Board | null} */
  board = null;
  /** The side that may move by hand now. @type {number | null} */
  mover = null;
  /** @type {Point | null} */
  cursor = null;
  /** The piece that has been picked up. @type {Point | null} */
  held = null;

  /**
   * @param {HTMLElement} frame Holds the board, and keeps the focus while boards come and go.
   * @param {(move: string) => void} play
   * @param {(name: string) => void} touch Hears what a point is called that is chosen while nobody may move.
   * @param {(name: string) => void} tell Hears what the point under the cursor is called.
   */
  constructor(frame, play, touch, tell) {
    this.play = play;
    this.touch = touch;
    this.tell = tell;
    frame.addEventListener("pointermove", (event) => this.moveTo(this.nearest(event)));
    frame.addEventListener("pointerleave", () => this.moveTo(null));
    let isMouse = true;
    frame.addEventListener("pointerdown", ({ pointerType }) => {
      isMouse = pointerType === "mouse";
    });
    // The second click of a double click is no move, wherever the first one has gone.
    const isSingle = (/** @type {MouseEvent} */ event) => event.button === 0 && event.detail <= 1;
    frame.addEventListener("mousedown", (event) => {
      // A click does not focus the board, so the arrows still step through the game.
      event.preventDefault();
      if (isMouse && isSingle(event)) this.choose(this.nearest(event));
    });
    frame.addEventListener("mouseup", (event) => {
      const at = this.nearest(event);
      if (isMouse && this.held && !isSame(this.held, at)) this.choose(at);
    });
    // This is the last event of a tap, so no other can land on a dialog that it opens.
    frame.addEventListener("click", (event) => !isMouse && isSingle(event) && this.choose(this.nearest(event)));
    frame.addEventListener("keydown", (event) => this.press(event));
    frame.addEventListener("focus", () => this.moveTo(this.cursor ?? this.middle()));
    frame.addEventListener("blur", () => this.moveTo(null));
  }

  /** @param {import("../board.js").Board} board @param {number | null} mover */
  attach(board, mover) {
    if (board.picture !== this.board?.picture) this.held = null;
    Object.assign(this, { board, mover });
    this.draw();
  }

  /** @returns {Point} */
  middle() {
    return [Math.floor((this.board?.width ?? 0) / 2), Math.floor((this.board?.height ?? 0) / 2)];
  }

  /** @param {MouseEvent} event */
  nearest(event) {
    const { board } = this;
    if (!board) return null;
    const place = pointerIn(board.element, event);
    const distance = (/** @type {Point} */ point) => board.distance(point, place);
    const cells = board.points().filter(([x, y]) => board.picture.grid !== "boxes" || (x + y) % 2);
    const points = [
      ...cells,
      ...board.picture.reserves.map((_, number) => /** @type {Point} */ ([number, board.height])),
    ];
    const nearest = points.reduce((best, point) => (distance(point) < distance(best) ? point : best));
    return distance(nearest) < 1.3 * STEP ? nearest : null;
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const [board, arrow] = [this.board, ARROWS[event.key]];
    if (!board || !(arrow || ["Enter", " "].includes(event.key))) return;
    event.preventDefault();
    if (!arrow) return this.choose(this.cursor);
    const [x, y] = board.turned(this.cursor ?? this.middle());
    const within = (/** @type {number} */ place, /** @type {number} */ count) =>
      Math.min(Math.max(place, 0), count - 1);
    this.moveTo(board.turned([within(x + arrow[0], board.width), within(y + arrow[1], board.height)]));
  }

  /** @param {Point | null} point */
  moveTo(point) {
    if (isSame(point, this.cursor)) return;
    this.cursor = point;
    this.draw();
  }

  /** @param {Point} point */
  labelOf([x, y]) {
    return y === this.board?.height ? "reserve" : `${this.board?.picture.columns[x]}${this.board?.picture.rows[y]}`;
  }

  targets() {
    return this.mover === null ? [] : (this.board?.picture.targets ?? []);
  }

  /** The moves that a click on a point would make. A piece in hand means its own. @param {Point | null} point */
  targetsAt(point) {
    const here = this.targets().filter(({ at }) => isSame(at, point));
    const ofHeld = here.filter(({ from }) => from && isSame(from, this.held));
    if (ofHeld.length) return ofHeld;
    // Where no piece of the mover's stands, a piece may enter without a click on its reserve, as the keys need.
    const isSource = this.targets().some(({ from }) => isSame(from, point));
    return here.filter(({ from }) => !from || (from[1] === this.board?.height && !this.held && !isSource));
  }

  /** @param {Point | null} point */
  choose(point) {
    if (point && this.mover === null) this.touch(this.labelOf(point));
    const targets = this.targetsAt(point);
    const picksUp = point && !isSame(point, this.held) && this.targets().some(({ from }) => isSame(from, point));
    this.held = picksUp && !targets.length ? point : null;
    this.draw();
    if (targets.length === 1) this.play(targets[0].move);
    if (targets.length > 1) this.offer(targets.map(({ move }) => move));
  }

  /** Lets the user pick among moves that share their clicks, such as promotions. @param {string[]} moves */
  offer(moves) {
    const buttons = moves.map((move, index) => {
      const pick = button(move, String(index + 1), () => {
        dialog.close();
        this.play(move);
      });
      const { board, mover } = this;
      // The last letter of a promotion names its piece.
      if (board?.picture.grid === "chequered" && mover !== null && /\d=?[qrbn]$/i.test(move)) {
        const look = { grid: "chequered", colour: board.look.colours[mover], side: mover };
        const piece = drawPiece(look, move.slice(-1).toUpperCase());
        pick.prepend(svg("svg", { viewBox: `${-STEP / 2} ${-STEP / 2} ${STEP} ${STEP}` }, piece));
      }
      return pick;
    });
    const dialog = showDialog("Which move?", html("div", { class: "offers" }, ...buttons));
  }

  draw() {
    const { board, cursor, held, mover } = this;
    if (!board) return;
    const { grid } = board.picture;
    const move = this.targetsAt(cursor)[0]?.move;
    const target = this.targets().find((target) => target.move === move && !target.from);
    const isTaken = board.picture.pieces.some(({ at }) => isSame(at, target?.at));
    const ghost =
      target &&
      mover !== null &&
      !isTaken &&
      (grid === "boxes"
        ? board.line({ ends: edgeAt(target.at), side: mover }, "link ghost")
        : board.at(target.at, "ghost", drawPiece({ grid, colour: board.look.colours[mover], side: mover })));
    const destinations = held ? this.targets().filter(({ from }) => isSame(from, held)) : [];
    // With dice, which pieces can move is not plain to see.
    const movable = board.picture.dice.length ? this.targets().flatMap(({ from }) => (from ? [from] : [])) : [];
    const sources = new Map(movable.map((from) => [String(from), from]));
    fill(
      board.overlay,
      ...(held
        ? [board.cell(held, "held")]
        : [...sources.values()].map((from) => board.dot(from, "movable", 0.43 * STEP))),
      ...destinations.map(({ at }) => board.dot(at, "destination", 6)),
      ghost,
      cursor && board.dot(cursor, "cursor", 0.48 * STEP),
    );
    this.tell(cursor ? (move ?? this.labelOf(cursor)) : "");
  }
}
