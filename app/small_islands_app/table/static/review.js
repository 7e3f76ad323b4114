// An agent's review, beside the replay. It tells a seat's view only what that seat could work out.

import { art, byId, drawing, fold, html, paragraphs, shipOnCell, svg } from "./dom.js";
import { decimal, describe, parse, percent, places, points, signs } from "./moves.js";
import { choiceList, seatIcon } from "./panels.js";

const LISTED = 3; // of the agent's choices, beside the move that was played
const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, MARKER] = [340, 110, 40, 22, 9, 19]; // of the chart

export const mayKnow = (frame, seat) => frame.observer === null || frame.observer === seat;

const range = ({ low, high }) => `(${points(low)} to ${points(high)})`;

/** `at` has the `frames`, the `log`, the `position`, the move that is `shown`, and `goTo`. */
export function reviewBox(review, at) {
  const { frames, log, position, goTo } = at;
  const frame = frames[position];
  const known = frame.players.filter(({ seat, automaton }) => !automaton && mayKnow(frame, seat));
  const seats = known.map(({ seat }) => seat);
  const latest = known.map((player) => latestChance(review, player, at));
  const costs = known.map((player) => costliest(review, player, at));
  return html(
    "section",
    { id: "review" },
    html("h2", {}, `Review by ${review.agent}`),
    html("ul", { id: "chances" }, latest),
    chart(review.chances, log, seats, position, goTo),
    fold("costs", "Costliest moves", true, costs),
    position < log.length && html("div", { id: "opinion" }, opinion(review, at)),
    paragraphs(`Figures come from imagined games, ${review.method}. Ranges are 95% intervals.`),
  );
}

/** After the seat's latest turn, which may be the one that is under way. */
function latestChance({ chances }, player, { log, position }) {
  const move = log.findLastIndex(({ seat }, n) => seat === player.seat && n <= position);
  if (move < 0) return html("li", {}, seatIcon(player), `${player.name} has not moved yet.`);
  const when = move === position ? "this turn" : "its last turn";
  const figure = [html("b", {}, percent(chances[move].mean)), ` ${range(chances[move])}`];
  return html("li", {}, seatIcon(player), `Chance to win after ${when}: `, figure);
}

function costliest({ suspects }, player, { frames, log, position, goTo }) {
  const own = suspects.filter(
    (s) => log[s.number].seat === player.seat && s.played.loss.mean >= 0.01,
  );
  const entry = ({ number, better, played }) => {
    const clear = played.loss.low > 0;
    const onclick = () => {
      const hasPlace = places(parse(better.move), frames[number]).length > 0;
      goTo(number, (hasPlace ? better : played).move);
      byId("opinion").scrollIntoView({ block: "nearest" });
    };
    const fall = `${percent(played.chance.mean)} to win, against ${percent(better.chance.mean)}`;
    const looks = { class: !clear && "unclear", "aria-pressed": String(number === position) };
    const text = [
      html("b", {}, `Move ${number + 1}: ${fall}`),
      clear ? ". " : ", which may be noise. ",
      describe(played.move, frames[number].lastRound),
    ];
    return html("li", {}, html("button", { onclick, ...looks }, seatIcon(player), text));
  };
  if (!own.length) return paragraphs(`It found no move of ${player.name}'s that lost chances.`);
  return html("ul", { class: "mistakes" }, own.map(entry));
}

function opinion(review, { frames, log, position, shown, goTo }) {
  const frame = frames[position];
  const mover = frame.players[frame.seat].name;
  if (!mayKnow(frame, frame.seat)) return paragraphs(`Its choice for ${mover} is hidden here.`);
  const choices = review.choices[position];
  const played = choices.find(({ move }) => move === log[position].move);
  const listed = choices.filter((choice, n) => n < LISTED || choice === played);
  const measured = review.suspects.find(({ number }) => number === position);
  const agrees = played.rank === 1;
  return [
    html("h3", {}, `Move ${position + 1}, ${mover}${agrees ? `: as ${review.agent} would` : ""}`),
    !agrees && sideBySide(review, frame, [played, choices[0]], measured),
    choiceList(frame, listed, shown, (move) => goTo(position, move), played.move),
  ];
}

/** The move that was played and the agent's choice, with their figures if they were measured. */
function sideBySide({ agent, worlds }, frame, pair, measured) {
  const line = (name, cells, kind = "td") =>
    html("tr", {}, html("th", {}, name), ...cells.map((cell) => html(kind, {}, cell)));
  const figures = (name, tell) => line(name, [measured.played, measured.better].map(tell));
  const moves = pair.map(({ move }) => describe(move, frame.lastRound));
  const effects = pair.map(({ effect }) => effect);
  const { loss } = measured?.played ?? {};
  const rows = measured && [
    figures("Chance to win", ({ chance }) => `${percent(chance.mean)} ${range(chance)}`),
    figures("Points this round", (move) => decimal(move.round_points, 1)),
    figures("Houses left", (move) => decimal(move.houses_left, 1)),
    figures("Final lead", (move) => decimal(move.lead, 1, "always").replace(/^-(0.0)$/, "+$1")),
  ];
  const head = line("", ["Played", `${agent}'s choice`], "th");
  return [
    html(
      "table",
      { id: "compared" },
      head,
      line("Move", moves),
      rows,
      line("For its card", effects),
    ),
    paragraphs(
      measured &&
        `Means over the same ${worlds} games. The move played loses ${points(loss.mean)} ` +
          `${range(loss)} points of chance.`,
    ),
  ];
}

