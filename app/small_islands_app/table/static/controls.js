// Buttons and board targets that the phases share.

import { html, svg } from "./dom.js";
import { coordinates } from "./moves.js";

/** The keys that press the options on offer, in order. The other letters have their own uses. */
export const OPTION_KEYS = [..."123456789abcdefgijklmoqstwxyz"];

/** One of the things on offer. `move` is the one that a press makes, if it makes one. */
export function option(id, onclick, looks, ...content) {
  const { chosen = false, disabled = false, kind = "", move, repeats } = looks;
  const data = { "data-id": id, "data-move": move, "data-repeats": repeats };
  const state = { "aria-pressed": String(chosen), disabled };
  return html("button", { class: `option ${kind}`, onclick, ...data, ...state }, content);
}

/** An option that makes a move at once. */
export const offer = (id, move, play, kind, ...content) =>
  option(id, () => play(move), { move, kind }, content);

export function command(name, key, onclick, looks = {}) {
  const { primary = false, disabled = false, move, repeats } = looks;
  const data = { "data-id": name, "data-move": move, "data-repeats": repeats };
  const attributes = { class: primary && "primary", onclick, disabled, ...data };
  return html("button", attributes, name, html("kbd", {}, key));
}

/** The button that makes the move that has been put together; off until there is one. */
export function confirmation(name, move, play) {
  return command(name, "Enter", () => play(move), { primary: true, disabled: !move, move });
}

export const row = (...children) => html("div", { class: "row" }, children);

/** A lit cell, region or island: { name, shapes, pick, chosen, kind, preview, caption }. */
export function target(board, lit) {
  const { name, shapes = [name], pick, chosen, kind = "", preview, caption } = lit;
  const role = { role: "button", "aria-label": name, "data-target": name };
  return svg(
    "g",
    { class: `target ${kind} ${chosen ? "chosen" : ""}`, onclick: pick, ...role },
    preview && board.piece(name, preview, "preview"),
    shapes.map((shape) => board.shape(shape)),
    caption && board.caption(name, caption),
  );
}

/** The target that an arrow key leads to from the present one. */
export function neighbour(targets, present, [east, north]) {
  if (!present) return targets[0];
  const [x, y] = coordinates(present.name);
  const cost = (other) => {
    const [dx, dy] = coordinates(other.name).map((value, axis) => value - [x, y][axis]);
    const [ahead, aside] = [dx * east + dy * north, Math.abs(dx * north + dy * east)];
    if (ahead > 0) return ahead + 2 * aside;
    const twin = !dx && !dy && other.name.localeCompare(present.name) === east + north;
    return twin ? 0 : Infinity; // the other region of the same tile comes first
  };
  return targets.filter((other) => cost(other) < Infinity).sort((a, b) => cost(a) - cost(b))[0];
}
