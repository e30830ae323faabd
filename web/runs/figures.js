// The charts and tables of some runs, and of a study. Each is made once, and then shows whatever it is given.

import { arrange, fill, html, keyed, say, swatch, table } from "../dom.js";
import { Chart, colourOf } from "./chart.js";

/** The title of each metric that has a chart, and whether it is a share. @type {Record<string, [string, boolean?]>} */
const CHARTS = {
  mean_score: ["Raw policy's mean score"],
  share: ["Raw policy's share of the wins against the baseline", true],
  win_rate: ["Raw policy's wins against the baseline", true],
  elo: ["Elo"],
  move_accuracy: ["Move accuracy on held-out games", true],
  validation_loss: ["Policy loss on held-out games"],
  puzzles_solved: ["Puzzles solved", true],
  policy_loss: ["Policy loss"],
  value_loss: ["Value loss"],
  game_length: ["Game length"],
  draw_share: ["Draws", true],
  games_per_s: ["Games a second"],
  worker_games_per_s: ["Games a second from workers"],
  staleness: ["Staleness of the workers' weights, in steps"],
};

/** @type {Record<string, [string, (line: Metrics) => number]>} */
const AXES = {
  games: ["Games of self-play", (line) => line.games ?? 0],
  minutes: ["Minutes", (line) => (line.seconds ?? 0) / 60],
  steps: ["Training steps", (line) => line.steps ?? 0],
  epochs: ["Epochs of records", (line) => line.epochs ?? 0],
};

/** The axis that stands for games. Learning from records plays none. @param {Metrics[]} lines */
function workOf(lines) {
  if (!lines.some(({ epochs }) => epochs)) return "games";
  return lines.some(({ games }) => games) ? "steps" : "epochs";
}

/** @typedef {{ name: string, metrics: Metrics[] } & Partial<Run>} Source */

/** Ratings can share a chart only if they have the same zero. @param {Source} source @param {string} key */
function scaleOf({ name, game, began_from_model }, key) {
  if (key !== "elo" || !game) return "";
  return began_from_model ? ` above the starting model of ${name}` : ` above the baseline of ${game}`;
}

/** A legend, and a chart for each metric that somebody has. */
function curves() {
  const legend = html("div", { class: "row legend" });
  const grid = html("div", { class: "charts" });
  const chartsFor = keyed(() => new Chart());
  /** @param {Source[]} sources @param {string[]} keys @param {string} axis */
  const show = (sources, keys, axis) => {
    const lines = sources.flatMap(({ metrics }) => metrics);
    const [along, x] = AXES[axis === "games" ? workOf(lines) : axis];
    const present = keys.flatMap((key) => {
      // A line of zeros says nothing, unless it is the strength.
      const counts = (/** @type {Metrics} */ line) => (key === "win_rate" ? line[key] != null : line[key]);
      const measured = sources.filter(({ metrics }) => metrics.some(counts));
      return [...new Set(measured.map((source) => scaleOf(source, key)))].map((scale) => ({ key, scale }));
    });
    const charts = chartsFor(present.map(({ key, scale }) => key + scale));
    fill(legend, ...sources.map(({ name }, index) => html("span", {}, swatch(colourOf(index)), name)));
    arrange(
      grid,
      charts.map(({ element }) => element),
    );
    for (const [place, { key, scale }] of present.entries()) {
      const reading = (/** @type {Metrics} */ line) =>
        /** @type {Reading} */ ([x(line), line[key], line[`${key}_low`], line[`${key}_high`]]);
      const series = sources.flatMap((source, index) => {
        const readings = source.metrics.filter((line) => line[key] != null).map(reading);
        return scaleOf(source, key) === scale ? { name: source.name, colour: colourOf(index), readings } : [];
      });
      const [title, isShare] = CHARTS[key] ?? [key[0].toUpperCase() + key.slice(1).replaceAll("_", " ")];
      charts[place].show({ title: title + scale, along, isShare }, series);
    }
  };
  return { element: html("div", { class: "stack" }, legend, grid), show };
}

function tableCard() {
  const heading = html("h2");
  const content = table();
  const show = (/** @type {string} */ title, /** @type {string} */ detail, /** @type {Table} */ data) => {
    fill(heading, title, html("span", { class: "faint" }, ` ${detail}`));
    content.show(data);
    content.element.hidden = !data.rows.length;
  };
  return { element: html("section", { class: "card" }, heading, content.element), show };
}

export function runFigures() {
  const element = html("div", { class: "stack" });
  const charts = curves();
  const differences = tableCard();
  const workerCards = keyed(tableCard);
  /** @param {Run[]} runs @param {string} axis */
  const show = (runs, axis) => {
    const withWorkers = runs.filter(({ metrics }) => metrics.at(-1)?.workers?.length);
    const cards = workerCards(withWorkers.map(({ name }) => name));
    const parts = [...(runs.length ? [charts] : []), ...(runs.length > 1 ? [differences] : []), ...cards];
    arrange(
      element,
      parts.map((part) => part.element),
    );
    charts.show(runs, Object.keys(CHARTS), axis);
    const differing = configDifferences(runs);
    differences.show("Config differences", differing.rows.length ? "" : "none", differing);
    for (const [index, run] of withWorkers.entries()) cards[index].show("Workers", run.name, workers(run));
  };
  return { element, show };
}

/** @param {Run[]} runs @returns {Table} */
function configDifferences(runs) {
  const keys = [...new Set(runs.flatMap(({ config }) => Object.keys(config)))];
  const rows = keys.map((key) => [key, ...runs.map(({ config }) => config[key] ?? "–")]);
  const headings = ["Key", ...runs.map(({ name }) => name)];
  return { headings, rows: rows.filter(([, ...values]) => new Set(values).size > 1) };
}

/** The workers that have delivered since the checkpoint before the last. @param {Run} run @returns {Table} */
function workers({ metrics }) {
  const rows = (metrics.at(-1)?.workers ?? []).map((worker) => [
    worker.name,
    worker.device,
    worker.games.toLocaleString("en"),
    (worker.games_per_s ?? 0).toPrecision(3),
    worker.staleness.toFixed(0),
  ]);
  return { headings: ["Worker", "Device", "Games", "Games a second", "Steps behind"], rows };
}

export function studyFigures() {
  const heading = html("h1");
  const charts = curves();
  const card = html("section", { class: "card" });
  const notes = html("div", { class: "stack faint" });
  const provisional = html(
    "p",
    { class: "wrong" },
    "These figures are provisional: the final networks have yet to be measured.",
  );
  const tablesFor = keyed(table);
  /** @param {Study} study @param {string} axis */
  const show = ({ title, keys, variants, tables, warnings, is_provisional }, axis) => {
    say(heading, title);
    provisional.hidden = !is_provisional;
    charts.show(variants, keys, axis);
    const shown = tablesFor(tables.map((_, index) => String(index)));
    for (const [index, data] of tables.entries()) shown[index].show(data);
    fill(notes, ...warnings.map((warning) => html("p", {}, warning)));
    arrange(card, [provisional, ...shown.map(({ element }) => element), notes]);
  };
  const about = html("p", { class: "faint" }, "Each curve is a mean over seeds, with its 95% band.");
  return { element: html("section", { class: "stack study" }, heading, about, charts.element, card), show };
}
