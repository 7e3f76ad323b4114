// The steps in which the person has no move to make. Each is like a phase of phases.js.

import { command, row } from "./controls.js";
import { html } from "./dom.js";
import { roundSummary } from "./rounds.js";
import { counted } from "./words.js";

/** A step with one way on, which Enter takes too. */
const withButton = (title, name, go, ...more) => ({
  title,
  controls: [row(command(name, "Enter", go, { primary: true })), more],
  keys: { enter: go },
});

const mover = ({ frame, agents }) => `${frame.players[frame.seat].name} (${agents[frame.seat]})`;

export const busy = (title) => ({ title, controls: html("progress", { "aria-label": "working" }) });

export const thinking = (state) => busy(`${mover(state)} is thinking`);

export const stuck = (state, retry) =>
  withButton(`${mover(state)} could not move`, "Try again", retry);

export function silence({ resume }) {
  const saved = resume ? "Your game is saved. To go on with it, run:" : "To start it again, run:";
  return {
    title: "The server does not answer",
    controls: [
      html("p", {}, saved),
      html("code", { id: "resume" }, resume ?? "small-islands play"),
    ],
    help: "This page keeps trying, and goes on when the server is back at this address.",
  };
}

export function endOfRound({ frame }, goOn) {
  const number = frame.rounds.length;
  return withButton(`Round ${number} is over`, "Continue", goOn, roundSummary(frame, number - 1));
}

export function endOfGame({ frame, savedIn, undos }, newGame) {
  const last = frame.rounds.length - 1;
  return {
    title: frame.status,
    controls: [
      row(command("New game", "N", newGame, { primary: true }), downloads("game")),
      html("h3", {}, `Round ${last + 1}, the last`),
      roundSummary(frame, last),
    ],
    help: [
      `${frame.supply[0]}. The totals include ships and discovery tokens: see each seat below.`,
      undos > 0 && `You took back ${counted(undos, "move")}, and the record says so.`,
      savedIn && `The game stays saved in ${savedIn}.`,
    ],
  };
}

/** The game before this one, which a new game does not take away. */
export const lastGame = ({ status, savedIn }) =>
  html(
    "section",
    { id: "finished" },
    html("h2", {}, "Your last game"),
    html("p", {}, `${status}. Saved in ${savedIn}.`),
    row(downloads("finished")),
  );

function downloads(name) {
  const link = (href, text) => html("a", { class: "button", href, download: "" }, text);
  return [link(`/${name}.json`, "Download the record"), link(`/${name}.html`, "Download a replay")];
}
