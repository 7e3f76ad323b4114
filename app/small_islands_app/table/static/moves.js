// Reading the notation, and putting moves and numbers into words. Which moves are legal is for the
// server to say.

import { art, formula, html } from "./dom.js";

const ARGUMENTS = {
  choose: ["play", "keep"],
  take: ["tile"],
  place: ["tile", "cell", "rotation"],
  discard: ["tile"],
  ship: ["cell"],
  grey: ["cell"],
  cover: ["island", "old", "shown"],
  port: ["region", "token"],
  house: ["island"],
  pass: [],
};

/** "place t17 2,-1 r1" gives { move, kind: "place", tile: "t17", cell: "2,-1", rotation: 1 }. */
export function parse(move) {
  const [kind, ...words] = move.split(" ");
  const parts = Object.fromEntries(ARGUMENTS[kind].map((name, n) => [name, words[n]]));
  if (kind === "place") parts.rotation = Number(parts.rotation.slice(1));
  return { move, kind, ...parts };
}

/** The [x, y] of a cell's or a region's name. */
export const coordinates = (name) => name.split(",").map((part) => parseInt(part, 10));

/** The names of the cells or regions that a move is about. */
export function places({ cell, region, island }, frame) {
  if (!island) return [cell ?? region].filter(Boolean);
  return frame.islands.find(({ name }) => name === island).regions.map(({ name }) => name);
}

export const distinct = (values) => [...new Set(values)];

const TURNS = ["", ", turned once", ", turned twice", ", turned three times"];
const WORDS = {
  choose({ play, keep }, lastRound) {
    const line = (verb, card) => html("span", { class: "card-line" }, verb, signs(card));
    if (play === "?") return "Choose in secret";
    return [line("Play ", play), !lastRound && line("Keep ", keep)];
  },
  take: ({ tile }) => `Take tile ${tile}`,
  place: ({ tile, cell, rotation }) => `Place ${tile} at ${cell}${TURNS[rotation]}`,
  discard: ({ tile }) => `Discard tile ${tile}`,
  ship: ({ cell }) => `Land own ship at ${cell}`,
  grey: ({ cell }) => `Land a grey ship at ${cell}`,
  cover: ({ island, old, shown }) => `Turn a ${old} into a ${shown} on island ${island}`,
  port: ({ region, token }) => `Add a port at ${region} with the ${tokenName(token)} token`,
  house: ({ island }) => `Build a house on island ${island}`,
  pass: () => "Pass",
};

/** A move as children for an element: words, and for a choice of cards, the cards. */
export function describe(notation, lastRound = false) {
  const move = parse(notation);
  return WORDS[move.kind](move, lastRound);
}

/** A card in little room: its signs, with its words as a tip. */
export function signs(name) {
  const { lines } = art.cards[name];
  const title = lines.map(({ words }) => words).join(". ");
  const label = { title, role: "img", "aria-label": title };
  return html("span", { class: "signs", ...label }, lines.map(formula));
}

export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
export const tokenName = (token) => (token === "any" ? "star" : token);
export const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${points(share)}%`);
export const points = (share) => decimal(100 * share, 0);

/** The exact value is rounded, halves to even, so that a page and Python show the same figure. */
export function decimal(value, digits, signDisplay = "negative") {
  const places = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  const format = new Intl.NumberFormat("en", { ...places, roundingMode: "halfEven", signDisplay });
  return format.format(value.toFixed(30));
}
