// Workers that run the page's own WebAssembly module. Each request has one to itself, so no search holds up a move.

import { work } from "./worker.js";

const script = URL.createObjectURL(new Blob([`(${work})()`], { type: "text/javascript" }));

async function compile() {
  const packed = Uint8Array.from(atob(document.getElementById("player")?.textContent ?? ""), (c) => c.charCodeAt(0));
  const unpacked = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  return WebAssembly.compile(await new Response(unpacked).arrayBuffer());
}

const compiled = compile();

/** @type {Worker[]} */
const idle = [];

async function takeWorker() {
  const module = await compiled;
  const waiting = idle.pop();
  if (waiting) return waiting;
  const worker = new Worker(script);
  worker.postMessage(module);
  return worker;
}

/**
 * The reply to a request, as JSON. If the `signal` ends the work first, there is none.
 * @param {string} route
 * @param {Blob | string} body
 * @param {{ signal?: AbortSignal, onProgress?: (report: string) => void }} listeners
 * @returns {Promise<string | null>}
 */
export async function askPlayer(route, body, { signal, onProgress } = {}) {
  const bytes = await new Blob([body]).arrayBuffer();
  const worker = await takeWorker();
  if (signal?.aborted) {
    idle.push(worker);
    return null;
  }
  return new Promise((resolve, reject) => {
    // A worker that searches reads no message, so it can only be ended.
    const abort = () => {
      worker.terminate();
      resolve(null);
    };
    const fail = (/** @type {string} */ why) => {
      worker.terminate();
      reject(new Error(`The player has failed: ${why}`));
    };
    signal?.addEventListener("abort", abort);
    worker.onerror = ({ message }) => fail(message);
    worker.onmessage = ({ data }) => {
      if ("progress" in data) return onProgress?.(data.progress);
      signal?.removeEventListener("abort", abort);
      if ("failure" in data) return fail(data.failure);
      idle.push(worker);
      resolve(data.reply);
    };
    worker.postMessage({ route, body: bytes }, [bytes]);
  });
}
