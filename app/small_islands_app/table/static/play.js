// The live table. The server holds the game; this page holds only the move being put together.

import { Refusal, request } from "./api.js";
import { adoptArt } from "./art.js";
import { Board, cameraKeys } from "./board.js";
import { command, neighbour, row, target } from "./controls.js";
import { byId, fill, html } from "./dom.js";
import { choiceList, heatMap } from "./heat.js";
import { listenToKeys } from "./keys.js";
import { parse } from "./moves.js";
import { legend, logLine, points, seat, supply } from "./panels.js";
import { PHASES } from "./phases.js";

// Milliseconds before each of an agent's moves, so that the eye can follow. /?pace=0 has no pause.
const PACE = Number(new URLSearchParams(location.search).get("pace") ?? 250);
const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, 1], arrowdown: [0, -1] };

const board = new Board();
let state; // from the server
let draft = {};
let hint = null;
let step = {}; // what the phase offers now
let waitingFor = null; // the request that is under way
let timer;

/** Send a command, one at a time. After a refusal, show the game as the server has it. */
async function send(name, body = {}) {
  if (waitingFor) return;
  clearTimeout(timer);
  waitingFor = name;
  draw();
  let problem = "";
  try {
    const answer = await request(name, { version: state.version, ...body });
    if (name === "hint") hint = answer;
    else adopt(answer);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    problem = error.message;
    await request("state").then(adopt, () => {});
  }
  waitingFor = null;
  fill(byId("problem"), problem);
  draw();
}

function adopt(next) {
  const changed = next.version !== state?.version; // if not, an agent failed: do not ask forever
  [state, draft, hint] = [next, {}, null];
  if (!agentsTurn()) byId("side").scrollTo({ top: 0 });
  else if (changed) timer = setTimeout(() => send("advance"), PACE);
}

const agentsTurn = () => state.frame.phase !== "over" && !state.legal.length;
const play = (move) => send("move", { move });
const askForHint = () => state.legal.length && send("hint");
const undo = () => state.canUndo && send("undo");

function amend(changes) {
  draft = { ...draft, ...changes };
  draw();
}

function presentStep() {
  const { frame, legal, agents } = state;
  if (frame.phase === "over") return farewell();
  if (!legal.length) {
    const title = `${frame.players[frame.seat].name} (${agents[frame.seat]}) is thinking`;
    return { title, controls: html("progress", { "aria-label": "thinking" }) };
  }
  const me = frame.players[frame.observer];
  return PHASES[frame.phase]({ frame, me, legal: legal.map(parse), draft, amend, play });
}

function farewell() {
  const download = (href, name) => html("a", { class: "button", href, download: "" }, name);
  return {
    title: state.frame.status,
    help: `${state.frame.supply[0]}.`,
    controls: row(
      command("Play again", "N", () => send("again"), { primary: true }),
      download("/game.json", "Download the record"),
      download("/game.html", "Download a replay"),
    ),
    keys: { n: () => send("again") },
  };
}

function hints() {
  if (waitingFor === "hint") return html("progress", { "aria-label": "thinking" });
  if (!hint) return null;
  const button = (move) => html("button", { onclick: () => play(move) }, html("code", {}, move));
  return [html("h3", {}, `${hint.agent} would play`), choiceList(hint.choices, button)];
}

function draw() {
  const { frame, log, agents, legal, savedIn } = state;
  const focused = document.activeElement.dataset?.id;
  step = presentStep();
  board.show(frame);
  board.overlay(
    (step.targets ?? []).map((lit) => target(board, lit)),
    hint && heatMap(board, frame, hint.choices),
  );
  fill(byId("status"), frame.status);
  fill(byId("scores"), frame.players.map(points));
  const help = step.help && html("p", {}, step.help);
  fill(byId("step"), html("h2", {}, step.title), help, step.controls, hints());
  const { observer, players } = frame;
  const [me, ...others] = [...players.slice(observer), ...players.slice(0, observer)];
  // Cards that are being chosen from are in the step's own box.
  const onOffer = legal.map((move) => parse(move).play);
  const own = { ...me, cards: me.cards.filter(({ name }) => !onOffer.includes(name)) };
  fill(
    byId("table"),
    seat(frame, own, "you"),
    supply(frame),
    others.map((player) => seat(frame, player, agents[player.seat])),
  );
  fill(byId("log"), log.map((line) => html("li", {}, logLine(line, frame))).reverse());
  fill(byId("saved"), savedIn ? `Saved in ${savedIn}. Go on later with play --resume.` : "");
  byId("hint").disabled = !legal.length;
  byId("undo").disabled = !state.canUndo;
  byId("step").ariaBusy = Boolean(waitingFor) || agentsTurn();
  if (focused) document.querySelector(`[data-id="${CSS.escape(focused)}"]`)?.focus();
}

function keys() {
  const targets = step.targets ?? [];
  const present = targets.find(({ chosen }) => chosen);
  const arrows = Object.entries(ARROWS).map(([key, way]) => [
    key,
    () => neighbour(targets, present, way)?.pick(),
  ]);
  const options = [...byId("step").querySelectorAll(".option")].slice(0, 9);
  return {
    ...cameraKeys(board.camera),
    ...Object.fromEntries(arrows),
    ...Object.fromEntries(options.map((option, n) => [n + 1, () => option.click()])),
    ...step.keys,
    escape: () => amend((draft = {})),
    h: askForHint,
    u: undo,
    "?": () => byId("rules").showModal(),
  };
}

adoptArt(await request("art"));
adopt(await request("state"));
fill(byId("legend"), legend());
byId("hint").addEventListener("click", askForHint);
byId("undo").addEventListener("click", undo);
byId("help").addEventListener("click", () => byId("rules").showModal());
listenToKeys(keys);
draw();
