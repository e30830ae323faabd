// The dialog of each side's settings.

import { button, choice, field, slider, steps, toggle } from "../controls.js";
import { html, showDialog } from "../dom.js";
import { effective, enforcing, modelOf, USUAL_SEARCH } from "../game/sides.js";
import { changeView } from "../storage.js";

/** @typedef {import("../game/sides.js").Side} Side */

const SIMULATIONS = [0, 12, 25, 50, 100, 200, 400, 800, 1600, 3200, 6400, 12800];

/** @type {[string, string][]} */
const SYMMETRIES = [
  ["off", "Off"],
  ["random", "Random"],
  ["average", "Average"],
  ["best_value", "Best value"],
  ["best_probability", "Best move"],
];

/** @param {import("../game/match.js").Match} match @param {Setup} setup */
export function showSettings(match, setup) {
  const { position } = match;
  if (!position) return;
  let side = Math.max(0, match.state?.sides.findIndex(({ auto }) => auto) ?? 0);
  const configure = (/** @type {number} */ side, /** @type {Partial<Side>} */ changes) => {
    const { player } = changes;
    // The next game is offered against the same player.
    if (player !== undefined && player !== match.state?.sides[side].player) {
      match.dispatchEvent(new CustomEvent("player", { detail: player }));
    }
    match.configure(side, changes);
  };
  const enforce = (/** @type {number} */ side, /** @type {Partial<Side>} */ settings) =>
    match.state && configure(side, enforcing(match.state.sides[side], settings));
  const set = (/** @type {keyof Side} */ key) => (/** @type {Side[keyof Side]} */ value) =>
    configure(side, { [key]: value });
  const tune = (/** @type {keyof Side} */ key) => (/** @type {Side[keyof Side]} */ value) =>
    enforce(side, { [key]: value });
  const tabs = choice(
    "Side",
    "w",
    position.picture.sides.map((name, index) => [String(index), name]),
    (index) => {
      side = Number(index);
      show();
    },
  );
  const general = {
    name: field("Name", "n", set("name")),
    colour: field("Colour", "c", set("colour"), { type: "color" }),
    player: field("Model or player", "m", set("player"), { list: "players", placeholder: position.hard }),
    auto: toggle("Auto move", "a", set("auto")),
  };
  const ofNetwork = {
    sims: slider("Simulations", "s", [...SIMULATIONS, setup.max_visits], tune("sims"), (sims) =>
      Number.isNaN(sims) ? "by time" : sims ? String(sims) : "raw",
    ),
    level: slider("Level when raw", "l", steps(0, 1, 0.05), tune("level")),
    temperature: slider("Temperature", "t", steps(0, 2, 0.1), tune("temperature")),
    noise: slider("Noise", "o", steps(0, 1, 0.05), tune("noise")),
    cpuct: slider("Exploration (cpuct)", "u", steps(0, 5, 0.1), tune("cpuct")),
    resign: slider("Resign below", "g", [0, ...steps(1, 0.8, -0.01)], tune("resign"), (limit) =>
      limit === 0 && position.tally ? "when lost" : [0, 1].includes(limit) ? "never" : `−${limit}`,
    ),
    symmetry: choice("Symmetry", "y", SYMMETRIES, tune("symmetry")),
    smart_accept: toggle(
      "Smart accept",
      "x",
      tune("smart_accept"),
      "Smart accept: stop when no move can catch the leader",
    ),
    smart_root: toggle("Smart root", "r", tune("smart_root"), "Smart root: spend no visit on a clear leader"),
  };
  const elements = (/** @type {Record<string, { element: HTMLElement }>} */ controls) =>
    Object.values(controls).map(({ element }) => element);
  const network = html("fieldset", {}, html("legend", {}, "How a model plays"), ...elements(ofNetwork));
  const show = () => {
    if (!match.state) return;
    const now = effective(match.state.sides[side]);
    const settings = {
      ...now,
      colour: match.colours[side],
      sims: now.time ? Number.NaN : now.sims,
      cpuct: now.cpuct ?? position.cpuct,
    };
    for (const [key, control] of Object.entries({ ...general, ...ofNetwork })) {
      // A bot that moves meanwhile must not wipe out what is being typed.
      if (control.element.querySelector("input[type=text]:focus")) continue;
      control.show(/** @type {never} */ (settings[/** @type {keyof Side} */ (key)]));
    }
    tabs.show(String(side));
    network.disabled = !modelOf(match.playerOf(side));
  };
  // Who plays, and under which name, is part of the game.
  const reset = button("Reset all settings", "0", () => {
    for (const side of position.picture.sides.keys()) enforce(side, { ...USUAL_SEARCH, colour: "" });
    changeView();
  });
  const dialog = showDialog("Settings", tabs.element, ...elements(general), network, reset);
  match.addEventListener("change", show);
  dialog.addEventListener("close", () => match.removeEventListener("change", show));
  show();
}
