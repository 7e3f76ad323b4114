// An agent's preferred moves: as a list in words, and on the board.

import { shipOnCell } from "./art.js";
import { html } from "./dom.js";
import { parse, places } from "./moves.js";
import { describe, percent } from "./words.js";

/** Choices come best first. Picking one shows it, and never plays it. */
export function choiceList(frame, choices, shown, show) {
  const entry = ({ move, probability, rank }) => {
    const tied = choices.some((other) => other.rank === rank && other.move !== move);
    const looks = { "aria-pressed": String(move === shown), title: move };
    return html(
      "li",
      {},
      html(
        "button",
        { onclick: () => show(move), ...looks },
        html("b", {}, `${rank}${tied ? "=" : "."}`),
        html("span", {}, describe(move, frame.lastRound)),
        probability !== null && html("small", {}, `preference ${percent(probability)}`),
      ),
    );
  };
  const ties = new Set(choices.map(({ rank }) => rank)).size < choices.length;
  return [
    html("ol", { class: "choices" }, choices.map(entry)),
    ties && html("p", {}, "= marks moves that it holds equal."),
  ];
}

/** Choices that differ only in a card kept for a round that never comes are one choice. */
export function distinctChoices(frame, choices) {
  const merged = new Map();
  for (const choice of choices) {
    const words = describe(choice.move, frame.lastRound);
    const twin = merged.get(words);
    if (!twin) merged.set(words, { ...choice });
    else if (twin.probability !== null) twin.probability += choice.probability;
  }
  return [...merged.values()];
}

/** The agent's preference for each place, among the moves of the same kind and tile as `shown`. */
export function heatMap(board, frame, choices, shown) {
  const { kind, tile } = parse(shown);
  const heat = new Map();
  for (const { move, probability } of choices) {
    const parts = parse(move);
    if (probability === null || parts.kind !== kind || parts.tile !== tile) continue;
    places(parts, frame).forEach((name, n) => {
      const weight = (heat.get(name)?.weight ?? 0) + probability;
      heat.set(name, { weight, labelled: n === 0 });
    });
  }
  const spots = [...heat].filter(([, { weight }]) => weight >= 0.01);
  const glow = ({ weight }) => ({ class: "heat", "fill-opacity": 0.15 + 0.5 * weight });
  return {
    glows: spots.map(([name, spot]) => board.shape(name, glow(spot))),
    captions: spots.map(
      ([name, spot]) => spot.labelled && board.caption(name, percent(spot.weight)),
    ),
  };
}

/** A move as it would look on the board: its tile or ship, and the outline of its place. */
export function ghost(board, frame, notation) {
  const move = parse(notation);
  const tile = frame.players[frame.seat].hand.find((held) => held?.name === move.tile);
  const piece = move.cell && (tile?.art[move.rotation] ?? shipOnCell(move.kind, frame.seat));
  return [
    piece && board.piece(move.cell, piece, "ghost"),
    places(move, frame).map((name) => board.shape(name, { class: "outline" })),
  ];
}
