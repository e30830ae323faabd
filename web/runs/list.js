// The runs and studies that there are to tick.

import { toggle } from "../controls.js";
import { arrange, html, keyed, percent, say } from "../dom.js";

/** The study that a run belongs to, if that is listed. @param {Listed} entry @param {Listed[]} listed */
export function studyOf({ name }, listed) {
  return listed.find(
    (other) =>
      other.kind === "study" && name.replaceAll("\\", "/").startsWith(`${other.name.replaceAll("\\", "/")}/variants/`),
  );
}

/** @param {(name: string, on: boolean) => void} tick */
export function runList(tick) {
  const element = html("div", { class: "list" });
  const rowsFor = keyed((name) => {
    const control = toggle(`Show ${name}`, "", (on) => tick(name, on), "");
    const title = html("b");
    const game = html("small", { class: "faint" });
    const summary = html("small", { class: "faint" });
    control.element.append(html("span", {}, title, game, summary));
    return { control, title, game, summary };
  });
  /** @param {Listed[]} listed @param {string[]} ticked */
  const show = (listed, ticked) => {
    const rows = rowsFor(listed.map(({ name }) => name));
    for (const [index, entry] of listed.entries()) {
      const { control, title, game, summary } = rows[index];
      const study = studyOf(entry, listed);
      control.show(ticked.includes(entry.name));
      control.element.classList.toggle("inner", Boolean(study));
      control.element.querySelector("input")?.setAttribute("data-key", "123456789"[index] ?? "");
      say(title, study ? entry.name.slice(`${study.name}/variants/`.length) : entry.name);
      say(game, entry.game ?? "");
      say(summary, summaryOf(entry));
    }
    arrange(
      element,
      rows.map(({ control }) => control.element),
    );
  };
  return { element, show };
}

/** @param {Listed} entry */
function summaryOf({ kind, last }) {
  if (!last) return kind;
  const epochs =
    last.epochs && `${Number(last.epochs.toFixed(1))} ${last.epochs === 1 ? "epoch" : "epochs"} of records`;
  const games = (last.games || !epochs) && `${(last.games ?? 0).toLocaleString("en")} games`;
  return `${percent(last.win_rate ?? 0)} after ${[epochs, games].filter(Boolean).join(" and ")}`;
}
