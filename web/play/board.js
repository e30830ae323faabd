// The board of a game, and the switches for how it is drawn.

import { boardOf } from "../boards/choice.js";
import { button, slider, steps, withKey } from "../controls.js";
import { fill, html } from "../dom.js";
import { changeView, view } from "../storage.js";
import { Pointer } from "./pointer.js";
import { listenForSlides } from "./sliding.js";

/** @param {import("./screen.js").Sources} sources @returns {import("./screen.js").Part} */
export function boardPart({ match, thinking, raw, viewSwitch }) {
  const frame = html("div", {
    class: "frame",
    tabindex: 0,
    role: "application",
    "aria-label": "The board: arrows move the cursor, Enter plays",
  });
  withKey(frame, "Go to the board", "0", () => frame.focus());
  frame.removeAttribute("title");
  const columns = steps(1, 9).map((column) => {
    const key = html("span");
    withKey(key, "", String(column), () => {
      const { person, position } = match;
      const isColumn = position?.picture.grid === "slots" && position.legal.includes(String(column));
      if (isColumn && person !== null) match.play(String(column));
    });
    return key;
  });
  const coordinate = html("span", { class: "coordinate", "aria-live": "polite" });
  const pointer = new Pointer(
    frame,
    (move) => match.person !== null && match.play(move),
    (point) => match.isCounting && match.changeStatus(point),
    (name) => fill(coordinate, view.coordinate && name),
  );
  listenForSlides(frame, match);
  const size = slider(
    "Board size",
    "z",
    steps(50, 130, 10),
    (size) => changeView({ size }),
    (size) => `${size}%`,
  );
  const guides = viewSwitch("guides", "Guidelines", "g");
  const territory = viewSwitch("territory", "Territory", "'");
  const flip = () => match.apply((state) => ({ ...state, flipped: !state.flipped }));
  const options = html(
    "div",
    { class: "row options" },
    coordinate,
    viewSwitch("labels", "Labels", "k"),
    guides,
    territory,
    viewSwitch("coordinate", "Coordinate", "i"),
    viewSwitch("lastMove", "Last move", "m"),
    size.element,
    button("Flip the board", "f", flip, { face: "Flip", kind: "quiet" }),
  );

  /** @type {unknown[]} */
  let drawn = [];
  /** @type {import("./screen.js").Part["update"]} */
  const update = ({ flipped }, { picture, moves, tally }) => {
    const { colours, person, result } = match;
    const look = { ...view, colours, flipped };
    const thought = thinking.search?.report?.thought;
    const policy = view.heat && !result && (thought ?? raw.opinions()[moves.length])?.policy;
    const line = view.line && thought?.line;
    const ownership = view.territory && raw.opinions()[moves.length]?.ownership;
    const wanted = [picture, JSON.stringify(look), policy, ownership, line, person];
    if (wanted.every((part, index) => part === drawn[index])) return;
    drawn = wanted;
    const board = boardOf(picture, look);
    if (ownership) board.showOwnership(ownership);
    if (policy) board.showHeat(policy);
    if (line) board.showLine(line);
    frame.style.setProperty("--aspect", String(board.aspect));
    frame.style.setProperty("--size", String(view.size / 100));
    fill(frame, board.element);
    pointer.attach(board, person);
    size.show(view.size);
    territory.hidden = !tally;
    guides.hidden = picture.guides.every(({ side }) => side !== null);
  };
  return {
    element: html("section", { class: "table-top" }, frame, options, html("div", { class: "keys" }, ...columns)),
    update,
  };
}
