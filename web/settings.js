// The dialog of each side's settings.

import { button, choice, field, slider, steps, toggle } from "./controls.js";
import { html, showDialog } from "./dom.js";
import { modelOf, typedOptions, USUAL_SIDE, withoutOption } from "./sides.js";
import { changeView } from "./storage.js";

/** @typedef {import("./sides.js").Side} Side */

const SIMULATIONS = [0, 12, 25, 50, 100, 200, 400, 800, 1600, 3200, 6400, 12800];

/** @type {[string, string][]} */
const SYMMETRIES = [
  ["off", "Off"],
  ["random", "Random"],
  ["average", "Average"],
  ["best_value", "Best value"],
  ["best_probability", "Best move"],
];

/** @param {import("./match.js").Match} match @param {Setup} setup */
export function showSettings(match, setup) {
  const { position } = match;
  if (!position) return;
  let side = Math.max(0, match.state?.sides.findIndex(({ auto }) => auto) ?? 0);
  const set = (/** @type {keyof Side} */ key) => (/** @type {Side[keyof Side]} */ value) => {
    // An option that was typed after the model would overrule its control.
    const player = match.playerOf(side);
    const untyped = key in typedOptions(player) ? withoutOption(player, key) : undefined;
    match.configure(side, { [key]: value, ...(untyped && { player: untyped }) });
    if (untyped) general.player.show(untyped);
    if (key === "player") show();
  };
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
    sims: slider("Simulations", "s", [...SIMULATIONS, setup.max_visits], set("sims"), (sims) =>
      sims ? String(sims) : "raw",
    ),
    level: slider("Level when raw", "l", steps(0, 1, 0.05), set("level")),
    temperature: slider("Temperature", "t", steps(0, 2, 0.1), set("temperature")),
    noise: slider("Noise", "o", steps(0, 1, 0.05), set("noise")),
    cpuct: slider("Exploration (cpuct)", "u", steps(0, 5, 0.25), set("cpuct")),
    resign: slider("Resign below", "g", [0, ...steps(0.99, 0.8, -0.01)], set("resign"), (limit) =>
      limit ? `−${limit}` : "never",
    ),
    symmetry: choice("Symmetry", "y", SYMMETRIES, set("symmetry")),
    smart_accept: toggle(
      "Smart accept",
      "x",
      set("smart_accept"),
      "Smart accept: stop when no move can catch the leader",
    ),
    smart_root: toggle("Smart root", "r", set("smart_root"), "Smart root: spend no visit on a clear leader"),
  };
  const elements = (/** @type {Record<string, { element: HTMLElement }>} */ controls) =>
    Object.values(controls).map(({ element }) => element);
  const network = html("fieldset", {}, html("legend", {}, "How a model plays"), ...elements(ofNetwork));
  const show = () => {
    const typed = Object.entries(typedOptions(match.playerOf(side))).filter(([, value]) =>
      Number.isFinite(Number(value)),
    );
    const numbers = Object.fromEntries(typed.map(([key, value]) => [key, Number(value)]));
    const settings = { ...match.state?.sides[side], ...numbers, colour: match.colours[side] };
    for (const [key, control] of Object.entries({ ...general, ...ofNetwork })) {
      control.show(/** @type {never} */ (settings[/** @type {keyof Side} */ (key)]));
    }
    tabs.show(String(side));
  };
  const enable = () => {
    network.disabled = !modelOf(match.playerOf(side));
  };
  const reset = button("Reset all settings", "0", () => {
    for (const side of [0, 1]) match.configure(side, { ...USUAL_SIDE, auto: match.state?.sides[side].auto });
    changeView();
    show();
  });
  const dialog = showDialog("Settings", tabs.element, ...elements(general), network, reset);
  for (const event of ["change", "click"]) dialog.addEventListener(event, enable);
  show();
  enable();
}
