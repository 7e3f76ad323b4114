// Making elements. A string child is always text: only `drawing` turns a string into markup, and
// it is given nothing but the renderer's art.

const SVG = "http://www.w3.org/2000/svg";

function dress(element, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(key, value);
  }
  return fill(element, children);
}

/** Replace an element's children. Lists are flattened; false and null are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((c) => c !== false && c != null));
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  dress(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  dress(document.createElementNS(SVG, tag), attributes, children);

export const byId = (id) => document.getElementById(id);

const unfolded = new Map(); // by name; it outlives each drawing

/** A <details> that stays as the person left it. */
export function fold(name, summary, startsOpen, ...children) {
  const onclick = ({ currentTarget }) => unfolded.set(name, !currentTarget.parentNode.open);
  const open = unfolded.get(name) ?? startsOpen;
  return html("details", { open }, html("summary", { onclick }, summary), children);
}

export const row = (...children) => html("div", { class: "row" }, children);

/** A paragraph for each text that is not false. */
export const paragraphs = (...texts) => texts.flat().map((text) => !!text && html("p", {}, text));

/** The drawings that belong to no position, and the game's `rules`, as page.py gives them. */
export const art = {};

export function adoptArt(drawings) {
  Object.assign(art, drawings);
  fill(byId("definitions"), drawing(art.definitions));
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
