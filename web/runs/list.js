// The runs and studies that there are to tick.

import { button, toggle } from "../controls.js";
import { arrange, html, keyed, percent, say } from "../dom.js";

/** The study that a run belongs to, if that is listed. @param {Listed} entry @param {Listed[]} listed */
export function studyOf({ name }, listed) {
  return listed.find(
    (other) =>
      other.kind === "study" && name.replaceAll("\\", "/").startsWith(`${other.name.replaceAll("\\", "/")}/variants/`),
  );
}

/** A study's runs are folded away until they are asked for, unless they are ticked. @param {(name: string, on: boolean) => void} tick */
export function runList(tick) {
  const element = html("div", { class: "list" });
  /** The studies whose runs are shown. @type {Set<string>} */
  const unfolded = new Set();
  let redraw = () => {};
  const rowsFor = keyed((name) => {
    const control = toggle(`Show ${name}`, "", (on) => tick(name, on), "");
    const title = html("b");
    const game = html("small", { class: "faint" });
    const summary = html("small", { class: "faint" });
    control.element.append(html("span", {}, title, game, summary));
    const flip = () => {
      if (!unfolded.delete(name)) unfolded.add(name);
      redraw();
    };
    return { control, title, game, summary, fold: button(`The runs of ${name}`, "", flip, { kind: "quiet fold" }) };
  });
  /** @param {Listed[]} all @param {string[]} ticked */
  const show = (all, ticked) => {
    redraw = () => show(all, ticked);
    const entries = all.map((entry) => ({ entry, study: studyOf(entry, all) }));
    const listed = entries.filter(
      ({ entry, study }) => !study || unfolded.has(study.name) || ticked.includes(entry.name),
    );
    const rows = rowsFor(listed.map(({ entry }) => entry.name));
    const elements = [];
    for (const [index, { entry, study }] of listed.entries()) {
      const { control, title, game, summary, fold } = rows[index];
      control.show(ticked.includes(entry.name));
      control.element.classList.toggle("inner", Boolean(study));
      control.element.querySelector("input")?.setAttribute("data-key", "123456789"[index] ?? "");
      say(title, study ? entry.name.slice(`${study.name}/variants/`.length) : entry.name);
      say(game, entry.game ?? "");
      say(summary, summaryOf(entry));
      elements.push(control.element);

      const runs = entries.filter(({ study }) => study === entry).length;
      fold.ariaExpanded = String(unfolded.has(entry.name));
      say(fold, `${unfolded.has(entry.name) ? "▾" : "▸"} ${runs} ${runs === 1 ? "run" : "runs"}`);
      if (runs) elements.push(fold);
    }
    arrange(element, elements);
  };
  return { element, show };
}

/** @param {Listed} entry */
function summaryOf({ kind, last }) {
  if (!last) return kind;
  const epochs =
    last.epochs && `${Number(last.epochs.toFixed(1))} ${last.epochs === 1 ? "epoch" : "epochs"} of records`;
  const games = (last.games || !epochs) && `${(last.games ?? 0).toLocaleString("en")} games`;
  const score = last.mean_score?.toLocaleString("en", { maximumSignificantDigits: 3 });
  return `${score ?? percent(last.share ?? last.win_rate ?? 0)} after ${[epochs, games].filter(Boolean).join(" and ")}`;
}
