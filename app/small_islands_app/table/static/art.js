// Drawings from the renderer. This is the only module that turns a string into markup.

import { svg } from "./dom.js";

export const art = {};

export function adoptArt(drawings) {
  Object.assign(art, drawings);
  document.body.prepend(svg("svg", { class: "definitions" }, drawing(art.definitions)));
}

export function drawing(markup, attributes = {}) {
  const group = svg("g", attributes);
  group.innerHTML = markup;
  return group;
}

function picture(markup, viewBox, kind, name) {
  const role = name ? { role: "img", "aria-label": name } : { "aria-hidden": "true" };
  const title = name ? svg("title", {}, name) : null;
  return svg("svg", { viewBox, class: kind, ...role }, title, drawing(markup));
}

export const icon = (markup, name) => picture(markup, "-14 -14 28 28", "icon", name);

/** A tile, or its back if it is null. */
export function tilePicture(tile, rotation = 0) {
  if (!tile) return picture(art.back, "0 0 100 100", "tile", "a hidden tile");
  return picture(tile.art[rotation], "0 0 100 100", "tile", `${tile.name}, ${tile.words}`);
}

export function formula(line) {
  const drawn = picture(line.art, `0 -13 ${line.width} 26`, "formula");
  drawn.setAttribute("width", 0.8 * line.width);
  return drawn;
}

/** A seat's own ship or a grey one, as it would stand on a cell. */
export const shipOnCell = (kind, seat) =>
  `<g transform="translate(50 50) scale(3)">${art.ships.at(kind === "ship" ? seat : -1)}</g>`;
