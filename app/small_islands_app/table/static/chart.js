// The chance to win over time: a line for each seat, through the moves that it made.

import { art, drawing } from "./art.js";
import { svg } from "./dom.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, MARGIN] = [340, 110, 40, 22, 9];

/** A seat's chances come from its own cards, so only those of `seats` are drawn. */
export function chart(chances, log, seats, present, goTo) {
  const x = (move) => LEFT + (move / log.length) * (WIDTH - LEFT - RIGHT);
  const y = (chance) => MARGIN + (1 - chance) * (HEIGHT - 2 * MARGIN);
  const levels = [0, 0.5, 1].map((chance) => [
    svg("path", { class: "level", d: `M${LEFT} ${y(chance)}H${WIDTH - RIGHT}` }),
    svg("text", { x: LEFT - 4, y: y(chance) + 4 }, `${100 * chance}%`),
  ]);
  const lines = seats.map((seat) => {
    const moves = [...log.keys()].filter((n) => log[n].seat === seat);
    if (!moves.length) return null;
    const through = (key) => moves.map((n) => [x(n), y(chances[n][key])]);
    const band = [...through("low"), ...through("high").reverse()];
    const transform = `translate(${WIDTH - 10} ${through("mean").at(-1)[1]}) scale(.65)`;
    return [
      seats.length === 1 && svg("polygon", { points: band.join(" ") }),
      svg("polyline", { class: `seat-${seat}`, points: through("mean").join(" ") }),
      drawing(art.houses[seat], { transform }),
    ];
  });
  const onclick = (event) => {
    const box = event.currentTarget.getBoundingClientRect();
    const along = ((event.x - box.left) / box.width) * WIDTH - LEFT;
    goTo(Math.round((along / (WIDTH - LEFT - RIGHT)) * log.length));
  };
  const label = { role: "img", "aria-label": "The chance to win, turn by turn" };
  return svg(
    "svg",
    { class: "chart", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, onclick, ...label },
    levels,
    lines,
    svg("path", { class: "now", d: `M${x(present)} 0V${HEIGHT}` }),
  );
}
