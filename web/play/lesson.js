// A small search of the position on the board, one simulation at a time.

import { ask } from "../api.js";
import { boardOf } from "../boards/choice.js";
import { button, choice } from "../controls.js";
import { fill, html, messageOf, percent, say, showDialog, svg, table } from "../dom.js";
import { modelFor } from "../game/sides.js";
import { bar, scoreOf } from "./gauges.js";

const NODE_WIDTH = 108;
const NODE_HEIGHT = 34;
const COLUMN = 126;
const ROW = 40;

/** The root's moves that are listed even before they have a visit. */
const LIKELY_MOVES = 5;

/** @type {Record<string, string>} */
const TARGETS = {
  gumbel: "Gumbel search makes the target by shifting the prior towards the moves that have scored well.",
  puct: "AlphaZero's PUCT search makes the target from each move's share of the visits. A move that is proven to lose gets none, and one that is proven to win gets all.",
};

/** @param {import("../game/match.js").Match} match */
export function showLesson(match) {
  const { state, position, colours } = match;
  if (!state || typeof position?.turn !== "number") return;
  const mover = position.turn - 1;
  const { game, moves, picture, hard } = position;
  const model = modelFor(state.sides, mover, hard);
  const wishes = { algorithm: "gumbel", simulations: 16 };
  /** @type {Snapshot[]} */
  let snapshots = [];
  let shown = 0;

  const caption = html("p", { class: "caption", "aria-live": "polite" });
  const tree = html("div", { class: "tree" });
  const board = html("div", { class: "miniature" });
  const rootMoves = table();
  const legend = html("p", { class: "faint note" });

  /** @param {number} index */
  function show(index) {
    shown = Math.min(Math.max(index, 0), snapshots.length - 1);
    const snapshot = snapshots[shown];
    if (!snapshot) return;
    // The network is not asked about a root with a single move.
    const skipped = snapshots[0].path.length ? 1 : 0;
    say(
      caption,
      captionOf(snapshot, shown + skipped, snapshots.length - 1 + skipped, Boolean(model), picture.sides[mover], mover),
    );
    fill(tree, drawTree(snapshot, colours, mover));
    const leaf = /** @type {SVGGraphicsElement | null} */ (tree.querySelector(".leaf"))?.getBBox();
    if (leaf) tree.scrollTo(leaf.x + leaf.width + 8 - tree.clientWidth, leaf.y - tree.clientHeight / 2);
    const drawing = boardOf(picture, { colours, labels: true, flipped: state?.flipped });
    drawing.showLine(snapshot.line);
    fill(board, drawing.element);
    rootMoves.show(rootTable(snapshot, mover));
    say(legend, `The target is the policy that training would get. ${TARGETS[wishes.algorithm]}`);
  }

  /** @param {Partial<typeof wishes>} changes */
  async function load(changes) {
    // A choice that kept the focus would take the arrow keys for itself.
    forward.focus();
    const asked = JSON.stringify(Object.assign(wishes, changes));
    const answer = await ask("search/trace", { game, moves, model, ...wishes }).catch((error) => error);
    if (asked !== JSON.stringify(wishes)) return;
    snapshots = answer instanceof Error ? [] : answer;
    panes.hidden = !snapshots.length;
    if (answer instanceof Error) say(caption, messageOf(answer));
    else show(0);
  }

  const algorithm = choice(
    "Search",
    "a",
    [
      ["gumbel", "Gumbel"],
      ["puct", "PUCT"],
    ],
    (algorithm) => load({ algorithm }),
  );
  const simulations = choice(
    "Simulations",
    "s",
    ["8", "16", "32", "64"].map((count) => [count, count]),
    (count) => load({ simulations: Number(count) }),
  );
  const forward = button("Next simulation", "ArrowRight", () => show(shown + 1), { kind: "primary" });
  const controls = html(
    "div",
    { class: "row" },
    button("To the start", "Home", () => show(0), { face: "«" }),
    button("One simulation back", "ArrowLeft", () => show(shown - 1), { face: "‹" }),
    forward,
    button("To the end", "End", () => show(Infinity), { face: "»" }),
    algorithm.element,
    simulations.element,
  );
  const key = "A box is a move, with its prior, its visits, and the expected score of the side that plays it.";
  const panes = html(
    "div",
    { class: "panes" },
    html("div", { class: "stack" }, tree, html("p", { class: "faint note" }, key)),
    html("div", { class: "stack" }, board, rootMoves.element, legend),
  );
  showDialog("A search, step by step", controls, caption, panes).classList.add("lesson");
  algorithm.show(wishes.algorithm);
  simulations.show(String(wishes.simulations));
  load({});
}

