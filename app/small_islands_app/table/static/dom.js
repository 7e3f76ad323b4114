// Making elements. A string child is always text, never markup.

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
