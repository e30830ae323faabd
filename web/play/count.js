// How a finished game of Go adds up, and how people correct that.

import { button } from "../controls.js";
import { fill, html } from "../dom.js";
import { takenBack } from "../game/state.js";

/** @param {import("./screen.js").Sources} sources @returns {import("./screen.js").Part} */
export function countPart({ match }) {
  const table = html("table", { "aria-label": "The count" });
  const correction = html(
    "div",
    { class: "row spread" },
    html("p", { class: "faint" }, "Click a stone to mark it dead or alive."),
    button("Play on", ";", () => match.apply(takenBack)),
  );
  const element = html("section", { class: "card count" }, table, correction);

  /** @type {import("./screen.js").Part["update"]} */
  const update = (_, { tally, count, picture }) => {
    element.hidden = !count;
    if (!tally?.terms || !count) return;
    const countsPrisoners = tally.terms.some(({ name }) => name === "prisoners");
    fill(
      table,
      html("tr", { class: "faint" }, html("td"), ...picture.sides.map((side) => html("th", {}, side))),
      ...tally.terms.map(({ name, points }) => row(name[0].toUpperCase() + name.slice(1), points)),
      row("Total", count.total, "total"),
      !countsPrisoners && row("Prisoners, not counted", tally.prisoners, "faint"),
    );
    correction.hidden = !match.isCounting;
  };
  return { element, update };
}

/** @param {string} name @param {number[]} points @param {string} [kind] */
function row(name, points, kind) {
  return html("tr", { class: kind }, html("th", {}, name), ...points.map((number) => html("td", {}, String(number))));
}
