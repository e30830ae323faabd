// The runs and studies of the served folders, as they train.
//
// Whatever is fetched or drawn belongs to an identity: a name, together with the time at which its run began.

import { ask, Refusal } from "../api.js";
import { choice } from "../controls.js";
import { arrange, html, keyed, messageOf, say } from "../dom.js";
import { knownModels } from "../game/sides.js";
import { screenEvents } from "../screens.js";
import { recall, remember } from "../storage.js";
import { checkpointsCard } from "./checkpoints.js";
import { runFigures, studyFigures } from "./figures.js";
import { gamesCard } from "./games.js";
import { runList, studyOf } from "./list.js";

const POLL_MS = 1500;

/** @type {[string, string][]} */
const AXES = [
  ["games", "Games"],
  ["minutes", "Minutes"],
  ["steps", "Steps"],
];

/** What is known of one run or study, as of the state of its files that `stamp` describes. @typedef {{ stamp: string, content: Run | Study | null, fault: string }} Fetched */

/** @param {Listed} entry */
const identityOf = ({ name, born }) => JSON.stringify({ name, born });

/** @param {import("../game/match.js").Match} match @param {Setup} setup */
export function dashboard(match, setup) {
  /** The names that are ticked, the latest last. @type {{ chosen: string[] | null, axis: string }} */
  const wishes = recall("sessionStorage", "dashboard", { chosen: null, axis: "games" });
  const list = runList((name, on) => {
    const others = (wishes.chosen ?? []).filter((other) => other !== name);
    change({ chosen: on ? [...others, name] : others });
  });
  const axis = choice("Along", "x", AXES, (axis) => change({ axis }));
  const overlay = runFigures();
  const fetchedFor = keyed(() => /** @type {Fetched} */ ({ stamp: "", content: null, fault: "" }));
  const studiesFor = keyed(studyFigures);
  const noticesFor = keyed((text) => html("p", { class: "card wrong" }, text));
  const closeupsFor = keyed((identity) => {
    const { name } = JSON.parse(identity);
    const cards = [checkpointsCard(match, name), gamesCard(name)];
    return { cards, element: html("div", { class: "charts" }, ...cards.map(({ element }) => element)) };
  });
  const hint = html("p", { class: "card faint" });
  const content = html("div", { class: "stack" });
  const element = html(
    "main",
    { class: "dashboard" },
    html("aside", { class: "card" }, axis.element, list.element),
    content,
  );
  let queue = Promise.resolve();
  let drawn = "";

  /** @param {Partial<typeof wishes>} changes */
  function change(changes) {
    remember("sessionStorage", "dashboard", Object.assign(wishes, changes));
    queue = queue.then(refresh).catch(reportError);
    return queue;
  }

  async function refresh() {
    /** @type {Listed[] | null} */
    const listed = await ask("runs").catch(() => null);
    // While the server is away its notice says so, and the next poll tries again.
    if (!listed) return;
    for (const { name } of listed) knownModels.add(name);
    wishes.chosen ??= firstChoice(listed);
    list.show(listed, wishes.chosen ?? []);
    const entries = (wishes.chosen ?? []).flatMap((name) => listed.filter((entry) => entry.name === name));
    const fetched = fetchedFor(entries.map(identityOf));
    await Promise.all(entries.map((entry, index) => update(fetched[index], entry, listed)));
    say(hint, listed.length ? "Tick a run or a study." : emptyText(setup));
    await draw(entries.map((entry, index) => ({ identity: identityOf(entry), ...fetched[index] })));
  }

  /** @param {(Fetched & { identity: string })[]} shown */
  async function draw(shown) {
    const runs = shown.flatMap(({ identity, content }) =>
      content && "config" in content ? { identity, run: content } : [],
    );
    const studies = shown.flatMap(({ identity, content }) =>
      content && "variants" in content ? { identity, study: content } : [],
    );
    const texts = [...shown.map(({ fault }) => fault).filter(Boolean), ...runs.flatMap(({ run }) => run.warnings)];
    const figures = studiesFor(studies.map(({ identity }) => identity));
    const latest = runs.slice(-1);
    const closeups = closeupsFor(latest.map(({ identity }) => identity));
    const elements = [...figures, overlay, ...closeups].map((part) => part.element);
    arrange(content, shown.length ? [...noticesFor(texts), ...elements] : [hint]);

    const wanted = JSON.stringify([shown.map(({ identity, stamp }) => [identity, stamp]), wishes.axis]);
    if (wanted !== drawn) {
      for (const [index, { study }] of studies.entries()) figures[index].show(study, wishes.axis);
      overlay.show(
        runs.map(({ run }) => run),
        wishes.axis,
      );
    }
    drawn = wanted;
    await Promise.all(closeups.flatMap(({ cards }) => cards.map((card) => card.show(latest[0].run))));
  }

  async function poll() {
    if (!element.hidden && !document.hidden) await change({});
    setTimeout(poll, POLL_MS);
  }

  axis.show(wishes.axis);
  screenEvents.addEventListener("change", () => location.hash === "#runs" && change({}));
  setTimeout(poll);
  return element;
}

/** Fetches a run or a study again if its files have changed, or the last attempt has failed. @param {Fetched} fetched @param {Listed} entry @param {Listed[]} listed */
async function update(fetched, entry, listed) {
  const stamp = JSON.stringify(listed.filter((other) => other === entry || studyOf(other, [entry])));
  if (stamp === fetched.stamp) return;
  try {
    Object.assign(fetched, { stamp, content: await ask(entry.kind, { name: entry.name }), fault: "" });
  } catch (error) {
    fetched.fault = `${entry.name}: ${messageOf(error)}`;
    if (error instanceof Refusal) Object.assign(fetched, { stamp: "", content: null });
  }
}

/** What has changed last, and for a run of a study the whole study. @param {Listed[]} listed */
function firstChoice(listed) {
  const newest = [...listed].sort((a, b) => (b.changed ?? 0) - (a.changed ?? 0))[0];
  return newest ? [(studyOf(newest, listed) ?? newest).name] : null;
}

/** @param {Setup} setup */
function emptyText({ train }) {
  return train ? `There is no run here yet. Start one with ${train}, and it will appear.` : "No run is being served.";
}
