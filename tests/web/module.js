// An exported WebAssembly module, asked as another program would.

import { readFileSync } from "node:fs";

/** Gives a function from a request to its reply. @param {string} file */
export async function openModule(file) {
  const host = { now: () => performance.now(), progress() {} };
  const { instance } = await WebAssembly.instantiate(readFileSync(file), { host });
  const { buffer, ask, memory } = /** @type {any} */ (instance.exports);
  const bytes = (/** @type {number} */ length) => {
    const address = buffer(length);
    return new Uint8Array(memory.buffer, address, length);
  };
  return (/** @type {object | string} */ request) => {
    const encoded = new TextEncoder().encode(typeof request === "string" ? request : JSON.stringify(request));
    bytes(encoded.length).set(encoded);
    return JSON.parse(new TextDecoder().decode(bytes(ask())));
  };
}
