// The screen on which a game is chosen.

import { ask, insist } from "./api.js";
import { boardOf } from "./boards/choice.js";
import { button, choice, field, slider, steps, toggle } from "./controls.js";
import { fill, html, toast } from "./dom.js";
import { modelOf, playerString, USUAL_SIDE, usualColours } from "./game/sides.js";
import { pickFile } from "./records.js";
import { showScreen } from "./screens.js";
import { recall, remember } from "./storage.js";

const CARD_KEYS = "1234567890-";
const OPTION_KEYS = "asfghjkl";

/** Keys that would be misread as labels. @type {Record<string, string>} */
const OPTION_LABELS = { start: "Position" };

/** A number with more values than this is typed. */
const MOST_STEPS = 100;

/** @type {[string, string][]} */
const OPPONENTS = [
  ["easy", "Easy"],
  ["hard", "Hard"],
  ["player", "Any player"],
  ["human", "Human"],
];

/** @param {import("./game/match.js").Match} match @param {Setup} setup */
export function startScreen(match, setup) {
  /** @type {Record<string, Record<string, string>>} */
  const options = {};
  const wishes = { name: "", options, side: "0", opponent: "hard", player: "", ...recall("localStorage", "start", {}) };
  if (setup.favourite_game) Object.assign(wishes, wishesFor(setup.favourite_game, wishes.options));
  const offer = () => setup.games.find(({ name }) => name === wishes.name) ?? setup.games[0];
  const game = () => {
    const given = Object.entries({ ...offer().customary, ...wishes.options[offer().name] }).filter(
      ([, value]) => value,
    );
    return [offer().name, given.map((option) => option.join("=")).join()].filter(Boolean).join(":");
  };
  const [title, about, form, sideField] = [
    html("h1"),
    html("p", { class: "about" }),
    html("div", { class: "stack" }),
    html("div"),
  ];
  const player = field("Player", "t", (player) => change({ player }), {
    list: "players",
    placeholder: "mcts:rollouts=2000, or a model",
  });
  const opponent = choice("Opponent", "v", OPPONENTS, (opponent) => change({ opponent }));
  /** Those of the chosen game's options, by their keys. @type {Map<string, ReturnType<typeof slider>>} */
  const sliders = new Map();
  let isStarting = false;
  let offeredSides = "";
  const go = button("Start", "Enter", start, { kind: "primary" });
  const cards = setup.games.map(({ name, title, sample }, index) => {
    const card = button(title, CARD_KEYS[index] ?? "", () => choose(name), { kind: "game" });
    card.prepend(boardOf(sample, { colours: usualColours(sample) }).element);
    return card;
  });

  /** @param {Partial<typeof wishes>} changes */
  async function change(changes) {
    remember("localStorage", "start", Object.assign(wishes, changes));
    player.element.hidden = wishes.opponent !== "player";
    // Until the server has refused these wishes, nothing speaks against them.
    go.disabled = false;
    const asked = JSON.stringify(wishes);
    await fitRanges();
    if (asked !== JSON.stringify(wishes)) return;
    const answer = await check(insist).catch((error) => error);
    if (asked !== JSON.stringify(wishes)) return;
    go.disabled = about.classList.toggle("wrong", answer instanceof Error);
    about.textContent = answer.message ?? answer.about;
    if (answer.picture) offerSides(answer.picture.sides);
  }

  /** An option may change the number of sides. @param {string[]} names */
  function offerSides(names) {
    for (const element of [sideField, opponent.element]) element.hidden = names.length === 1;
    if (String(names) === offeredSides) return;
    offeredSides = String(names);
    const choices = names.map((name, side) => /** @type {[string, string]} */ ([String(side), name]));
    const side = choice("Your colour", "c", choices, (side) => change({ side }));
    side.show(String(ownSide(names)));
    fill(sideField, side.element);
  }

  /** @param {string[]} names */
  function ownSide(names) {
    return Number(wishes.side) < names.length ? Number(wishes.side) : 0;
  }

  /** The game's start, unless the game or the player is refused. @param {typeof ask} asking @returns {Promise<Position>} */
  async function check(asking) {
    const place = { game: game(), moves: [] };
    const position = await asking("position", place);
    // Evaluating no position shows whether the player can play this game.
    if (wishes.opponent === "player" && wishes.player) {
      await asking("evaluate", { ...place, player: playerString({ ...USUAL_SIDE, player: wishes.player }, "") });
    }
    return position;
  }

  /** One option may limit another, as the size does the row. A number that no longer fits is changed to one that does. */
  async function fitRanges() {
    const asked = game();
    /** @type {GameOption[]} */
    const limited = await insist("options", { game: asked, moves: [] }).catch(() => []);
    if (asked !== game()) return;
    const given = wishes.options[offer().name];
    for (const option of limited) {
      const control = sliders.get(option.key);
      if (!control || option.kind !== "number") continue;
      const value = Number(given[option.key] || option.default);
      const fitted = Math.min(Math.max(value, Number(option.min)), Number(option.max));
      control.offer(steps(Number(option.min), Number(option.max), option.step));
      control.show(fitted);
      if (fitted === value) continue;
      given[option.key] = String(fitted);
      change({});
    }
  }

  /** @param {string} name */
  function choose(name) {
    // A model plays only its own game.
    if (name !== wishes.name && wishes.opponent === "player" && modelOf(wishes.player)) wishes.opponent = "hard";
    opponent.show(wishes.opponent);
    wishes.name = name;
    const chosen = offer();
    wishes.options[chosen.name] ??= {};
    change({});
    const given = wishes.options[chosen.name];
    for (const [index, card] of cards.entries()) card.ariaPressed = String(setup.games[index] === chosen);
    offerSides(chosen.sample.sides);
    title.textContent = chosen.title;
    const set = (/** @type {string} */ key) => (/** @type {unknown} */ value) => {
      given[key] = String(value);
      change({});
    };
    sliders.clear();
    // Those that have to be typed are the rare ones.
    const ordered = [...chosen.options].sort((a, b) => Number(a.kind === "text") - Number(b.kind === "text"));
    const controls = ordered.map((option, index) => {
      const control = optionControl(
        option,
        OPTION_KEYS[index] ?? "",
        given[option.key] ?? chosen.customary[option.key],
        set(option.key),
      );
      if ("offer" in control) sliders.set(option.key, control);
      return control.element;
    });
    fill(form, ...controls);
  }

  async function start() {
    if (isStarting) return;
    isStarting = true;
    /** @type {Position | void} */
    const position = await check(ask).catch(toast);
    const player = { easy: position?.easy, player: wishes.player }[wishes.opponent] ?? "";
    const names = position?.picture.sides ?? [];
    const sides = names.map((_, side) =>
      side === ownSide(names) ? { auto: false, player: "" } : { auto: wishes.opponent !== "human", player },
    );
    if (position && (await match.begin(game(), sides))) showScreen("play");
    isStarting = false;
  }

  match.addEventListener("player", (event) => {
    const chosen = /** @type {CustomEvent<string>} */ (event).detail;
    if (chosen || wishes.opponent === "player") change({ player: chosen, opponent: chosen ? "player" : "hard" });
    player.show(wishes.player);
    opponent.show(wishes.opponent);
  });
  player.show(wishes.player);
  choose(wishes.name);
  const actions = html(
    "div",
    { class: "row" },
    go,
    button("Open a record", "o", () => pickFile(match)),
  );
  return html(
    "main",
    { class: "start" },
    html("div", { class: "games" }, ...cards),
    html(
      "section",
      { class: "card choices" },
      html("div", {}, title, about),
      html("div", { class: "stack" }, form, sideField, opponent.element, player.element, actions),
    ),
  );
}

