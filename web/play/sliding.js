// Sliding tiles by the arrow keys and by swipes.

/** @type {Record<string, string>} */
const ARROWS = { ArrowLeft: "left", ArrowRight: "right", ArrowUp: "up", ArrowDown: "down" };

/** In pixels. A shorter way is a tap. */
const LEAST_SWIPE = 24;

/** @param {HTMLElement} frame Holds the board. @param {import("../game/match.js").Match} match */
export function listenForSlides(frame, match) {
  const isOn = () => match.position?.picture.grid === "tiles" && frame.checkVisibility();
  const press = (/** @type {KeyboardEvent} */ event) => {
    const isTaken =
      document.querySelector("dialog[open]") ||
      /** @type {Element} */ (event.target).matches("input:not([type=checkbox])");
    const isModified = event.ctrlKey || event.metaKey || event.altKey;
    if (!ARROWS[event.key] || !isOn() || isTaken || isModified) return;
    // In other games these keys move the cursor, or step through the moves.
    event.preventDefault();
    event.stopPropagation();
    match.playIfLegal(ARROWS[event.key]);
  };
  document.addEventListener("keydown", press, { capture: true });

  /** @type {PointerEvent | null} */
  let start = null;
  frame.addEventListener("pointerdown", (event) => {
    start = isOn() ? event : null;
  });
  document.addEventListener("pointerup", ({ clientX, clientY }) => {
    if (!start) return;
    const right = clientX - start.clientX;
    const down = clientY - start.clientY;
    start = null;
    if (Math.hypot(right, down) < LEAST_SWIPE) return;
    if (Math.abs(right) > Math.abs(down)) match.playIfLegal(right > 0 ? "right" : "left");
    else match.playIfLegal(down > 0 ? "down" : "up");
  });
}
