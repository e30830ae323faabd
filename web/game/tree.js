// A game with its variations. A tree is never changed: each function that edits one returns another.
//
// A node is known by its place in the array, which stays the same for good. Its first child continues its line.

export const ROOT = 0;

/** @param {GameLine[]} lines Each from the start, the main line first. @returns {Tree} */
export function fromLines(lines) {
  /** @type {Tree} */
  const tree = [{ parent: ROOT, children: [] }];
  for (const { moves, movers, written, declared, dead, notes } of lines) {
    const path = [ROOT];
    for (const [index, move] of moves.entries()) {
      path.push(attach(tree, path[index], { move, side: movers[index], written: written[index] }));
    }
    for (const [plies, id] of path.entries()) tree[id].note = joined(tree[id].note, notes[plies]);
    if (dead) tree[path[moves.length]].dead = dead;
    if (declared) attach(tree, path[moves.length], { declared });
  }
  return tree;
}

/** Two lines may each have a note on a move that they share. @param {Note} [first] @param {Note} [second] */
function joined(first, second) {
  if (!first || !second || JSON.stringify(first) === JSON.stringify(second)) return first ?? second;
  const comment = [first.comment, second.comment].filter(Boolean).join("\n");
  return { comment, marks: [...(first.marks ?? []), ...(second.marks ?? [])] };
}

/** The inverse of `fromLines`. A note is in the first line that passes it. @param {Tree} tree @returns {RecordLine[]} */
export function toLines(tree) {
  const lines = [];
  const waiting = [ROOT];
  /** @type {Record<number, Note>} */
  let notes = {};
  for (let id = waiting.pop(); id !== undefined; id = waiting.pop()) {
    const { children, declared, note } = tree[id];
    if (note) notes[movesTo(tree, id).length] = note;
    if (!children.length) {
      lines.push({ moves: movesTo(tree, id), declared, dead: deadAt(tree, id), notes });
      notes = {};
    }
    waiting.push(...[...children].reverse());
  }
  return lines;
}

/** Changes the tree, unless the node has such a child already. Returns that child. @param {Tree} tree @param {number} parent @param {Turn} turn */
function attach(tree, parent, turn) {
  const isSame = (/** @type {number} */ id) => tree[id].move === turn.move && tree[id].declared === turn.declared;
  const known = tree[parent].children.find(isSame);
  if (known !== undefined) return known;
  tree[parent] = { ...tree[parent], children: [...tree[parent].children, tree.length] };
  return tree.push({ ...turn, parent, children: [] }) - 1;
}

/** It continues a line that has ended there, and else begins a variation. @param {Tree} tree @param {number} parent @param {Turn} turn */
export function withChild(tree, parent, turn) {
  const grown = [...tree];
  const id = attach(grown, parent, turn);
  return { tree: grown.length > tree.length ? grown : tree, id };
}

/** The nodes from the root to this one. @param {Tree} tree @param {number} id */
export function pathTo(tree, id) {
  const path = [id];
  for (let above = id; above !== ROOT; above = tree[above].parent) path.push(tree[above].parent);
  return path.reverse();
}

/** @param {Tree} tree @param {number} id */
export function movesTo(tree, id) {
  return pathTo(tree, id).flatMap((node) => tree[node].move ?? []);
}

/** The stones that have been named dead after the last move up to this node. @param {Tree} tree @param {number} id */
export function deadAt(tree, id) {
  return tree[tree[id].declared ? tree[id].parent : id].dead;
}

/** The last node of the line through this one. @param {Tree} tree @param {number} id */
export function endOf(tree, id) {
  let end = id;
  while (tree[end].children.length) end = tree[end].children[0];
  return end;
}

/** The first node of the innermost variation that holds this one; none on the main line. @param {Tree} tree @param {number} id */
export function variationOf(tree, id) {
  return pathTo(tree, id).findLast((node) => node !== ROOT && tree[tree[node].parent].children[0] !== node);
}

/** With the line through this node as the main line. @param {Tree} tree @param {number} id */
export function promoted(tree, id) {
  const changed = [...tree];
  for (const node of pathTo(tree, id).slice(1)) {
    const { parent } = tree[node];
    changed[parent] = { ...tree[parent], children: [node, ...tree[parent].children.filter((child) => child !== node)] };
  }
  return changed;
}

/** Without this node and all that follows it. @param {Tree} tree @param {number} id */
export function without(tree, id) {
  const { parent } = tree[id];
  return tree.with(parent, { ...tree[parent], children: tree[parent].children.filter((child) => child !== id) });
}

/** The inverse of `without`. @param {Tree} tree @param {number} id */
export function withAgain(tree, id) {
  const { parent } = tree[id];
  return tree.with(parent, { ...tree[parent], children: [...tree[parent].children, id] });
}
