// An agent's preferred moves: as heat on the board, and as a list.

import { html, percent } from "./dom.js";
import { parse, places } from "./moves.js";

/** Choices come best first. With no probabilities, the heat follows their rank. */
export function heatMap(board, frame, choices) {
  const heat = new Map();
  choices.forEach(({ move, probability }, rank) => {
    places(parse(move), frame).forEach((name, n) => {
      const spot = heat.get(name) ?? { weight: 0, rank, labelled: n === 0 };
      spot.weight += probability ?? (spot.weight ? 0 : 0.6 ** rank);
      heat.set(name, spot);
    });
  });
  const spots = [...heat].filter(([, { weight }]) => weight >= 0.01);
  const hottest = Math.max(...spots.map(([, { weight }]) => weight));
  const label = ({ weight, rank }) =>
    choices[0].probability === null ? `#${rank + 1}` : `${Math.round(100 * weight)}%`;
  const glow = ({ weight }) => ({ class: "heat", "fill-opacity": 0.1 + (0.6 * weight) / hottest });
  return [
    spots.map(([name, spot]) => board.shape(name, glow(spot))),
    spots.map(([name, spot]) => spot.labelled && board.caption(name, label(spot), "")),
  ];
}

/** `dress(move)` gives the element that stands for a move. */
export function choiceList(choices, dress) {
  const share = (p) => p !== null && [html("meter", { value: p }), html("span", {}, percent(p))];
  const line = ({ move, probability }) => html("li", {}, dress(move), share(probability));
  return html("ol", { class: "choices" }, choices.map(line));
}
