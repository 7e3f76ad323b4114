// Drawing the live table, from the server's `state` and the present `step`: a phase of phases.js,
// or one of the pauses below.

import { byId, fill, html, paragraphs, row, svg } from "./dom.js";
import { afterGame } from "./games.js";
import { capital, counted, describe, parse, places } from "./moves.js";
import { card, choiceList, decks, pastRounds, roundSummary } from "./panels.js";
import { scoreboard, seat, seatIcon, supply } from "./panels.js";
import { command } from "./phases.js";

/** The keys that press the options on offer, in order. The other letters have their own uses. */
export const OPTION_KEYS = [..."123456789abcdefgijkloqstwxyz"];

export const options = () => [...byId("step").querySelectorAll(".option")];

const mover = ({ frame, agents }) => `${frame.players[frame.seat].name} (${agents[frame.seat]})`;

/** A step with one way on, which Enter takes too. */
const withButton = (title, name, go, ...more) => ({
  title,
  controls: [row(command(name, "Enter", go, { class: "primary" })), more],
  keys: { enter: go },
});

export const pauses = {
  busy: (title) => ({ title, controls: html("progress", { "aria-label": "working" }) }),

  thinking: (state) => pauses.busy(`${mover(state)} is thinking`),

  stuck: (state, retry) => withButton(`${mover(state)} could not move`, "Try again", retry),

  silence: ({ restart, savedIn }) => ({
    title: "The server does not answer",
    controls: [
      paragraphs(`${savedIn ? "Your game is saved. " : ""}To go on, run in ${restart.folder}:`),
      html("code", { id: "resume" }, `${restart.command} --port ${location.port} --no-browser`),
    ],
    help: "This page keeps trying, and goes on when the server is back.",
  }),

  endOfRound({ frame }, goOn) {
    const number = frame.rounds.length;
    return withButton(`Round ${number} is over`, "Continue", goOn, roundSummary(frame, number - 1));
  },

  endOfGame({ frame, key, savedIn, undos }, newGame) {
    const last = frame.rounds.length - 1;
    const scores = frame.players.map(({ score }) => Number(score));
    const lead = scores[frame.observer] - Math.max(...scores.toSpliced(frame.observer, 1));
    const link = (name, text) => html("a", { href: `/games/${key}/${name}`, download: name }, text);
    const [record, replay] = [link("game.json", "the record"), link("replay.html", "a replay")];
    return {
      title: lead > 0 ? "You win" : lead < 0 ? "You lose" : "You share the win",
      controls: [
        row(key && afterGame(key), command("New game", "N", newGame)),
        paragraphs("A review finds your costliest moves, and says what was better."),
        html("h3", {}, last ? `Round ${last + 1}, the last` : "The round"),
        roundSummary(frame, last),
      ],
      help: [
        `${frame.supply[0]}. Each seat below shows how its score came about.`,
        undos > 0 && `You took back ${counted(undos, "move")}, and the record says so.`,
        key &&
          html("span", {}, `It is saved in ${savedIn}. Download `, record, " or ", replay, "."),
      ],
    };
  },
};

/** The only buttons that make a move. `play` is null while no move can be made. */
export function drawBar({ title, verb, move, mayPass }, play, hinted) {
  const button = (name, key, made, kind = "") => {
    const looks = { class: `${kind} ${made && made === hinted ? "hinted" : ""}`, title: made };
    const state = { disabled: !(made && play), "data-move": made || null };
    return command(name, key, () => play(made), { ...looks, ...state });
  };
  fill(
    byId("bar"),
    html("h2", {}, title),
    mayPass && button("Pass", "P", "pass"),
    verb && button(verb, "Enter", move, "primary"),
  );
}

const logLine = (frame, player, move, lastRound) =>
  html("div", { title: move }, seatIcon(frame.players[player]), describe(move, lastRound));

/** What the rivals did since the person's last move. */
function latest({ frame, log }) {
  const own = log.findLastIndex((told) => told.seat === frame.observer);
  const lines = [
    ...(log[own]?.automaton ?? []).map((move) => [1, move]),
    ...log.slice(own + 1).map((told) => [told.seat, told.move]),
  ]
    .filter(([, move]) => !move.startsWith("choose"))
    .map(([player, move]) => logLine(frame, player, move));
  return lines.length > 0 && html("div", { id: "latest" }, lines);
}

