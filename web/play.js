// The screen of a game: the board, and a panel with the players, the evaluation and the moves.

import { Board } from "./board.js";
import { button, field, slider, steps, toggle } from "./controls.js";
import { fill, html, swatch, toast } from "./dom.js";
import { Evaluations } from "./evaluation.js";
import { bar, history, topMoves, valueBar } from "./gauges.js";
import { Pointer } from "./pointer.js";
import { pickFile, save } from "./records.js";
import { showSettings } from "./settings.js";
import { changeView, view, viewEvents } from "./storage.js";

/** @typedef {import("./match.js").Match} Match */
/** A piece of the screen, which `update` brings up to date. @typedef {{ element: HTMLElement, update: (position: Position) => void }} Part */

/** @param {Match} match @param {Setup} setup */
export function playScreen(match, setup) {
  const evaluations = new Evaluations(match);
  const board = boardPart(match, evaluations);
  const panel = [
    playersPart(match),
    actionsPart(match, setup),
    searchPart(match),
    evaluationPart(match, evaluations),
    movesPart(match),
  ];
  const update = () => {
    if (!match.position) return;
    for (const part of [board, ...panel]) part.update(match.position);
    if (view.evaluation || view.heat) evaluations.complete();
  };
  for (const source of [match, evaluations, viewEvents]) source.addEventListener("change", update);
  return html("main", { class: "play" }, board.element, html("aside", {}, ...panel.map(({ element }) => element)));
}

/** A switch of the view. @param {"evaluation" | "heat" | "line" | "labels" | "guides" | "coordinate" | "lastMove"} option @param {string} label @param {string} key */
function viewSwitch(option, label, key) {
  const control = toggle(label, key, (on) => changeView({ [option]: on }));
  control.show(view[option]);
  viewEvents.addEventListener("change", () => control.show(view[option]));
  return control.element;
}

/** @param {Match} match @param {Evaluations} evaluations @returns {Part} */
function boardPart(match, evaluations) {
  const frame = html("div", {
    class: "frame",
    tabindex: 0,
    role: "application",
    "aria-label": "The board: arrows move the cursor, Enter plays",
  });
  const coordinate = html("span", { class: "coordinate", "aria-live": "polite" });
  const pointer = new Pointer(
    frame,
    (move) => match.play(move),
    (name) => fill(coordinate, view.coordinate && name),
  );
  const size = slider(
    "Board size",
    "z",
    steps(50, 130, 10),
    (size) => changeView({ size }),
    (size) => `${size}%`,
  );
  const guides = viewSwitch("guides", "Guidelines", "g");
  const options = html(
    "div",
    { class: "row options" },
    coordinate,
    viewSwitch("labels", "Labels", "k"),
    guides,
    viewSwitch("coordinate", "Coordinate", "i"),
    viewSwitch("lastMove", "Last move", "m"),
    size.element,
    button("Flip the board", "f", () => match.flip(), { face: "Flip", kind: "quiet" }),
  );
  /** @type {unknown[]} */
  let drawn = [];
  const update = (/** @type {Position} */ { picture }) => {
    const { colours, mover, search, state } = match;
    const [look, thought] = [{ ...view, colours, flipped: state?.flipped }, search?.thought];
    const policy = view.heat && !match.result && (thought ?? evaluations.at(state?.ply ?? 0))?.policy;
    const [line, byHand] = [
      view.line && thought?.line,
      mover !== null && !search && !(state?.sides[mover].auto && match.isAtEnd),
    ];
    // A board that is replaced under a finger would swallow its tap.
    const wanted = [picture, JSON.stringify(look), policy, line, byHand];
    if (wanted.every((part, index) => part === drawn[index])) return;
    drawn = wanted;
    const board = new Board(picture, look);
    if (policy) board.showHeat(policy);
    if (line) board.showLine(line);
    frame.style.setProperty("--aspect", String(board.aspect));
    frame.style.setProperty("--size", String(view.size / 100));
    fill(frame, board.element);
    pointer.attach(board, byHand ? mover : null);
    size.show(view.size);
    guides.hidden = picture.guides.every(({ side }) => side !== null);
  };
  return { element: html("section", { class: "table-top" }, frame, options), update };
}

