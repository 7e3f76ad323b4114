// The replay page. Position n is the game after n moves; the move marked in the list comes next.

import { adoptArt } from "./art.js";
import { Board, cameraKeys } from "./board.js";
import { chart } from "./chart.js";
import { byId, fill, html, percent } from "./dom.js";
import { guessList } from "./guesses.js";
import { choiceList, heatMap } from "./heat.js";
import { listenToKeys } from "./keys.js";
import { legend, logLine, seat, supply } from "./panels.js";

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
const { art, views, firstView, review, guesses } = content;
const last = views[0].log.length;
const board = new Board();
let view = firstView;
let position = 0;
let playing = null;
let mistakesShown = false;

function goTo(wanted) {
  position = Math.max(0, Math.min(last, wanted));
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

function listMoves() {
  const { log, frames } = views[view];
  const button = (line, n) => html("button", { onclick: () => goTo(n) }, logLine(line, frames[0]));
  fill(
    byId("log"),
    log.map((line, n) => html("li", {}, button(line, n))),
  );
}

/** An agent's preferences are made from the mover's secrets, so other seats' views lack them. */
const mayKnow = (frame, mover) => frame.observer === null || frame.observer === mover;

function opinion(frame) {
  if (position === last) return null;
  const mover = frame.players[frame.seat].name;
  if (!mayKnow(frame, frame.seat)) return html("p", {}, `Its choice for ${mover} is hidden here.`);
  const { move: played } = views[view].log[position];
  const dress = (move) => html("code", { class: move === played && "played" }, move);
  return [
    html("h3", {}, `Its choice for ${mover}, who played `, dress(played)),
    choiceList(review.choices[position].slice(0, 3), dress),
  ];
}

function mistakes(frame) {
  const { log } = views[view];
  const known = review.mistakes.filter(({ number }) => mayKnow(frame, log[number].seat));
  const entry = ({ number, better, cost, margin }) => {
    const loss = ` costs ${percent(cost)} ± ${percent(margin)} against `;
    const text = [`${number + 1}. `, logLine(log[number], frame), loss, html("code", {}, better)];
    return html("li", {}, html("button", { onclick: () => goTo(number) }, text));
  };
  if (!known.length) return html("p", {}, "No move in this view is clearly worse than its choice.");
  return html("ul", { id: "mistakes" }, known.map(entry));
}

function reviewBox(frame) {
  return html(
    "section",
    { id: "review" },
    html("h2", {}, `Review by ${review.agent}`),
    html("h3", {}, "Win chance, by what each mover knew"),
    chart(review.chances, views[view].log, position, goTo),
    opinion(frame),
    html(
      "details",
      { open: mistakesShown, ontoggle: (event) => (mistakesShown = event.target.open) },
      html("summary", {}, "Costliest moves"),
      mistakes(frame),
      html("p", {}, `Estimated in imagined worlds, ${review.method}.`),
    ),
  );
}

function draw() {
  const { frames } = views[view];
  const frame = frames[position];
  const heated = review && position < last && mayKnow(frame, frame.seat);
  board.show(frame, frames[last]);
  board.overlay(heated && heatMap(board, frame, review.choices[position]));
  fill(byId("status"), frame.status);
  fill(byId("count"), `${position} / ${last}`);
  byId("position").value = position;
  const seats = frame.players.map((player) => seat(frame, player));
  for (const player of guesses ? frame.players : []) {
    seats[player.seat].append(guessList(guesses, frame, position, player) ?? "");
  }
  const { scrollTop } = byId("side");
  fill(byId("side"), review && last > 0 && reviewBox(frame), supply(frame), seats);
  byId("side").scrollTop = scrollTop;
  [...byId("views").children].forEach((b, n) => b.setAttribute("aria-pressed", n === view));
  const lines = [...byId("log").children];
  lines.forEach((line, n) => line.classList.toggle("next", n === position));
  const line = lines[Math.min(position, last - 1)];
  if (line) byId("log").scrollTop = line.offsetTop - byId("log").clientHeight / 2;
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
listenToKeys(() => keys);
lookAs(view);
