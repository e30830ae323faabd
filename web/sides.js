// Each side's name, colour and player.

import { recall, remember } from "./storage.js";

/** An empty name, colour or player stands for the game's own. */
export const USUAL_SIDE = {
  name: "",
  colour: "",
  player: "",
  auto: false,
  sims: 400,
  level: 1,
  temperature: 0,
  noise: 0,
  cpuct: 1.5,
  symmetry: "off",
  smart_accept: false,
  smart_root: false,
  resign: 0,
};

/** @typedef {typeof USUAL_SIDE} Side */

/** @type {Record<string, string>} */
const COLOURS = {
  Black: "#2b2926",
  White: "#f7f4ee",
  Red: "#d9402e",
  Yellow: "#f5c526",
  Blue: "#2f72c9",
  Green: "#2e9457",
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

/** The settings with which a game was last played. @param {string} game @returns {Side[]} */
export function recallSides(game) {
  const sides = recall(localStorage, `sides.${game.split(":")[0]}`, [{}, {}]);
  return sides.map((side) => ({ ...USUAL_SIDE, ...side }));
}

/** @param {string} game @param {Side[]} sides */
export function rememberSides(game, sides) {
  remember(localStorage, `sides.${game.split(":")[0]}`, sides);
}

/** @param {Picture} picture */
export function usualColours(picture) {
  return picture.sides.map((name, side) => COLOURS[name] ?? [COLOURS.Blue, COLOURS.Red][side]);
}

/** The model of a PLAYER string, if it is one. Options start at the last colon that a key follows. @param {string} player */
export function modelOf(player) {
  const name = player.replace(/:\s*\w+\s*=[^:]*$/, "");
  const isPlain =
    /^(\$|engine:)/i.test(name) || PLAIN_PLAYERS.some((plain) => plain.split(":")[0] === name.toLowerCase());
  return isPlain ? "" : name;
}

/** The PLAYER string that a side's settings come to. Options that were typed after its model win. @param {Side} side @param {string} usual */
export function playerString(side, usual) {
  const player = side.player || usual;
  const model = modelOf(player);
  if (!model) return player;
  const typed = typedOptions(player);
  const { sims, level, temperature, noise, cpuct, symmetry, smart_accept, smart_root, resign } = side;
  const options = {
    ...(!("time" in typed || "level" in typed) && { sims }),
    ...(Number(typed.sims ?? sims) === 0 && level < 1 && { level }),
    ...(resign > 0 && { resign }),
    ...{ temperature, noise, cpuct, symmetry, smart_accept, smart_root },
    ...typed,
  };
  return `${model}:${Object.entries(options).map((option) => option.join("="))}`;
}

/** Those after the name of a model. @param {string} player @returns {Record<string, string>} */
export function typedOptions(player) {
  const options = modelOf(player) ? player.slice(modelOf(player).length + 1).split(",") : [];
  return Object.fromEntries(options.filter(Boolean).map((option) => option.split("=").map((part) => part.trim())));
}

/** @param {string} player @param {string} key */
export function withoutOption(player, key) {
  const others = Object.entries(typedOptions(player)).filter(([other]) => other !== key);
  return [modelOf(player), others.map((option) => option.join("=")).join()].filter(Boolean).join(":");
}

/** The settings of strength that are not the usual ones, in a few words. @param {Side} side */
export function tweaks(side) {
  const now = { ...side, ...typedOptions(side.player) };
  const keys = /** @type {const} */ (["sims", "level", "temperature", "noise"]);
  return keys.flatMap((key) => (Number(now[key]) === USUAL_SIDE[key] ? [] : `${key} ${now[key]}`)).join(", ");
}
