// The address says which screen is shown.

/** Fires `change` whenever a screen is asked for, even the one that the address names already. */
export const screenEvents = new EventTarget();

const announce = () => screenEvents.dispatchEvent(new Event("change"));
addEventListener("hashchange", announce);
history.scrollRestoration = "manual";

/** @param {"new" | "play" | "runs"} name */
export function showScreen(name) {
  if (location.hash !== `#${name}`) history.pushState(null, "", `#${name}`);
  announce();
}
