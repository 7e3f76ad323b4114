// Drawing the live table, from the server's `state` and the present `step`.

import { OPTION_KEYS, target } from "./controls.js";
import { byId, fill, html } from "./dom.js";
import { lastGame } from "./interludes.js";
import { card, scoreboard, seat, seatIcon, supply } from "./panels.js";
import { pastRounds } from "./rounds.js";
import { capital, describe } from "./words.js";

let logged = []; // the lines that the log shows

export const options = () => [...byId("step").querySelectorAll(".option")];

/** `hinted` is the move that a hint shows, if one does. */
export function drawStep(step, hints, hinted) {
  const help = [step.help].flat().map((text) => text && html("p", {}, text));
  fill(byId("step"), html("h2", {}, step.title), step.controls, hints, help);
  options().forEach((option, n) => option.append(html("kbd", {}, OPTION_KEYS[n]?.toUpperCase())));
  for (const control of byId("step").querySelectorAll("[data-move]")) {
    control.classList.toggle("hinted", control.dataset.move === hinted);
  }
}

export function drawBoard(board, frame, { targets = [] }, hinted) {
  const lit = targets.filter(({ kind }) => kind !== "quiet").map(({ name }) => name);
  const focus = targets.find(({ chosen }) => chosen) ?? targets.find(({ kind }) => kind === "land");
  const note = hinted ? `Hint: ${describe(hinted, frame.lastRound)}.` : "";
  const shapes = targets.map((one) => target(board, one));
  board.show(frame);
  board.overlay(shapes, { lit, focus: focus?.name, note });
}

export function drawHeader({ frame, canUndo, whyNoUndo }, canHint) {
  fill(byId("status"), frame.status);
  fill(byId("scores"), scoreboard(frame, frame.observer));
  byId("hint").disabled = !canHint;
  byId("undo").disabled = !canUndo;
  byId("undo").title = capital(whyNoUndo ?? "take back your last move");
}

/** The person's cards in play stay in sight. Those `onOffer` are in the step's own box. */
export function drawSeats({ frame, agents, finished }, onOffer) {
  const { observer, players } = frame;
  const [me, ...others] = [...players.slice(observer), ...players.slice(0, observer)];
  const inPlay = me.cards.filter(({ role }) => role === "plays");
  const cards = me.cards.filter((held) => !inPlay.includes(held) && !onOffer.includes(held.name));
  fill(byId("mine"), inPlay.map(card));
  fill(
    byId("table"),
    finished && !frame.rounds.length && lastGame(finished),
    seat(frame, { ...me, cards }, "you"),
    supply(frame),
    others.map((player) => seat(frame, player, agents[player.seat])),
    pastRounds(frame),
  );
}

export function drawLog({ frame, log, savedIn, undos }) {
  const isChoice = ({ move }) => move.startsWith("choose");
  const roundBegan = log.findLastIndex((told, n) => isChoice(told) && !isChoice(log[n - 1]));
  const line = (mover, move, lastRound) =>
    html("div", { title: move }, seatIcon(frame.players[mover]), describe(move, lastRound));
  const entry = ({ seat: mover, move, automaton }, n) => {
    const lastRound = frame.lastRound && logged.length + n >= roundBegan;
    const answers = automaton.map((own) => line(1, own));
    return html("li", {}, line(mover, move, lastRound), answers);
  };
  // The newest line is the first. Only new ones are drawn, as a game has hundreds.
  const lines = log.map((told) => JSON.stringify(told));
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
  );
}
