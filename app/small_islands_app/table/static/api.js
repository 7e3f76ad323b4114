// Talking to the server.

export class Refusal extends Error {}

/** GET, or POST if there is a body. Throws a `Refusal` with a message for the person. */
export async function request(name, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" } };
  let response;
  try {
    response = await fetch(`/api/${name}`, body && { ...post, body: JSON.stringify(body) });
  } catch {
    throw new Refusal("The server does not answer. Start it again with --resume, and reload.");
  }
  const content = await response.json();
  if (!response.ok) throw new Refusal(content.error);
  return content;
}
