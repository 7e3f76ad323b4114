// Talking to the server.

/** The server said no, and why. */
export class Refusal extends Error {}

/** The server said nothing. */
export class Silence extends Error {}

/** GET, or POST if there is a body. */
export async function request(name, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" } };
  let response, content;
  try {
    response = await fetch(`/api/${name}`, body ? { ...post, body: JSON.stringify(body) } : {});
    content = await response.json();
  } catch {
    throw new Silence("The server does not answer.");
  }
  if (!response.ok) throw new Refusal(content.error);
  return content;
}
