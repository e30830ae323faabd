// The runs and studies of the served folders, as they train.

import { ask } from "./api.js";
import { chart, legend, PALETTE } from "./chart.js";
import { choice, toggle } from "./controls.js";
import { fill, html, table, toast } from "./dom.js";
import { percent } from "./gauges.js";
import { checkpointsCard, gamesCard } from "./run.js";
import { recall, remember } from "./storage.js";

const POLL_MS = 1500;

/** Each chart's key in the metrics, its title, and whether it is a share. @type {[string, string, boolean?][]} */
const CHARTS = [
  ["win_rate", "Raw policy's wins against the baseline", true],
  ["elo", "Elo above the baseline, with a little search"],
  ["move_accuracy", "Move accuracy on held-out games", true],
  ["validation_loss", "Policy loss on held-out games"],
  ["puzzles_solved", "Puzzles solved", true],
  ["policy_loss", "Policy loss"],
  ["value_loss", "Value loss"],
  ["game_length", "Game length"],
  ["draw_share", "Draws", true],
  ["games_per_s", "Games a second"],
  ["worker_games_per_s", "Games a second from workers"],
  ["staleness", "Staleness of the workers' weights, in steps"],
];

/** @type {Record<string, [string, (line: Metrics) => number]>} */
const AXES = {
  games: ["Games", (line) => (line.games ?? 0) + (line.imported_games ?? 0)],
  minutes: ["Minutes", (line) => (line.seconds ?? 0) / 60],
  steps: ["Steps", (line) => line.steps ?? 0],
};

/** @param {import("./match.js").Match} match */
export function dashboard(match) {
  /** The names that are ticked, the latest last. @type {{ chosen: string[] | null, axis: string }} */
  const wishes = recall(sessionStorage, "dashboard", { chosen: null, axis: "games" });
  /** @type {Map<string, { stamp: string, content: Run | Study | Error }>} */
  const fetched = new Map();
  const [list, figures, closeups] = [
    html("div", { class: "list" }),
    html("div", { class: "stack" }),
    [checkpointsCard(match), gamesCard()],
  ];
  const closeupRow = html("div", { class: "charts" }, ...closeups.map(({ element }) => element));
  const axis = choice(
    "Along",
    "x",
    Object.entries(AXES).map(([key, [name]]) => [key, name]),
    (axis) => change({ axis }),
  );
  const element = html(
    "main",
    { class: "dashboard" },
    html("aside", { class: "card" }, axis.element, list),
    html("div", { class: "stack" }, figures, closeupRow),
  );
  /** @type {Listed[]} */
  let listed = [];
  let [drawnList, drawnFigures, queue] = ["", "", Promise.resolve()];

  /** @param {Partial<typeof wishes>} changes */
  function change(changes) {
    remember(sessionStorage, "dashboard", Object.assign(wishes, changes));
    queue = queue.then(refresh).catch(toast);
    return queue;
  }

  async function refresh() {
    listed = await ask("runs");
    const newest = listed.filter(({ kind }) => kind === "run").sort((a, b) => (b.changed ?? 0) - (a.changed ?? 0))[0];
    const chosen = (wishes.chosen ?? [newest?.name]).flatMap((name) => listed.filter((entry) => entry.name === name));
    if (newest) wishes.chosen ??= [newest.name];
    drawList();
    // A study changes with the runs inside it.
    const stamps = chosen.map(({ name }) => JSON.stringify(listed.filter((entry) => entry.name.startsWith(name))));
    for (const [index, { name, kind }] of chosen.entries()) {
      if (fetched.get(name)?.stamp !== stamps[index])
        fetched.set(name, { stamp: stamps[index], content: await ask(kind, { name }).catch((error) => error) });
    }
    const wanted = JSON.stringify([stamps, wishes]);
    if (wanted === drawnFigures) return;
    drawnFigures = wanted;
    const contents = chosen.flatMap(({ name }) => fetched.get(name)?.content ?? []);
    const runs = contents.filter((content) => "metrics" in content);
    const empty = listed.length
      ? "Tick a run or a study."
      : "There is no run here yet. Start one with zerokiln train, and it will appear.";
    fill(
      figures,
      ...contents
        .filter((content) => content instanceof Error)
        .map(({ message }) => html("p", { class: "card wrong" }, message)),
      ...contents.filter((content) => "variants" in content).map(studyFigures),
      ...runFigures(runs, wishes.axis),
      !contents.length && html("p", { class: "card faint" }, empty),
    );
    closeupRow.hidden = !runs.length;
    for (const closeup of runs.length ? closeups : []) closeup.show(runs[runs.length - 1]);
  }

  function drawList() {
    const names = JSON.stringify(listed.map(({ name }) => name));
    if (names !== drawnList) fill(list, ...listed.map(listEntry));
    drawnList = names;
    for (const [index, { kind, last }] of listed.entries()) {
      const summary = last
        ? `${percent(last.win_rate ?? 0)} after ${Math.round(AXES.games[1](last)).toLocaleString("en")} games`
        : kind;
      list.children[index].querySelector("small")?.replaceChildren(summary);
    }
  }

  /** @param {Listed} entry @param {number} index */
  function listEntry({ name }, index) {
    const tick = (/** @type {boolean} */ on) =>
      change({ chosen: [...(wishes.chosen ?? []).filter((other) => other !== name), ...(on ? [name] : [])] });
    const study = listed.find((other) => other.kind === "study" && name.startsWith(`${other.name}/variants/`));
    const control = toggle(`Show ${name}`, "123456789"[index] ?? "Tab", tick, "");
    control.show(Boolean(wishes.chosen?.includes(name)));
    control.element.classList.toggle("inner", Boolean(study));
    control.element.append(
      html(
        "span",
        {},
        html("b", {}, study ? name.slice(`${study.name}/variants/`.length) : name),
        html("small", { class: "faint" }),
      ),
    );
    return control.element;
  }

  async function poll() {
    if (!element.hidden && !document.hidden) await change({});
    setTimeout(poll, POLL_MS);
  }

  axis.show(wishes.axis);
  addEventListener("hashchange", () => location.hash === "#runs" && change({}));
  setTimeout(poll);
  return element;
}

