// The moves with their variations, and the ways through them.

import { button, field } from "../controls.js";
import { fill, html, say, swatch, toast } from "../dom.js";
import {
  inNextVariation,
  onMainLine,
  showing,
  stepped,
  withoutVariation,
  withVariationBack,
  withVariationPromoted,
} from "../game/state.js";
import { ROOT, variationOf } from "../game/tree.js";

/** @typedef {import("../game/state.js").State} State */
/** @typedef {import("./screen.js").Sources} Sources */

/** @param {Sources} sources @returns {import("./screen.js").Part} */
export function movesPart({ match, review }) {
  const list = html("div", { class: "moves", role: "group", "aria-label": "The moves" });
  const comment = html("p", { class: "comment", "aria-label": "The comment on this position", tabindex: 0 });
  list.addEventListener("click", ({ target }) => {
    const id = /** @type {HTMLElement} */ (target).closest("[data-node]")?.getAttribute("data-node");
    const meant = match.state?.tree;
    // By its turn the list may be another game's.
    if (id)
      match.apply((state) =>
        state.tree[Number(id)]?.parent === meant?.[Number(id)].parent ? showing(state, Number(id)) : state,
      );
  });
  /** @param {string} label @param {string} key @param {string} face @param {(state: State) => State} change */
  const action = (label, key, face, change) => button(label, key, () => match.apply(change), { face, kind: "quiet" });
  const stepper = html(
    "div",
    { class: "row stepper" },
    action("To the start", "Home", "«", (state) => stepped(state, -Infinity)),
    action("One move back", "ArrowLeft", "‹", (state) => stepped(state, -1)),
    action("One move on", "ArrowRight", "›", (state) => stepped(state, 1)),
    action("To the end", "End", "»", (state) => stepped(state, Infinity)),
    moveField(match),
  );
  const next = action("Next variation", "=", "Next", inNextVariation);
  const ofVariation = [
    action("Back to the main line", "Backspace", "Leave", onMainLine),
    action("Make this the main line", "PageUp", "Promote", withVariationPromoted),
  ];
  const remove = action("Delete this variation", "Delete", "Delete", withoutVariation);
  const undelete = action(
    "Bring back the deleted variation",
    "Insert",
    "Bring back the deleted variation",
    withVariationBack,
  );
  const variations = html(
    "div",
    { class: "row stepper variations" },
    html("span", { class: "faint" }, "Variation"),
    next,
    ...ofVariation,
    remove,
  );

  /** @type {unknown[]} */
  let drawn = [];
  /** @type {import("./screen.js").Part["update"]} */
  const update = (state, { picture }) => {
    const { tree, at } = state;
    const { colours, line } = match;
    const mistakes = [...review.mistakes().keys()].map((ply) => line[ply].id);
    next.disabled = inNextVariation(state) === state;
    for (const control of ofVariation) control.disabled = variationOf(tree, state.end) === undefined;
    remove.disabled = variationOf(tree, at) === undefined;
    say(comment, tree[at].note?.comment ?? "");
    comment.hidden = !tree.some(({ note }) => note?.comment);
    undelete.hidden = !state.deleted.length;
    const wanted = [tree, at, state.end, String(colours), String(mistakes)];
    if (wanted.every((part, index) => part === drawn[index])) return;
    drawn = wanted;
    const isInColumns = colours.length === 2 && line.every(({ side }) => side !== null);
    const followed = new Set(line.map(({ id }) => id));

    /** @param {number} id */
    const item = (id) => {
      const { move, side, declared, written, note } = tree[id];
      const attributes = { "data-node": id, "aria-current": id === at && "step" };
      if (declared) return html("p", attributes, endingText(tree[id], picture.sides));
      const kinds = {
        second: side === 1 && isInColumns,
        chance: side === null,
        followed: followed.has(id),
        mistake: mistakes.includes(id),
        commented: note?.comment,
      };
      const kind = Object.entries(kinds)
        .flatMap(([name, applies]) => (applies ? name : []))
        .join(" ");
      return html(
        "li",
        { ...attributes, class: kind, title: note?.comment },
        html("small", {}, String(written?.number ?? "")),
        side != null && swatch(colours[side]),
        written?.text ?? move,
      );
    };
    fill(list, ...lineFrom(tree, tree[ROOT].children[0], item));
    variations.hidden = !list.querySelector(".variation");
    scroll();
  };
  const scroll = () => {
    const current = /** @type {HTMLElement | null} */ (list.querySelector("[aria-current]"));
    list.scrollTop = (current?.offsetTop ?? 0) - list.clientHeight / 2;
  };
  // A list that is still hidden cannot be scrolled.
  new ResizeObserver(scroll).observe(list);
  return { element: html("section", { class: "card record" }, stepper, list, comment, variations, undelete), update };
}

/**
 * The line that begins with a node. As in a book, the alternatives to a move follow it, indented.
 * @param {Tree} tree
 * @param {number | undefined} first
 * @param {(id: number) => HTMLElement} item
 * @returns {HTMLElement[]}
 */
function lineFrom(tree, first, item) {
  /** @type {HTMLElement[]} */
  const blocks = [];
  for (let id = first; id !== undefined; id = tree[id].children[0]) {
    if (tree[id].declared) {
      blocks.push(item(id));
    } else {
      if (!(blocks.at(-1) instanceof HTMLOListElement)) blocks.push(html("ol"));
      blocks.at(-1)?.append(item(id));
    }
    const [usual, ...alternatives] = tree[tree[id].parent].children;
    for (const other of id === usual ? alternatives : []) {
      blocks.push(html("div", { class: "variation" }, ...lineFrom(tree, other, item)));
    }
  }
  return blocks;
}

/** @param {Turn} ending @param {string[]} sides */
function endingText({ declared, side }, sides) {
  if (side != null) return `${sides[side]} resigns`;
  return declared === "draw" ? "Drawn" : `Won by ${sides[declared === "first" ? 0 : 1]}`;
}

/** Only Enter plays what it holds, and only for a person whose turn it is. @param {Sources["match"]} match */
function moveField(match) {
  const { input } = field("Type a move", "t", () => {}, { placeholder: "Type a move", enterkeyhint: "send" });
  input.addEventListener("keydown", async ({ key }) => {
    const move = input.value.trim();
    if (key !== "Enter" || !move) return;
    if (match.position?.turn === "chance") return toast("Roll first.");
    if (match.person === null) return toast(match.mover === null ? "The game is over here." : "It is the bot's turn.");
    input.value = "";
    if (!(await match.play(move))) input.value ||= move;
  });
  return input;
}