/** @param {Match} match @returns {Part} */
function playersPart(match) {
  const status = html("p", { class: "status", role: "status" });
  const seats = [0, 1].map((side) => {
    const [who, auto] = [
      html("div", { class: "who" }),
      toggle(`Auto move, side ${side + 1}`, String(side + 1), (auto) => match.configure(side, { auto }), "Auto"),
    ];
    return { who, auto, element: html("div", { class: "seat" }, who, auto.element) };
  });
  const update = (/** @type {Position} */ { picture: { sides }, score, counts, title }) => {
    const { result, mover, colours } = match;
    for (const [side, { who, auto, element }] of seats.entries()) {
      const points = score && html("b", { class: "score", title: counts }, String(score[side]));
      fill(
        who,
        swatch(colours[side]),
        html("b", {}, sides[side]),
        html(
          "span",
          { class: "name", title: match.tweaksOf(side) },
          [match.nameOf(side), match.tweaksOf(side)].filter(Boolean).join(" · "),
        ),
        points,
      );
      auto.show(Boolean(match.state?.sides[side].auto));
      element.classList.toggle("moving", side === mover);
    }
    const winner = result === "first" ? 0 : 1;
    const why = match.state?.resigned ? `: ${sides[1 - winner]} gave up` : ", says the record";
    const ending = result === "draw" ? "A draw" : `${sides[winner]} wins${match.hasResigned ? why : ""}`;
    const text = mover === null ? ending : `${sides[mover]} ${match.search ? "is thinking" : "to move"}`;
    if (status.textContent !== text) status.textContent = text;
    status.classList.toggle("over", mover === null);
    document.title = `${title} · zerokiln`;
  };
  return { element: html("section", { class: "card" }, status, ...seats.map(({ element }) => element)), update };
}

/** @param {Match} match @param {Setup} setup @returns {Part} */
function actionsPart(match, setup) {
  const [undo, redo] = [button("Undo", "u", () => match.undo()), button("Redo", "r", () => match.redo())];
  const [think, resign] = [button("Bot move", "b", () => match.think()), button("Resign", "x", () => match.resign())];
  const named = html("div", { class: "row" });
  const others = [
    button("New game", "n", () => location.assign("#new"), { face: "New" }),
    button("Open a record", "o", () => pickFile(match), { face: "Open" }),
    button("Save the game", "s", () => save(match).catch(toast), { face: "Save" }),
    button("Settings", ",", () => showSettings(match, setup)),
  ];
  const update = (/** @type {Position} */ { legal, picture }) => {
    undo.disabled = !match.hasResigned && match.turnTowards(-1) === undefined;
    redo.disabled = !match.canRedo;
    resign.disabled = match.mover === null;
    think.disabled = resign.disabled || Boolean(match.search);
    // Moves with nothing to click, such as a pass; and a swap, whose click nobody would guess.
    const clickable = new Set(picture.targets.filter(({ move }) => move !== "swap").map(({ move }) => move));
    const moves = think.disabled ? [] : legal.filter((move) => !clickable.has(move));
    fill(
      named,
      ...moves.map((move, index) =>
        button(`Play ${move}`, "w3456789"[index] ?? "", () => match.play(move), { kind: "primary" }),
      ),
    );
  };
  return {
    element: html(
      "section",
      { class: "stack" },
      html("div", { class: "actions" }, undo, redo, think, resign, ...others),
      named,
    ),
    update,
  };
}

