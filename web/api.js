// Asking the server, and telling the user while it does not answer.

import { html } from "./dom.js";

const SLOW_MS = 2500;
const GIVE_UP_MS = 60_000;
export const RETRY_MS = 1000;

const SILENT = "The server does not answer. Is zerokiln serve still running?";
const RESTARTED = "The server has been restarted. Open its new address in this tab, and your game will still be here.";

/** The server has understood a request and will not do it, so asking again is of no use. */
export class Refusal extends Error {}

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

/** @param {number} milliseconds */
export function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** @param {string} route @param {object} body Sent as it is if it is a file, and else as JSON. */
export async function request(route, body = {}) {
  let isSlow = false;
  const timer = setTimeout(() => {
    isSlow = true;
    slowRequests++;
    updateNotice();
  }, SLOW_MS);
  const response = await fetch(`api/${route}`, {
    method: "POST",
    body: body instanceof Blob ? body : JSON.stringify(body),
    signal: AbortSignal.timeout(GIVE_UP_MS),
  }).catch(() => null);
  clearTimeout(timer);
  if (isSlow) slowRequests--;
  updateNotice();

  if (!response || response.status === 403) {
    waitForReturn();
    throw new Error(response ? RESTARTED : SILENT);
  }
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: `The server answers with ${response.status}.` }));
  throw response.status < 500 ? new Refusal(error) : new Error(error);
}

/** @param {string} route @param {object} [body] */
export async function ask(route, body) {
  return (await request(route, body)).json();
}

/** Asks until the server answers or refuses. @param {string} route @param {object} [body] */
export async function insist(route, body) {
  for (;;) {
    try {
      return await ask(route, body);
    } catch (error) {
      if (error instanceof Refusal) throw error;
      await pause(RETRY_MS);
    }
  }
}