/** @param {Snapshot} snapshot @param {number} number @param {number} last @param {boolean} hasNetwork @param {string} name The mover's. @param {number} mover */
function captionOf({ path, found, nodes }, number, last, hasNetwork, name, mover) {
  const leaf = nodes.find((node) => String(node.path) === String(path));
  let judge = hasNetwork ? "The network gives" : "A random playout gives";
  if (leaf?.is_proven) judge = "The rules prove that it gives";
  const verdict = `${judge} ${name} ${scoreOf(found, mover)}`;
  const ending = nodes[0].is_proven ? " The position is proven, so the search ends." : "";
  if (!path.length)
    return `The search begins at the position on the board. ${verdict}, and each move has a prior.${ending}`;
  return `Simulation ${number} of ${last} follows ${path.join(" ")} to a new position. ${verdict}, and that is averaged into every move on the way.${ending}`;
}

/** The root is on the left. A node's first child lies in its own row. @param {Snapshot} snapshot @param {string[]} colours @param {number} mover */
function drawTree({ nodes, path }, colours, mover) {
  const edges = [];
  const boxes = [];
  /** The top of the latest node at each depth, which is the parent of the next one below. @type {number[]} */
  const tops = [];
  let top = 0;
  for (const [index, node] of nodes.entries()) {
    const depth = node.path.length;
    if (index > 0 && depth <= nodes[index - 1].path.length) top += ROW;
    tops[depth] = top;
    const left = depth * COLUMN;
    const isOnPath = node.path.every((move, ply) => move === path[ply]);
    const kind = [isOnPath && "followed", isOnPath && depth === path.length && "leaf"].filter(Boolean).join(" ");
    if (depth > 0) {
      const gap = COLUMN - NODE_WIDTH;
      const d = `M${left - gap} ${tops[depth - 1] + NODE_HEIGHT / 2}h${gap / 2}V${top + NODE_HEIGHT / 2}H${left}`;
      edges.push(svg("path", { class: isOnPath && "followed", d }));
    }
    const side = node.side ?? mover;
    const score = node.is_proven
      ? ["lost", "drawn", "won"][1 + (side === 0 ? node.value : -node.value)]
      : scoreOf(node.value, side);
    const visits = `${node.visits} ${node.visits === 1 ? "visit" : "visits"}`;
    boxes.push(
      svg(
        "g",
        { class: `node ${kind}` },
        svg("rect", { x: left, y: top, width: NODE_WIDTH, height: NODE_HEIGHT, rx: 6 }),
        svg("circle", { cx: left + 11, cy: top + 11, r: 4.5, fill: colours[side] }),
        svg("text", { class: "move", x: left + 20, y: top + 15 }, node.path.at(-1) ?? "Root"),
        svg("text", { class: "score", x: left + NODE_WIDTH - 6, y: top + 15 }, score),
        svg("text", { x: left + 6, y: top + 28 }, depth ? `prior ${percent(node.prior)}, ${visits}` : visits),
      ),
    );
  }
  const width = (tops.length - 1) * COLUMN + NODE_WIDTH + 4;
  const height = top + NODE_HEIGHT + 4;
  const attributes = {
    width,
    height,
    viewBox: `-2 -2 ${width} ${height}`,
    role: "img",
    "aria-label": "The search tree",
  };
  // The path that was followed is drawn over the others, with which it shares some lines.
  edges.sort((a, b) => a.classList.length - b.classList.length);
  return svg("svg", attributes, ...edges, ...boxes);
}

/** From the prior, by way of the visits, to the target. @param {Snapshot} snapshot @param {number} mover */
function rootTable({ nodes, priors, target }, mover) {
  const tried = new Map(nodes.filter(({ path }) => path.length === 1).map((node) => [node.path[0], node]));
  const prior = new Map(priors);
  const share = new Map(target);
  const moves = [...new Set([...priors.slice(0, LIKELY_MOVES).map(([move]) => move), ...tried.keys()])];
  const gauge = (/** @type {number} */ share) => html("span", { class: "gauge" }, bar(share), percent(share));
  const rows = moves.map((move) => {
    const node = tried.get(move);
    const visits = String(node?.visits ?? 0);
    return [
      move,
      gauge(prior.get(move) ?? 0),
      visits,
      node ? scoreOf(node.value, mover) : "",
      gauge(share.get(move) ?? 0),
    ];
  });
  return { headings: ["Move", "Prior", "Visits", "Score", "Target"], rows };
}
