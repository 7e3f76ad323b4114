// A seat's likeliest cards, as another seat reads its play.

import { art, formula } from "./art.js";
import { html } from "./dom.js";
import { percent } from "./words.js";

/** `guesses` is by observer, position and seat. The full view asks each seat's left neighbour. */
export function guessList(guesses, frame, position, { seat, cards }) {
  const observer = frame.observer ?? (seat + 1) % guesses.length;
  const likeliest = guesses[observer][position][seat];
  if (!likeliest.length) return null;
  const played = cards.filter(({ role }) => role === "plays").map(({ name }) => name);
  const entry = ({ name, lines }, chance) =>
    html(
      "li",
      { class: played.includes(name) && "true", title: lines.map(({ words }) => words).join(". ") },
      html("b", { style: `--share: ${chance}` }, percent(chance)),
      html("code", {}, name),
      lines.map(formula),
    );
  return html(
    "div",
    { class: "guesses" },
    html("h3", {}, `Its card, as ${frame.players[observer].name} reads its play`),
    html(
      "ul",
      {},
      likeliest.map(({ card, chance }) => entry(art.cards[card], chance)),
    ),
  );
}