/** The wishes for a game against its hard opponent. @param {string} game @param {Record<string, Record<string, string>>} options Those of each game so far. */
function wishesFor(game, options) {
  const [name, ...rest] = game.split(":");
  const pairs = rest
    .join(":")
    .split(",")
    .filter(Boolean)
    .map((option) => option.split(/=(.*)/s));
  return { name, options: { ...options, [name]: Object.fromEntries(pairs) }, opponent: "hard" };
}

/** @param {GameOption} option @param {string} key @param {string | undefined} value @param {(value: unknown) => void} change */
function optionControl(option, key, value, change) {
  const capital = (/** @type {string} */ word) => word[0].toUpperCase() + word.slice(1);
  const label = OPTION_LABELS[option.key] ?? capital(option.key);
  /** @template T @template {import("./controls.js").Control<T>} C @param {C} control @param {T} value */
  const showing = (control, value) => {
    control.show(value);
    return control;
  };
  if (option.kind === "switch") return showing(toggle(label, key, change), value ? value === "true" : option.default);
  if (option.kind === "choice") {
    return showing(
      choice(
        label,
        key,
        option.choices.map((name) => [name, capital(name)]),
        change,
      ),
      value ?? option.choices[0],
    );
  }
  if (
    option.kind === "number" &&
    Number(option.max) - Number(option.min) <= MOST_STEPS &&
    Number.isInteger(Number(option.default))
  ) {
    return showing(
      slider(label, key, steps(Number(option.min), Number(option.max), option.step), change),
      Number(value ?? option.default),
    );
  }
  return showing(
    field(label, key, change, { placeholder: option.kind === "number" ? option.default : "optional" }),
    value ?? "",
  );
}
