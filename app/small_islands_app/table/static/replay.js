// The replay page. Position n is the game after n moves; the move marked in the list comes next.

import { Board, cameraKeys, newHouses } from "./board.js";
import { adoptArt, byId, fill, html } from "./dom.js";
import { listenToKeys, tameMouse } from "./input.js";
import { counted, describe } from "./moves.js";
import { decks, legend, pastRounds, scoreboard, seat, seatIcon, supply } from "./panels.js";
import { guessList, mayKnow, reviewBox, showChoice } from "./review.js";

const PACE = 600; // milliseconds a move

/** Undo page.py's `_shared`: lists and tables hold the positions of earlier values. */
function unpack(values) {
  for (const value of values) {
    if (typeof value !== "object" || value === null) continue;
    for (const key of Object.keys(value)) value[key] = values[value[key]];
  }
  return values.at(-1);
}

const content = unpack(JSON.parse(byId("content").textContent));
const { art, names, views, firstView, review, guesses } = content;
const last = views[0].log.length;
const board = new Board();
let view = firstView;
let position = 0;
let picked = null; // one of the review's choices, to show instead of the first
let playing = null;

function goTo(wanted, move = null) {
  [position, picked] = [Math.max(0, Math.min(last, wanted)), move];
  if (position === last && playing) playOrPause();
  draw();
}

function lookAs(next) {
  view = next % views.length;
  listMoves();
  draw();
}

function playOrPause() {
  playing = playing ? clearInterval(playing) : setInterval(() => goTo(position + 1), PACE);
  fill(byId("play"), playing ? "Pause" : "Play");
  if (playing && position === last) goTo(0);
}

/** The address holds the place, as in #after=31&view=0, so that a reload or a link keeps it. */
function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const whole = (key) => (/^\d{1,4}$/.test(given.get(key)) ? Number(given.get(key)) : null);
  [position, picked] = [Math.min(last, whole("after") ?? 0), null];
  lookAs(whole("view") ?? firstView);
}

function listMoves() {
  const { log, frames } = views[view];
  const { players } = frames[0];
  const entry = ({ seat: mover, move, automaton }, n) => {
    const line = (player, made) =>
      html("div", { title: made }, seatIcon(player), describe(made, frames[n].lastRound));
    const lines = [line(players[mover], move), automaton.map((own) => line(players[1], own))];
    return html("li", {}, html("button", { onclick: () => goTo(n) }, lines));
  };
  fill(byId("log"), log.map(entry));
}

function whereItStops() {
  const { phase, status } = views[view].frames[last];
  const stop = `The record stops after ${counted(last, "move")}, before the game ends (${status}).`;
  return phase !== "over" && html("section", { id: "unfinished" }, stop);
}

function draw() {
  const { frames, log } = views[view];
  const frame = frames[position];
  const advised = review && position < last && mayKnow(frame, frame.seat);
  const shown = advised && (picked ?? review.choices[position][0].move);
  const seats = frame.players.map((player) => seat(frame, player, names[player.seat]));
  for (const player of guesses ? frame.players : []) {
    seats[player.seat].append(guessList(guesses, frame, position, player) ?? "");
  }
  const roundIsOver = ["choose", "over"].includes(frame.phase);
  const rounds = pastRounds(frame, roundIsOver ? frame.rounds.length - 1 : null);
  const verdict = review && last > 0 && reviewBox(review, { frames, log, position, shown, goTo });
  const { scrollTop } = byId("side");
  const panels = roundIsOver ? [rounds, supply(frame), seats] : [supply(frame), seats, rounds];
  fill(byId("side"), whereItStops(), verdict, panels, decks());
  byId("side").scrollTop = scrollTop;
  fill(byId("status"), frame.status);
  fill(byId("scores"), scoreboard(frame, names));
  fill(byId("count"), `${position} / ${last}`);
  byId("position").value = position;
  [...byId("views").children].forEach((b, n) => b.setAttribute("aria-pressed", n === view));
  const lines = [...byId("log").children];
  lines.forEach((line, n) => line.classList.toggle("next", n === position));
  const line = lines[Math.min(position, last - 1)];
  if (line) byId("log").scrollTop = line.offsetTop - (byId("log").clientHeight - 24) / 2;
  board.show(frame, frames[position - 1] ?? frame);
  const followsHouse = !picked && newHouses(frame, frames[position - 1]).length > 0;
  if (shown) showChoice(board, frame, review.choices[position], shown, !followsHouse);
  else board.overlay([]);
  history.replaceState(null, "", `#after=${position}&view=${view}`);
}

function viewButton({ frames: [{ observer, players }] }, n) {
  return html("button", { onclick: () => lookAs(n) }, players[observer]?.name ?? "Everything");
}

const keys = {
  ...cameraKeys(board.camera),
  arrowleft: () => goTo(position - 1),
  arrowright: () => goTo(position + 1),
  home: () => goTo(0),
  end: () => goTo(last),
  " ": playOrPause,
  v: () => lookAs(view + 1),
};

adoptArt(art);
fill(byId("legend"), legend());
fill(byId("views"), views.map(viewButton));
byId("position").max = last;
byId("position").addEventListener("input", (event) => goTo(event.target.valueAsNumber));
byId("back").addEventListener("click", keys.arrowleft);
byId("forward").addEventListener("click", keys.arrowright);
byId("play").addEventListener("click", playOrPause);
window.addEventListener("hashchange", readAddress);
tameMouse();
listenToKeys(() => keys);
readAddress();