/**
 * One of the choices on the board, and the best of its kind and tile for each other place, with the
 * agent's preference for it. With `follow`, the view goes there.
 */
export function showChoice(board, frame, choices, shown, follow) {
  const move = parse(shown);
  const own = places(move, frame);
  const [taken, others] = [new Set(own), []];
  for (const { move: notation, probability } of choices) {
    const other = parse(notation);
    const names = places(other, frame);
    const isLike = other.kind === move.kind && other.tile === move.tile && probability >= 0.01;
    if (!isLike || !names.length || taken.has(names[0])) continue;
    const glow = { class: "heat", "fill-opacity": 0.15 + 0.5 * probability };
    others.push(names.map((name) => board.shape(name, glow)));
    const isCovered = own.some((name) => parseCell(name) === parseCell(names[0]));
    others.push(!isCovered && board.caption(names[0], percent(probability)));
    taken.add(names[0]);
  }
  const tile = frame.players[frame.seat].hand.find((held) => held?.name === move.tile);
  const piece = move.cell && (tile?.art[move.rotation] ?? shipOnCell(move.kind, frame.seat));
  const outlines = own.map((name) => board.shape(name, { class: "outline" }));
  const { probability } = choices.find((choice) => choice.move === shown);
  const preference = probability === null ? "" : ` (preference ${percent(probability)})`;
  const note = own.length ? `Shown: ${describe(shown)}${preference}.` : "";
  const drawn = [others, piece && board.piece(move.cell, piece, "ghost"), outlines];
  board.overlay(drawn, { focus: own[0], follow, note });
}

const parseCell = (name) => name.replace(/[ab]$/, "");

/** The chance to win over time. A seat's comes from its own cards, so only `seats` are drawn. */
function chart(chances, log, seats, present, goTo) {
  const x = (move) => LEFT + (move / log.length) * (WIDTH - LEFT - RIGHT);
  const y = (chance) => TOP + (1 - chance) * (HEIGHT - 2 * TOP);
  const levels = [0, 0.5, 1].map((chance) => [
    svg("path", { class: "level", d: `M${LEFT} ${y(chance)}H${WIDTH - RIGHT}` }),
    svg("text", { x: LEFT - 4, y: y(chance) + 4 }, `${100 * chance}%`),
  ]);
  const through = (seat, key) =>
    [...log.keys()].filter((n) => log[n].seat === seat).map((n) => [x(n), y(chances[n][key])]);
  const moved = seats.filter((seat) => through(seat, "mean").length);
  const ends = moved.map((seat) => ({ seat, end: through(seat, "mean").at(-1)[1] }));
  let above = -Infinity; // each marker keeps clear of the last, and leaves room for the rest
  const lines = ends
    .sort((a, b) => a.end - b.end)
    .map(({ seat, end }, n) => {
      above = Math.min(Math.max(end, above + MARKER), y(0) - MARKER * (ends.length - 1 - n));
      const band = [...through(seat, "low"), ...through(seat, "high").reverse()];
      const transform = `translate(${WIDTH - 10} ${above}) scale(.65)`;
      return [
        seats.length === 1 && svg("polygon", { points: band.join(" ") }),
        svg("polyline", { class: `seat-${seat}`, points: through(seat, "mean").join(" ") }),
        drawing(art.houses[seat], { class: "marker", transform }),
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

/**
 * A seat's likeliest cards, as another seat reads its play. `guesses` is by observer, position and
 * seat. The full view asks each seat's left neighbour.
 */
export function guessList(guesses, frame, position, { seat, cards }) {
  const observer = frame.observer ?? (seat + 1) % guesses.length;
  const likeliest = guesses[observer][position][seat];
  if (!likeliest?.length) return null;
  const played = cards.filter(({ role }) => role === "plays").map(({ name }) => name);
  const entry = ({ card, chance }) =>
    html(
      "li",
      { class: played.includes(card) && "true" },
      html("b", { style: `--share: ${chance}` }, percent(chance)),
      html("code", {}, card),
      signs(card),
    );
  return html(
    "div",
    { class: "guesses" },
    html("h3", {}, `Its card, as ${frame.players[observer].name} reads its play`),
    html("ul", {}, likeliest.map(entry)),
  );
}
