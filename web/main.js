// The page: a bar on top, and one of three screens, which the address chooses.

import { insist } from "./api.js";
import { serverNotice } from "./connection.js";
import { button, ignoreStrayClicks } from "./controls.js";
import { html, toast } from "./dom.js";
import { Match } from "./game/match.js";
import { knownModels, PLAIN_PLAYERS } from "./game/sides.js";
import { definitions } from "./pieces.js";
import { playScreen } from "./play/screen.js";
import { acceptDroppedFiles } from "./records.js";
import { dashboard } from "./runs/dashboard.js";
import { screenEvents, showScreen } from "./screens.js";
import { listenForShortcuts, showShortcuts } from "./shortcuts.js";
import { startScreen } from "./start.js";
import { changeView, view, viewEvents } from "./storage.js";

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const theme = () => view.theme || (systemIsDark.matches ? "dark" : "light");

function applyTheme() {
  document.documentElement.dataset.theme = theme();
}

async function main() {
  applyTheme();
  for (const source of [viewEvents, systemIsDark]) source.addEventListener("change", applyTheme);
  document.body.append(serverNotice);
  /** @type {Setup} */
  const setup = await insist("setup");
  for (const model of setup.models) knownModels.add(model);
  const match = new Match();
  const runs = setup.has_runs ? dashboard(match, setup) : null;
  const screens = { new: startScreen(match, setup), play: playScreen(match, setup), ...(runs && { runs }) };
  const tabs = [
    button("Play", "p", () => showScreen("play"), { kind: "tab" }),
    button("Runs", "d", () => showScreen("runs"), { kind: "tab" }),
  ];
  const route = () => {
    let shown = match.position && location.hash !== "#new" ? screens.play : screens.new;
    if (runs && location.hash === "#runs") shown = runs;
    for (const screen of Object.values(screens)) screen.hidden = screen !== shown;
    for (const [index, tab] of tabs.entries()) tab.ariaCurrent = (shown === runs) === (index === 1) ? "page" : null;
    // Tab goes on from here, which in a game is just before the board.
    shown.tabIndex = -1;
    shown.focus({ preventScroll: true });
    scrollTo(0, 0);
  };
  const top = html(
    "header",
    { class: "top-bar" },
    html("img", { src: document.querySelector("link[rel=icon]")?.getAttribute("href"), alt: "" }),
    html("b", {}, "zerokiln"),
    html("nav", {}, ...(runs ? tabs : [])),
    button("Light or dark", "y", () => changeView({ theme: theme() === "dark" ? "light" : "dark" }), {
      face: "◐",
      kind: "quiet",
    }),
    button("Shortcuts", "?", showShortcuts, { face: "?", kind: "quiet" }),
  );
  const players = html(
    "datalist",
    { id: "players" },
    ...[...setup.models, ...PLAIN_PLAYERS].map((value) => html("option", { value })),
  );
  route();
  await match.resume();
  document.body.append(top, ...Object.values(screens), players, definitions());
  route();
  screenEvents.addEventListener("change", route);
  listenForShortcuts();
  ignoreStrayClicks();
  acceptDroppedFiles(match);
}

main().catch(toast);