export function drawStep(state, step, hints) {
  const after = step.verb && latest(state);
  fill(byId("step"), step.controls, hints, step.more, paragraphs(step.help), after);
  options().forEach((option, n) => option.append(html("kbd", {}, OPTION_KEYS[n]?.toUpperCase())));
}

export const hintList = (frame, { agent, choices }, shown, show) =>
  html(
    "div",
    { id: "hints" },
    html("h3", {}, `Hints from ${agent}. Pick one to see it.`),
    choiceList(frame, choices, shown, show),
  );

export function drawBoard(board, frame, { targets = [] }, hinted) {
  const lit = targets.filter(({ kind }) => kind !== "quiet").map(({ name }) => name);
  const focus = targets.find(({ chosen }) => chosen) ?? targets.find(({ kind }) => kind === "land");
  const note = hinted && places(parse(hinted), frame).length ? `Hint: ${describe(hinted)}.` : "";
  const target = ({ name, shapes = [name], pick, chosen, kind = "", preview, caption }) => {
    const role = { role: "button", "aria-label": name, "data-target": name };
    return svg(
      "g",
      { class: `target ${kind} ${chosen ? "chosen" : ""}`, onclick: pick, ...role },
      preview && board.piece(name, preview, "preview"),
      shapes.map((shape) => board.shape(shape)),
      caption && board.caption(name, caption),
    );
  };
  board.show(frame);
  board.overlay(targets.map(target), { lit, focus: focus?.name, note });
}

export function drawHeader({ frame, whyNoUndo }, canHint) {
  fill(byId("status"), frame.status);
  fill(byId("scores"), scoreboard(frame, { [frame.observer]: "You" }));
  byId("hint").disabled = !canHint;
  byId("undo").disabled = Boolean(whyNoUndo);
  byId("undo").title = capital(whyNoUndo ?? "take back your last move");
}

/** The person's cards in play stay in sight. Those `onOffer` are in the step's own box. */
export function drawSeats({ frame, agents }, onOffer) {
  const { observer, players } = frame;
  const [me, ...others] = [...players.slice(observer), ...players.slice(0, observer)];
  const inPlay = me.cards.filter(({ role }) => role === "plays");
  const cards = me.cards.filter((held) => !inPlay.includes(held) && !onOffer.includes(held.name));
  fill(byId("mine"), inPlay.map(card));
  fill(
    byId("table"),
    seat(frame, { ...me, cards }, "you"),
    supply(frame),
    others.map((player) => seat(frame, player, agents[player.seat])),
    decks(),
    pastRounds(frame),
  );
}

let logged = []; // the lines that the log shows

export function drawLog({ game, frame, log, savedIn, undos, since }) {
  const isChoice = (told) => told?.move.startsWith("choose");
  const starts = [...log.keys()].filter((n) => isChoice(log[n]) && !isChoice(log[n - 1]));
  const roundBegan = starts[frame.rounds.length - (frame.phase === "over")] ?? Infinity;
  const entry = ({ seat: player, move, automaton }, n) => {
    const lastRound = frame.lastRound && logged.length + n >= roundBegan;
    const answers = automaton.map((own) => logLine(frame, 1, own));
    return html("li", {}, logLine(frame, player, move, lastRound), answers);
  };
  // The newest line is the first. Only new ones are drawn, as a game has hundreds.
  const lines = log.map((told) => JSON.stringify([game, told]));
  if (!logged.every((known, n) => known === lines[n])) {
    logged = [];
    fill(byId("log"));
  }
  byId("log").prepend(...log.slice(logged.length).map(entry).reverse());
  logged = lines;
  fill(
    byId("saved"),
    savedIn && `Saved in ${savedIn}.`,
    undos > 0 && ` Moves taken back: ${undos}.`,
    since > 0 && ` These players sat down at move ${since + 1}, so no tally counts this game.`,
  );
}
