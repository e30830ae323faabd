// Each side's name, colour and player.

import { recall, remember } from "../storage.js";

/** The options of a PLAYER string that have controls. */
export const USUAL_SEARCH = {
  sims: 400,
  level: 1,
  temperature: 0,
  noise: 0,
  /** Each game has its own. @type {number | null} */
  cpuct: null,
  symmetry: "off",
  smart_accept: false,
  smart_root: false,
  resign: 0,
};

const SEARCH_KEYS = /** @type {(keyof typeof USUAL_SEARCH)[]} */ (Object.keys(USUAL_SEARCH));

/** An empty name, colour or player stands for the game's own. `namesBot` says whom the name was given to. */
export const USUAL_SIDE = { name: "", namesBot: false, colour: "", player: "", auto: false, ...USUAL_SEARCH };

/** @typedef {typeof USUAL_SIDE} Side */

/** Sides with other names get these in their order. @type {Record<string, string>} */
const COLOURS = {
  Blue: "#2f72c9",
  Red: "#d9402e",
  Green: "#2e9457",
  Yellow: "#f5c526",
  Black: "#2b2926",
  White: "#f7f4ee",
};

/** The PLAYERs that are no network. */
export const PLAIN_PLAYERS = [
  "random",
  "greedy",
  "cautious",
  "mcts:rollouts=400",
  "alphabeta:depth=3",
  "minimax:depth=2",
];

/** The settings with which a game was last played. @param {string} game @param {number} seats @returns {Side[]} */
function recallSides(game, seats) {
  const sides = recall("localStorage", `players.${game.split(":")[0]}`, [{}]);
  return Array.from({ length: seats }, (_, side) => ({ ...USUAL_SIDE, ...sides[side] }));
}

/** @param {string} game @param {Partial<Side>[]} changes To the settings with which it was last played. @returns {Side[]} */
export function sidesForGame(game, changes) {
  const recalled = recallSides(game, changes.length);
  // A person who changes colours takes their name along, and the bot its settings.
  const swaps =
    recalled.length === 2 &&
    recalled[0].auto !== recalled[1].auto &&
    recalled.every(({ auto }, side) => changes[side].auto === !auto);
  return recalled.map(({ colour }, index) => {
    const side = { ...recalled[swaps ? 1 - index : index], colour, ...changes[index] };
    return side.namesBot === side.auto ? side : { ...side, name: "" };
  });
}

/** @param {string} game @param {string[]} names One for each seat, which may be empty. @returns {Side[]} */
export function sidesForRecord(game, names) {
  return recallSides(game, names.length).map(({ colour }, side) => ({ ...USUAL_SIDE, colour, name: names[side] }));
}

/** @param {string} game @param {Side[]} sides */
export function rememberSides(game, sides) {
  remember("localStorage", `players.${game.split(":")[0]}`, sides);
}

/** @param {Picture} picture */
export function usualColours(picture) {
  return picture.sides.map((name, side) => COLOURS[name] ?? Object.values(COLOURS)[side]);
}

/** The names of the models that the server has. Some, such as `runs/try:lr=0.002`, look as if they had options. @type {Set<string>} */
export const knownModels = new Set();

/** The model of a PLAYER string, if it is one. Options start at the last colon that a key follows. @param {string} player */
export function modelOf(player) {
  if (knownModels.has(player) || /\.safetensors(@\w+)?$/.test(player)) return /^alphabeta:/i.test(player) ? "" : player;
  const name = player.replace(/:\s*\w+\s*=[^:]*$/, "");
  const isPlain =
    /^(\$|engine:)/i.test(name) || PLAIN_PLAYERS.some((plain) => plain.split(":")[0] === name.toLowerCase());
  return isPlain ? "" : name;
}

/** The options after the name of a model. @param {string} player @returns {Record<string, string>} */
function typedOptions(player) {
  const options = modelOf(player) ? player.slice(modelOf(player).length + 1).split(",") : [];
  const pairs = options.filter(Boolean).map((option) => option.split("=").map((part) => part.trim().toLowerCase()));
  return Object.fromEntries(pairs);
}

