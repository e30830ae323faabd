// One run's checkpoints: their kernels, and a game against any of them. A card never shows another run than its own.

import { ask, request } from "../api.js";
import { button, slider } from "../controls.js";
import { html, messageOf, say, toast } from "../dom.js";
import { showScreen } from "../screens.js";

/** @param {string} file */
const numberOf = (file) => Number(/(\d+)\.safetensors$/.exec(file)?.[1]);

/** @param {import("../game/match.js").Match} match @param {string} name */
export function checkpointsCard(match, name) {
  const image = html("img", { class: "kernels", alt: "The first layer's kernels", hidden: true });
  const fault = html("p", { class: "wrong note" });
  /** @type {Run | null} */
  let run = null;
  /** The number of the checkpoint that has been picked. Without one the card follows the run. @type {number | null} */
  let picked = null;
  /** The file whose kernels are shown or on their way. */
  let drawn = "";

  /** If the run has deleted the one that was picked, it is the next. */
  const chosen = () => {
    const files = run?.checkpoints ?? [];
    return files.find((file) => picked !== null && numberOf(file) >= picked) ?? files[files.length - 1];
  };

  async function draw() {
    const file = chosen();
    if (file === drawn) return;
    drawn = file;
    const png = await request("kernels", { name: file })
      .then((response) => response.blob())
      .catch((error) => new Error(messageOf(error)));
    if (file !== drawn) return;
    image.hidden = png instanceof Error;
    say(fault, png instanceof Error ? png.message : "");
    if (png instanceof Error) {
      // So it is asked for again, until the cause has gone.
      drawn = "";
      return;
    }
    URL.revokeObjectURL(image.src);
    image.src = URL.createObjectURL(png);
  }

  async function play() {
    // The run may have deleted checkpoints since it was last looked at.
    /** @type {Run} */
    const now = await ask("run", { name });
    show(now);
    // The server then keeps these weights under that name, whatever becomes of the file.
    const player = await ask("run/pin", { name: chosen() });
    const sides = [
      { auto: false, player: "" },
      { auto: true, player },
    ];
    if (await match.begin(now.game, sides)) showScreen("play");
  }

  const control = slider("Checkpoint", "k", [0], (number) => {
    picked = number === numberOf(run?.checkpoints.at(-1) ?? "") ? null : number;
    draw();
  });
  const element = html(
    "section",
    { class: "card" },
    html("h2", {}, "First-layer kernels", html("span", { class: "faint" }, ` ${name}`)),
    fault,
    image,
    control.element,
    button("Play this checkpoint", "g", () => play().catch(toast), { kind: "primary" }),
  );

  /** @param {Run} now */
  function show(now) {
    // The same name may hold another file by now, as after a repair.
    if (now !== run) drawn = "";
    run = now;
    element.hidden = !run.checkpoints.length;
    if (element.hidden) return;
    control.offer(run.checkpoints.map(numberOf));
    control.show(numberOf(chosen()));
    draw();
  }
  return { element, show };
}
