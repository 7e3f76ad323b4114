// Moves, numbers and terms in plain words.

import { art } from "./art.js";
import { parse } from "./moves.js";

const TURNS = ["", ", turned once", ", turned twice", ", turned three times"];
const MOVES = {
  choose: ({ play, keep }, lastRound) =>
    play === "?" ? "choose in secret" : `play ${play}${lastRound ? "" : ` and keep ${keep}`}`,
  take: ({ tile }) => `take tile ${tile}`,
  place: ({ tile, cell, rotation }) => `place ${tile} at ${cell}${TURNS[rotation]}`,
  discard: ({ tile }) => `discard tile ${tile}`,
  ship: ({ cell }) => `land own ship at ${cell}`,
  grey: ({ cell }) => `land a grey ship at ${cell}`,
  cover: ({ island, old, shown }) => `turn a ${old} into a ${shown} on island ${island}`,
  port: ({ region, token }) => `add a port at ${region} with the ${tokenName(token)} token`,
  house: ({ island }) => `build a house on island ${island}`,
  pass: () => "pass",
};

export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${points(share)}%`);
// Halves round as in Python, so that a page and the terminal show the same figure.
const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0, roundingMode: "halfEven" });
export const points = (share) => Number(WHOLE.format(100 * share));
export const tokenName = (token) => (token === "any" ? "star" : token);

export function describe(notation, lastRound = false) {
  const move = parse(notation);
  return capital(MOVES[move.kind](move, lastRound));
}

export function discoveryNote() {
  const [least, most] = [Math.min(...art.discoveryValues), Math.max(...art.discoveryValues)];
  if (!art.discoveryValues.length) return "This game has no discovery tokens.";
  return (
    `A discovery token is worth ${least} to ${most} points, and only its owner knows how many ` +
    "until the end. One is drawn for each temple on the island, and the best is kept."
  );
}

/** What a score such as "15+?" means. */
export const secretNote = ({ score, secretTokens }) =>
  `${score} means ${counted(parseInt(score, 10), "point")}, plus ` +
  `${counted(secretTokens, "discovery token")} of a value that is secret until the end.`;

export const AUTOMATON =
  "The automaton starts with points in hand, and has no cards. It takes the oldest tile of the " +
  "market, and places it as near as it can to the newest piece. Once ships may land, it waits " +
  "0 to 3 turns (a secret) and lands a grey one. Then, as after any landing, it builds up to 2 " +
  "houses on the largest islands with room, for 1 point each.";
