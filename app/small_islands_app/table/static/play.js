// The live table. The server holds the game; this page holds only the move being put together.

import { choiceList, distinctChoices } from "./advice.js";
import { Refusal, request, Silence } from "./api.js";
import { adoptArt } from "./art.js";
import { Board, cameraKeys } from "./board.js";
import { neighbour, OPTION_KEYS } from "./controls.js";
import { byId, fill, html } from "./dom.js";
import * as interludes from "./interludes.js";
import { listenToKeys } from "./keys.js";
import { parse } from "./moves.js";
import { legend } from "./panels.js";
import { PHASES } from "./phases.js";
import { dropRepeats } from "./repeats.js";
import { drawBoard, drawHeader, drawLog, drawSeats, drawStep, options } from "./screen.js";
import { chooseGame } from "./setup.js";
import { AUTOMATON, capital, discoveryNote } from "./words.js";

// Milliseconds before each of an agent's moves, so that the eye can follow. /?pace=0 has no pause.
const PACE = Number(new URLSearchParams(location.search).get("pace") ?? 250);
const RECONNECT = 2000;
const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, 1], arrowdown: [0, -1] };

const board = new Board();
let state; // from the server
let draft = {};
let hint = null;
let step = {}; // what is on offer now
let roundsRead = Infinity; // how many rounds' summaries the person is done with
let waitingFor = null; // the name of the request that is under way
let underWay = null; // its promise
let trouble = null; // "silence" from the server, or an agent that is "stuck"
let timer;

/** Send a command, one at a time; without a name, only ask for the game as the server has it. */
function send(name, body = {}) {
  if (waitingFor) return;
  clearTimeout(timer);
  waitingFor = name ?? "state";
  if (name) draw();
  underWay = deliver(name, body);
}

async function deliver(name, body) {
  try {
    const refusal = await exchange(name, body);
    trouble = refusal && name === "advance" && !refusal.movedOn ? "stuck" : null;
    fill(byId("problem"), refusal && capital(refusal.message));
  } catch (error) {
    if (!(error instanceof Silence)) throw error;
    trouble = "silence";
  }
  waitingFor = null;
  if (!name && trouble) return reconnectSoon(); // with no new drawing, its command can be copied
  goOn();
  if (!agentsTurn() && name !== "hint") byId("side").scrollTo({ top: 0 });
  if (name === "hint") byId("hints")?.scrollIntoView({ block: "nearest" });
}

/** Adopt the server's answer. After a refusal, adopt the game as it is, and return the refusal. */
async function exchange(name, body) {
  const { version } = state;
  try {
    const answer = await (name ? request(name, { version, ...body }) : request("state"));
    if (name !== "hint") return adopt(answer);
    hint = { ...answer, choices: distinctChoices(state.frame, answer.choices) };
    draft = parse(hint.choices[0].move);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    adopt(await request("state"));
    return { message: error.message, movedOn: state.version !== version };
  }
}

function adopt(next) {
  if (next.game !== state?.game) board.camera.reset();
  [state, draft, hint] = [next, {}, null];
  roundsRead = Math.min(roundsRead, state.frame.rounds.length);
}

/** Draw everything, and let an agent move if nothing holds it back. */
function goOn() {
  clearTimeout(timer);
  if (trouble === "silence") reconnectSoon();
  else if (agentsTurn() && !byId("setup").open) timer = setTimeout(() => send("advance"), PACE);
  drawSeats(state, personsTurn() ? state.legal.map((move) => parse(move).play) : []);
  drawLog(state);
  draw();
}

const reconnectSoon = () => (timer = setTimeout(() => send(), RECONNECT));
const isOver = () => state.frame.phase === "over";
const summaryIsDue = () => !isOver() && state.frame.rounds.length > roundsRead;
const isPaused = () => Boolean(trouble) || summaryIsDue();
const agentsTurn = () => !isOver() && !isPaused() && !state.legal.length;
const personsTurn = () => !isPaused() && state.legal.length > 0;
const play = (move) => send("move", { move });
const askForHint = () => personsTurn() && send("hint");
const undo = () => state.canUndo && send("undo");

/** Any change by hand leaves the hint that was shown. */
function amend(changes) {
  draft = { ...draft, ...changes, move: null };
  draw();
}

function showHint(move) {
  draft = parse(move);
  draw();
}

function readSummary() {
  roundsRead = state.frame.rounds.length;
  goOn();
}

async function newGame() {
  clearTimeout(timer);
  const note = state.savedIn && `The present game stays saved in ${state.savedIn}.`;
  const setup = await chooseGame(state.setups, note);
  await underWay; // an agent may still be at its move
  if (setup) send("start", { setup });
  else goOn();
}

function presentStep() {
  const { frame, legal } = state;
  if (trouble === "silence") return interludes.silence(state);
  if (waitingFor === "start") return interludes.busy("Waking the agents");
  if (trouble === "stuck" && !waitingFor) return interludes.stuck(state, () => send("advance"));
  if (isOver()) return interludes.endOfGame(state, newGame);
  if (summaryIsDue()) return interludes.endOfRound(state, readSummary);
  if (!legal.length) return interludes.thinking(state);
  const me = frame.players[frame.observer];
  return PHASES[frame.phase]({ frame, me, legal: legal.map(parse), draft, amend, play });
}

function hints() {
  if (waitingFor === "hint") return html("progress", { "aria-label": "thinking" });
  if (!hint || !personsTurn()) return null;
  return html(
    "div",
    { id: "hints" },
    html("h3", {}, `Hints from ${hint.agent}. Pick one to see it; nothing is played.`),
    choiceList(state.frame, hint.choices, draft.move, showHint),
  );
}

/** All that can change between two answers of the server. */
function draw() {
  const focused = document.activeElement.dataset?.id;
  step = presentStep();
  drawHeader(state, personsTurn());
  drawStep(step, hints(), draft.move);
  drawBoard(board, state.frame, step, draft.move);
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
  return {
    ...cameraKeys(board.camera),
    ...Object.fromEntries(arrows),
    ...Object.fromEntries(options().map((option, n) => [OPTION_KEYS[n], () => option.click()])),
    ...step.keys,
    escape: () => amend((draft = {})),
    h: askForHint,
    u: undo,
    n: newGame,
    "?": () => byId("rules").showModal(),
  };
}

adoptArt(await request("art"));
adopt(await request("state"));
for (const place of document.querySelectorAll(".legend")) fill(place, legend());
fill(byId("about-discoveries"), discoveryNote());
fill(byId("about-automaton"), AUTOMATON);
byId("hint").addEventListener("click", askForHint);
byId("undo").addEventListener("click", undo);
byId("new").addEventListener("click", newGame);
byId("help").addEventListener("click", () => byId("rules").showModal());
dropRepeats();
listenToKeys(keys);
if (state.undecided) newGame();
goOn();
