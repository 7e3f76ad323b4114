// What each round came to: the cards that were shown, the houses and the points.

import { art } from "./art.js";
import { fold, html } from "./dom.js";
import { card, seatIcon } from "./panels.js";

/** `index` counts from 0. */
export function roundSummary(frame, index) {
  const entry = ({ landed, cards, houses, points }, number) => {
    const player = frame.players[number];
    return html(
      "li",
      {},
      html(
        "h3",
        {},
        seatIcon(player),
        player.name,
        html("small", {}, landed && "landed the ship"),
        html("b", {}, `+${points}`),
      ),
      cards.map((name) => card(art.cards[name])),
      html("p", {}, houses.length ? `Houses: ${houses.join("; ")}.` : "No house."),
    );
  };
  return html("ul", { class: "summary" }, frame.rounds[index].map(entry));
}

/** All rounds that are over. The one with the index `shown` starts open. */
export function pastRounds(frame, shown) {
  const round = (_, n) =>
    fold(`round ${n} ${n === shown}`, `Round ${n + 1}`, n === shown, roundSummary(frame, n));
  if (!frame.rounds.length) return null;
  return html("section", { id: "rounds" }, html("h2", {}, "Rounds"), frame.rounds.map(round));
}
