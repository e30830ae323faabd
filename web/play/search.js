// What a search finds: a bot's, or the analysis of the position on the board.

import { button, toggle } from "../controls.js";
import { fill, html, percent, say } from "../dom.js";
import { bar, mateText, returnText, scoreOf } from "./gauges.js";
import { showLesson } from "./lesson.js";

/** @param {import("./screen.js").Sources} sources @returns {import("./screen.js").Part} */
export function searchPart({ match, thinking, viewSwitch }) {
  const heading = html("h2");
  const progress = html("div", { class: "progress" });
  const note = html("p", { class: "note" });
  const candidates = html("div", { class: "candidates" });
  const analyse = toggle("Analyse", "v", (on) => thinking.analyse(on));
  const accept = button("Accept", "a", () => thinking.bot.accept());
  const cancel = button("Cancel", "c", () => match.mover !== null && match.configure(match.mover, { auto: false }));
  const lesson = button("Step through a search", "/", () => showLesson(match), { face: "Step by step" });

  const update = () => {
    // The count of a finished game takes this card's place.
    element.hidden = Boolean(match.position?.count);
    const { search, lastMove } = thinking;
    const thought = search ? search.report?.thought : lastMove?.thought;
    const mover = Number((search ? match.position : lastMove?.before)?.turn ?? 1) - 1;
    const visits = thought?.visits ?? 0;
    accept.disabled = !thinking.bot.search?.report;
    cancel.disabled = !thinking.bot.search;
    lesson.disabled = typeof match.position?.turn !== "number" || !match.position.is_duel;

    let title = lastMove ? `Move ${lastMove.after?.written?.number}` : "Search";
    if (search) title = search === thinking.bot.search ? "Search" : "Analysis";
    const count = visits > 0 && ` ${visits.toLocaleString("en")} ${visits === 1 ? "visit" : "visits"}`;
    fill(heading, title, html("span", { class: "faint" }, count));
    fill(progress, bar(search?.report?.goal ? Math.min(visits / search.report.goal, 1) : 0));
    say(note, search?.fault ? `${search.fault.replace(/\.?$/, ".")} The page keeps trying.` : remarkOn(thought, mover));
    note.classList.toggle("wrong", Boolean(search?.fault));
    candidates.classList.toggle("with-leads", thought?.lead != null);
    fill(candidates, ...(thought ? rows(thought, mover) : []));
  };

  /** @param {Thought | null | undefined} thought @param {number} mover */
  function remarkOn(thought, mover) {
    if (!thought) return thinking.search ? "" : "Analyse searches the position on the board, and plays nothing.";
    const side = match.position?.picture.sides[mover];
    if (thought.mate) return `${side} has a proven ${mateText(thought.mate)}.`;
    return thought.is_memory_full ? "The search ended early: its tree has filled the memory allowed." : "";
  }

  const element = html(
    "section",
    { class: "card search" },
    html("div", { class: "row spread" }, analyse.element, viewSwitch("line", "Best line", "l")),
    html("div", { class: "row buttons" }, accept, cancel, lesson),
    heading,
    progress,
    html("div", { class: "findings" }, note, candidates),
  );
  return { element, update };
}

/** A tree search's candidates, or else the likeliest moves. @param {Thought} thought @param {number} mover */
function rows({ candidates, policy, lead, returns }, mover) {
  const ifLeads = (/** @type {string} */ cell) => (lead == null ? [] : [cell]);
  const row = (/** @type {string} */ kind, /** @type {string[]} */ cells, line = "") =>
    html("div", { class: kind }, ...cells.map((cell) => html("span", {}, cell)), html("small", { title: line }, line));
  const heading = row("faint", ["Move", "Score", ...ifLeads("Lead"), "Visits", "Prior"]);
  if (!candidates.length) {
    return [
      heading,
      ...policy.slice(0, 5).map(([move, share]) => row("candidate", [move, "", ...ifLeads(""), "", percent(share)])),
    ];
  }
  const describe = (/** @type {Candidate} */ { move, value, lead, mate, visits, prior, line }) => {
    const score = mate ? mateText(mate) : returns ? returnText(value) : scoreOf(value, mover);
    const points = ((mover === 0 ? 1 : -1) * (lead ?? 0)).toFixed(1).replace(/^\d/, "+$&");
    const cells = [move, score, ...ifLeads(points), visits.toLocaleString("en"), percent(prior)];
    return row("candidate", cells, line.slice(1).join(" "));
  };
  return [heading, ...candidates.map(describe)];
}
