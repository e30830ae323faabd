// The page: a bar on top, and one of three screens, which the address chooses.

import { ask } from "./api.js";
import { button } from "./controls.js";
import { dashboard } from "./dashboard.js";
import { html, toast } from "./dom.js";
import { Match } from "./match.js";
import { definitions } from "./pieces.js";
import { playScreen } from "./play.js";
import { acceptDroppedFiles } from "./records.js";
import { listenForShortcuts, showShortcuts } from "./shortcuts.js";
import { PLAIN_PLAYERS } from "./sides.js";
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
  /** @type {Setup} */
  const setup = await ask("setup");
  const match = new Match();
  const screens = { new: startScreen(match, setup), play: playScreen(match, setup), runs: dashboard(match) };
  const tabs = [
    button("Play", "p", () => location.assign("#play"), { kind: "tab" }),
    button("Runs", "d", () => location.assign("#runs"), { kind: "tab" }),
  ];
  const route = () => {
    const shown =
      location.hash === "#runs"
        ? screens.runs
        : match.position && location.hash !== "#new"
          ? screens.play
          : screens.new;
    for (const screen of Object.values(screens)) screen.hidden = screen !== shown;
    for (const [index, tab] of tabs.entries())
      tab.ariaCurrent = (shown === screens.runs) === (index === 1) ? "page" : null;
    scrollTo(0, 0);
  };
  const top = html(
    "header",
    { class: "top-bar" },
    html("img", { src: "icon.svg", alt: "" }),
    html("b", {}, "zerokiln"),
    html("nav", {}, ...tabs),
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
  addEventListener("hashchange", route);
  listenForShortcuts();
  acceptDroppedFiles(match);
}

main().catch(toast);
