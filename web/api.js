// Asking for positions, searches and runs.

import { send } from "./connection.js";
import { pause, RETRY_MS } from "./time.js";

/** The server has understood a request and will not do it, so asking again is of no use. */
export class Refusal extends Error {}

/** @param {string} route @param {object} body Sent as it is if it is a file, and else as JSON. */
export async function request(route, body = {}) {
  const response = await send(route, body instanceof Blob ? body : JSON.stringify(body));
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