/** @param {string} model @param {Record<string, unknown>} options */
function withOptions(model, options) {
  const pairs = Object.entries(options).map((option) => option.join("="));
  return pairs.length ? `${model}:${pairs}` : model;
}

/** A side's settings once the options that were typed after its model have had their say. @param {Side} side @returns {Side & { time?: string }} */
export function effective(side) {
  const typed = typedOptions(side.player);
  const read = (/** @type {keyof typeof USUAL_SEARCH} */ key) => {
    if (typeof USUAL_SEARCH[key] === "boolean") return ["true", "on", "1"].includes(typed[key]);
    return typeof USUAL_SEARCH[key] === "string" ? typed[key] : Math.abs(Number(typed[key]));
  };
  const overruled = SEARCH_KEYS.filter((key) => key in typed).map((key) => [key, read(key)]);
  return {
    ...side,
    ...("level" in typed && { sims: 0 }),
    ...Object.fromEntries(overruled),
    ...(!("sims" in typed) && { time: typed.time }),
  };
}

/** The changes that put some search settings into force, whatever was typed. @param {Side} side @param {Partial<Side>} settings @returns {Partial<Side>} */
export function enforcing(side, settings) {
  const model = modelOf(side.player);
  if (!model) return settings;
  const typed = typedOptions(side.player);
  const yielding = [...Object.keys(settings), ...("sims" in settings ? ["time", "level"] : [])];
  const kept = Object.entries(typed).filter(([key]) => !yielding.includes(key));
  // A typed level has also meant that there is no search.
  const implied = "level" in typed && { sims: effective(side).sims, level: effective(side).level };
  return { ...implied, ...settings, player: withOptions(model, Object.fromEntries(kept)) };
}

/** The PLAYER string that a side's settings come to. @param {Side} side @param {string} usual */
export function playerString(side, usual) {
  const player = side.player || usual;
  const model = modelOf(player);
  if (!model) return player;
  const { sims, time, level, temperature, noise, cpuct, symmetry, smart_accept, smart_root, resign } = effective(side);
  return withOptions(model, {
    ...(!time && { sims }),
    ...(!time && sims === 0 && level < 1 && { level }),
    ...(resign > 0 && { resign }),
    ...(cpuct !== null && { cpuct }),
    ...{ temperature, noise, symmetry, smart_accept, smart_root },
    ...typedOptions(player),
  });
}

/** A side's own model if it has chosen one, or an opponent's, or the built-in one. @param {Side[]} sides @param {number} side @param {string} hard */
export function modelFor(sides, side, hard) {
  return [sides[side].player, ...sides.map(({ player }) => player), hard].map(modelOf).find(Boolean);
}

/** The PLAYER that judges a side's positions with so many simulations. @param {Side[]} sides @param {number} side @param {string} hard @param {number} simulations */
export function analystOf(sides, side, hard, simulations) {
  const model = modelFor(sides, side, hard);
  return model ? `${model}:sims=${simulations}` : `mcts:rollouts=${Math.max(simulations, 200)}`;
}

/** What a side's player is called. @param {Side} side @param {Position} position */
export function botName({ player }, { easy, hard }) {
  if (player === easy) return "Easy";
  return player ? modelName(modelOf(player)) || player : `Hard (${hard})`;
}

/** A checkpoint's file may be followed by the checksum that pins it. @param {string} model */
export function modelName(model) {
  const checkpoint = /^(.*)[/\\]checkpoints[/\\](\d+)\.safetensors(@\w+)?$/.exec(model);
  return checkpoint ? `Checkpoint ${Number(checkpoint[2])} of ${checkpoint[1]}` : model;
}

/** A model's settings of strength that are not the usual ones, in a few words. @param {Side} side @param {string} usual */
export function tweaks(side, usual) {
  if (!modelOf(side.player || usual)) return "";
  const now = effective(side);
  const keys = /** @type {const} */ (["sims", "level", "temperature", "noise"]);
  const changed = keys.filter((key) => now[key] !== USUAL_SEARCH[key]).map((key) => `${key} ${now[key]}`);
  return [...(now.time ? [`time ${now.time}`] : []), ...changed].join(", ");
}
