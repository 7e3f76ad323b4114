// Buttons and board targets that the phases share.

import { html, svg } from "./dom.js";
import { coordinates } from "./moves.js";

/** One of the things on offer; the keys 1 to 9 press them in order. */
export function option(id, onclick, { chosen = false, disabled = false, kind = "" }, ...content) {
  const state = { "aria-pressed": String(chosen), disabled };
  return html("button", { class: `option ${kind}`, "data-id": id, onclick, ...state }, content);
}

export function command(name, key, onclick, { primary = false, disabled = false } = {}) {
  const attributes = { class: primary && "primary", "data-id": name, onclick, disabled };
  return html("button", attributes, name, html("kbd", {}, key));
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
    caption && board.caption(name, caption, ""),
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
