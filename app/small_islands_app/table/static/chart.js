// The win chance over time: a line for each seat, through the moves that it made.

import { art, drawing } from "./art.js";
import { svg } from "./dom.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, MARGIN] = [400, 120, 34, 22, 9];

export function chart(chances, log, present, goTo) {
  const x = (move) => LEFT + (move / log.length) * (WIDTH - LEFT - RIGHT);
  const y = (chance) => MARGIN + (1 - chance) * (HEIGHT - 2 * MARGIN);
  const levels = [0, 0.5, 1].map((chance) => [
    svg("path", { class: "level", d: `M${LEFT} ${y(chance)}H${WIDTH - RIGHT}` }),
    svg("text", { x: LEFT - 4, y: y(chance) + 4 }, `${100 * chance}%`),
  ]);
  const lines = [...new Set(log.map(({ seat }) => seat))].map((seat) => {
    const points = log.flatMap((line, n) => (line.seat === seat ? [[x(n), y(chances[n])]] : []));
    const transform = `translate(${WIDTH - 10} ${points.at(-1)[1]}) scale(.65)`;
    return [
      svg("polyline", { class: `seat-${seat}`, points: points.join(" ") }),
      drawing(art.houses[seat], { transform }),
    ];
  });
  const onclick = (event) => {
    const box = event.currentTarget.getBoundingClientRect();
    const along = ((event.x - box.left) / box.width) * WIDTH - LEFT;
    goTo(Math.round((along / (WIDTH - LEFT - RIGHT)) * log.length));
  };
  const label = { role: "img", "aria-label": "Each seat's chance to win, move by move" };
  return svg(
    "svg",
    { class: "chart", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, onclick, ...label },
    levels,
    lines,
    svg("path", { class: "now", d: `M${x(present)} 0V${HEIGHT}` }),
  );
}
