// An agent's review, beside the replay. It tells a seat's view only what that seat could work out.

import { choiceList, distinctChoices } from "./advice.js";
import { chart } from "./chart.js";
import { fold, html } from "./dom.js";
import { seatIcon } from "./panels.js";
import { describe, percent, points } from "./words.js";

export const mayKnow = (frame, seat) => frame.observer === null || frame.observer === seat;

/** `at` has the `frame`, `log` and `position`, the move that is `shown`, `show` and `goTo`. */
export function reviewBox(review, at) {
  const { frame, log, position, goTo } = at;
  const known = frame.players.filter(({ seat, automaton }) => !automaton && mayKnow(frame, seat));
  const seats = known.map(({ seat }) => seat);
  return html(
    "section",
    { id: "review" },
    html("h2", {}, `Review by ${review.agent}`),
    html(
      "ul",
      { id: "chances" },
      known.map((player) => chance(review, player, at)),
    ),
    chart(review.chances, log, seats, position, goTo),
    opinion(review, at),
    fold(
      "costs",
      "Costliest moves",
      true,
      known.map((player) => costliest(review, player, at)),
    ),
    html("p", {}, `Chances come from imagined games, ${review.method}. Ranges are 95% intervals.`),
  );
}

/** After the seat's latest turn, which may be the one that is under way. */
function chance({ chances }, player, { log, position }) {
  const move = log.findLastIndex(({ seat }, n) => seat === player.seat && n <= position);
  if (move < 0) return null;
  const { mean, low, high } = chances[move];
  const when = move === position ? "after this turn" : "after its last turn";
  const range = ` (${points(low)} to ${points(high)})`;
  const number = html("b", {}, percent(mean));
  return html(
    "li",
    {},
    seatIcon(player),
    `${player.name}'s chance to win ${when}: `,
    number,
    range,
  );
}

function opinion({ choices }, { frame, log, position, shown, show }) {
  if (position === log.length) return null;
  const mover = frame.players[frame.seat].name;
  if (!mayKnow(frame, frame.seat)) return html("p", {}, `Its choice for ${mover} is hidden here.`);
  const played = describe(log[position].move, frame.lastRound);
  return [
    html("h3", {}, `Move ${position + 1}, ${mover}: ${played}. Its own choice:`),
    choiceList(frame, distinctChoices(frame, choices[position]).slice(0, 3), shown, show),
  ];
}

function costliest({ suspects }, player, { log, goTo }) {
  const own = suspects.filter(({ number, cost }) => log[number].seat === player.seat && cost > 0);
  const entry = ({ number, better, cost, margin }) => {
    const clear = cost > margin;
    const text = [
      html(
        "b",
        {},
        `Move ${number + 1}: ${points(cost)} ± ${points(margin)} points of chance lost`,
      ),
      clear ? ". " : ", which may be noise. ",
      `Played: ${describe(log[number].move)}. Its choice: ${describe(better)}.`,
    ];
    const looks = { class: !clear && "unclear", onclick: () => goTo(number) };
    return html("li", {}, html("button", looks, seatIcon(player), text));
  };
  if (!own.length) return html("p", {}, `It found no move of ${player.name}'s that lost chances.`);
  return html("ul", { class: "mistakes" }, own.map(entry));
}
