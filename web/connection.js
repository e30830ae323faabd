// Sending requests to the server, and telling the user while it does not answer.
// An exported page has standalone/connection.js in the place of this file.

import { html } from "./dom.js";
import { pause, RETRY_MS } from "./time.js";

/** What the keys of the browser's storage begin with. */
export const storagePrefix = "zerokiln.";

const SLOW_MS = 2500;
const GIVE_UP_MS = 60_000;

const SILENT = "The server does not answer. Is zerokiln serve still running?";
const RESTARTED = "The server has been restarted. Open its new address in this tab, and your game will still be here.";

/** Shown for as long as the server is gone or slow. */
export const serverNotice = html("p", { class: "notice", role: "alert", hidden: true });

let slowRequests = 0;
let isGone = false;
let absence = SILENT;

function updateNotice() {
  serverNotice.hidden = !isGone && slowRequests === 0;
  serverNotice.textContent = serverNotice.hidden ? "" : isGone ? absence : "Waiting for the server. Is it suspended?";
}

async function waitForReturn() {
  if (isGone) return;
  isGone = true;
  updateNotice();
  let response = null;
  while (!response?.ok) {
    await pause(RETRY_MS);
    response = await fetch("icon.svg").catch(() => null);
    absence = response?.status === 403 ? RESTARTED : SILENT;
    updateNotice();
  }
  isGone = false;
  absence = SILENT;
  updateNotice();
}

/** @param {string} route @param {Blob | string} body */
export async function send(route, body) {
  let isSlow = false;
  const timer = setTimeout(() => {
    isSlow = true;
    slowRequests++;
    updateNotice();
  }, SLOW_MS);
  const signal = AbortSignal.timeout(GIVE_UP_MS);
  const response = await fetch(`api/${route}`, { method: "POST", body, signal }).catch(() => null);
  clearTimeout(timer);
  if (isSlow) slowRequests--;
  updateNotice();

  if (!response || response.status === 403) {
    waitForReturn();
    throw new Error(response ? RESTARTED : SILENT);
  }
  return response;
}
