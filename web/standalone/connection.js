// In an exported page this file takes the place of ../connection.js, and the page's own module that of the server.

import { html } from "../dom.js";
import { askPlayer } from "./players.js";
import { beginSearch, pollSearch, stopSearch } from "./searches.js";

/** All files, and all pages of a site, share one storage, but each has its own game and model. */
export const storagePrefix = `zerokiln.${location.pathname}.`;

/** There is no server that could be gone. */
export const serverNotice = html("p", { hidden: true });

/** @param {string} route @param {Blob | string} body */
async function answer(route, body) {
  const id = () => JSON.parse(String(body)).id;
  if (route === "search") return beginSearch(body);
  if (route === "search/poll") return pollSearch(id());
  if (route === "search/stop") return stopSearch(id());
  return JSON.parse(String(await askPlayer(route, body)));
}

/** The same request would fail again, so a failure is a refusal. @param {string} route @param {Blob | string} body */
export async function send(route, body) {
  const reply = await answer(route, body).catch((error) => ({ error: error.message }));
  return new Response(JSON.stringify(reply), { status: reply.error ? 400 : 200 });
}