/** @param {Run[]} runs @param {string} axis */
function runFigures(runs, axis) {
  if (!runs.length) return [];
  const [along, x] = AXES[axis];
  const named = runs.map(({ name }, index) => ({ name, colour: PALETTE[index % PALETTE.length] }));
  const charts = CHARTS.map(([key, title, isShare]) => {
    const reading = (/** @type {Metrics} */ line) =>
      /** @type {Reading} */ ([x(line), line[key], line[`${key}_low`], line[`${key}_high`]]);
    const series = runs.map(({ metrics }, index) => ({
      ...named[index],
      readings: metrics.filter((line) => line[key] != null).map(reading),
    }));
    return series.some(({ readings }) => readings.length) && chart({ title, along, isShare }, series);
  });
  const keys = [...new Set(runs.flatMap(({ config }) => Object.keys(config)))];
  const rows = keys
    .map((key) => [key, ...runs.map(({ config }) => config[key] ?? "–")])
    .filter(([, ...values]) => new Set(values).size > 1);
  const differences = rows.length
    ? table({ headings: ["Key", ...runs.map(({ name }) => name)], rows })
    : html("p", { class: "faint" }, "The configs are the same.");
  return [
    legend(named),
    html("div", { class: "charts" }, ...charts),
    runs.length > 1 && html("section", { class: "card" }, html("h2", {}, "Config differences"), differences),
    ...runs.map(workersCard),
  ];
}

/** Those that have delivered since the checkpoint before the last. @param {Run} run */
function workersCard({ name, metrics }) {
  const rows = (metrics[metrics.length - 1]?.workers ?? []).map((worker) => [
    worker.name,
    worker.device,
    worker.games.toLocaleString("en"),
    (worker.games_per_s ?? 0).toPrecision(3),
    worker.staleness.toFixed(0),
  ]);
  const headings = ["Worker", "Device", "Games", "Games a second", "Steps behind"];
  const heading = html("h2", {}, "Workers", html("span", { class: "faint" }, ` ${name}`));
  return rows.length > 0 && html("section", { class: "card" }, heading, table({ headings, rows }));
}

/** @param {Study} study */
function studyFigures({ title, unit = "", variants, tables, warnings }) {
  const series = variants.map(({ name, curve }, index) => ({
    name,
    colour: PALETTE[index % PALETTE.length],
    readings: curve,
  }));
  const axes = { title: "Mean win rate over seeds, with 95% bands", along: unit, isShare: true };
  const notes = html(
    "section",
    { class: "card" },
    ...tables.map(table),
    ...warnings.map((warning) => html("p", { class: "faint" }, warning)),
  );
  return html(
    "section",
    { class: "stack study" },
    html("h1", {}, title),
    legend(series),
    series.some(({ readings }) => readings.length) && chart(axes, series),
    notes,
  );
}
