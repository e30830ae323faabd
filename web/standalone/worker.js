// The code of a worker that runs the WebAssembly player. It is sent there as text, so it may use nothing from outside.

/** Takes the compiled module as its first message, and answers each later one. */
export function work() {
  /** @type {Promise<WebAssembly.Instance> | undefined} */
  let instance;
  /** @type {WebAssembly.Memory} */
  let memory;
  const read = (/** @type {number} */ address, /** @type {number} */ length) =>
    new TextDecoder().decode(new Uint8Array(memory.buffer, address >>> 0, length));
  const host = {
    now: () => performance.now(),
    progress: (/** @type {number} */ address, /** @type {number} */ length) =>
      postMessage({ progress: read(address, length) }),
  };

  /** @param {WebAssembly.Exports} exports @param {{ route: string, body: ArrayBuffer }} request */
  function answer(exports, { route, body }) {
    const { buffer, ask_as_page } = /** @type {Record<string, (...numbers: number[]) => number>} */ (exports);
    memory = /** @type {WebAssembly.Memory} */ (exports.memory);
    const head = new TextEncoder().encode(route);
    const address = buffer(head.length + body.byteLength) >>> 0;
    new Uint8Array(memory.buffer).set(head, address);
    new Uint8Array(memory.buffer).set(new Uint8Array(body), address + head.length);
    const length = ask_as_page(head.length, Math.random() * 2 ** 31);
    return read(buffer(length), length);
  }

  addEventListener("message", async ({ data }) => {
    if (!instance) {
      instance = WebAssembly.instantiate(/** @type {WebAssembly.Module} */ (data), { host });
      return;
    }
    try {
      postMessage({ reply: answer((await instance).exports, data) });
    } catch (error) {
      postMessage({ failure: String(error) });
    }
  });
}