/** @param {Match} match @returns {Part} */
function searchPart(match) {
  const [heading, body] = [html("h2"), html("div", { class: "stack" })];
  const [accept, cancel] = [button("Accept", "a", () => match.accept()), button("Cancel", "c", () => match.cancel())];
  const update = () => {
    const { search, lastThought } = match;
    const thought = search ? search.thought : lastThought?.thought;
    const visits = thought?.visits ?? 0;
    accept.disabled = search?.id === undefined;
    cancel.disabled = !search && !(match.mover !== null && match.state?.sides[match.mover].auto);
    const past = lastThought && !search ? `Move ${lastThought.ply + 1}` : "Search";
    fill(
      heading,
      past,
      visits > 0 && html("span", { class: "faint" }, ` ${visits} ${visits === 1 ? "visit" : "visits"}`),
    );
    const progress = bar(search?.goal ? Math.min(visits / search.goal, 1) : 0);
    progress.classList.add("progress");
    fill(
      body,
      progress,
      topMoves(thought?.policy ?? [], visits ? (share) => String(Math.round(share * visits)) : undefined),
    );
  };
  const controls = html("div", { class: "row" }, accept, cancel, viewSwitch("line", "Best line", "l"));
  return { element: html("section", { class: "card search" }, heading, body, controls), update };
}

/** @param {Match} match @param {Evaluations} evaluations @returns {Part} */
function evaluationPart(match, evaluations) {
  const body = html("div", { class: "stack evaluation" });
  const update = () => {
    const { state, colours } = match;
    body.hidden = !view.evaluation;
    if (!state || body.hidden) return;
    const [now, values] = [
      evaluations.at(state.ply),
      steps(0, state.moves.length).map((ply) => evaluations.at(ply)?.value),
    ];
    const chart = history(values, state.ply, colours, (ply) => match.jump(() => ply));
    body.title = `By ${evaluations.playerAt(state.ply)}`;
    fill(body, valueBar(now?.value ?? values[state.ply - 1], colours), chart, topMoves(now?.policy ?? []));
  };
  const switches = html(
    "div",
    { class: "row spread" },
    viewSwitch("evaluation", "Evaluation", "e"),
    viewSwitch("heat", "Heat map", "h"),
  );
  return { element: html("section", { class: "card" }, switches, body), update };
}

/** @param {Match} match @returns {Part} */
function movesPart(match) {
  const list = html("ol", { class: "moves", "aria-label": "The moves" });
  const typed = field(
    "Type a move",
    "t",
    (move) => {
      typed.show("");
      if (move) match.play(move);
    },
    { placeholder: "Type a move" },
  );
  // Leaving the field would play what it holds.
  typed.input.addEventListener("keydown", ({ key }) => key === "Escape" && typed.show(""));
  const jump = (
    /** @type {string} */ label,
    /** @type {string} */ key,
    /** @type {string} */ face,
    /** @type {Parameters<Match["jump"]>[0]} */ choose,
  ) => button(label, key, () => match.jump(choose), { face, kind: "quiet" });
  const controls = html(
    "div",
    { class: "row stepper" },
    jump("To the start", "Home", "«", () => 0),
    jump("One move back", "ArrowLeft", "‹", ({ ply }) => ply - 1),
    jump("One move on", "ArrowRight", "›", ({ ply }) => ply + 1),
    jump("To the end", "End", "»", ({ moves }) => moves.length),
    typed.input,
  );
  let drawn = "";
  const update = () => {
    const { state, movers, colours } = match;
    const wanted = JSON.stringify([state?.moves, state?.ply, colours]);
    if (!state || wanted === drawn) return;
    drawn = wanted;
    const items = state.moves.map((move, index) => {
      const item = html(
        "li",
        { "aria-current": index + 1 === state.ply && "step" },
        html("small", {}, String(index + 1)),
        swatch(colours[movers[index]]),
        move,
      );
      item.addEventListener("click", () => match.jump(() => index + 1));
      return item;
    });
    fill(list, ...items);
    scroll();
  };
  const scroll = () => {
    const current = /** @type {HTMLElement | null} */ (list.querySelector("[aria-current]"));
    list.scrollTop = (current?.offsetTop ?? 0) - list.clientHeight / 2;
  };
  // A list that is still hidden cannot be scrolled.
  new ResizeObserver(scroll).observe(list);
  return { element: html("section", { class: "card record" }, controls, list), update };
}
