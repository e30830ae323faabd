// Asking the server.

/** @param {string} route @param {object} body Sent as it is if it is a file, and else as JSON. */
export async function request(route, body = {}) {
  const options = { method: "POST", body: body instanceof Blob ? body : JSON.stringify(body) };
  const response = await fetch(`api/${route}`, options).catch(() => {
    throw new Error("The server does not answer. Is zerokiln serve still running?");
  });
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

/** @param {string} route @param {object} [body] */
export async function ask(route, body) {
  return (await request(route, body)).json();
}
