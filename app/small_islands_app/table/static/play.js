// The live table. The server holds the game; this page holds only the move being put together.

import { Board, cameraKeys } from "./board.js";
import { adoptArt, byId, fill, html } from "./dom.js";
import { ask, followReviews, listGames, offerSetups } from "./games.js";
import { dropRepeats, listenToKeys, tameMouse } from "./input.js";
import { capital, coordinates, parse } from "./moves.js";
import { legend } from "./panels.js";
import { offer } from "./phases.js";
import { howToPlay } from "./rules.js";
import * as screen from "./screen.js";
import { Refusal, request, Silence } from "./server.js";

// Milliseconds before each of an agent's moves, so that the eye can follow. /?pace=0 has no pause.
const PACE = Number(new URLSearchParams(location.search).get("pace") ?? 250);
const RECONNECT = 2000;
const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, 1], arrowdown: [0, -1] };
const BUSY = { start: "Waking the agents", resume: "Waking the agents", undo: "Taking it back" };

const board = new Board();
const queue = []; // the commands that are not yet answered; the first is under way
let state; // from the server
let draft = {};
let hint = null;
let step = {}; // what is on offer now
let trouble = null; // "silence" from the server, or an agent that is "stuck"
let timer;

/** Commands go out one at a time, and none is dropped. "state" only asks for the game. */
async function send(name, body = {}) {
  clearTimeout(timer);
  queue.push({ name, body });
  if (name !== "state") draw();
  if (queue.length > 1) return;
  let last;
  while (queue.length) {
    await deliver(queue[0]);
    last = queue.shift().name;
  }
  if (last === "state" && trouble) return reconnectSoon(); // undrawn, its command can be copied
  goOn();
  if (last === "hint") byId("hints")?.scrollIntoView({ block: "nearest" });
  else if (!agentsTurn()) byId("side").scrollTo({ top: 0 });
}

async function deliver({ name, body }) {
  try {
    const refusal = await exchange(name, body);
    trouble = refusal && name === "advance" && !refusal.movedOn ? "stuck" : null;
    fill(byId("problem"), refusal && capital(refusal.message));
  } catch (error) {
    if (!(error instanceof Silence)) throw error;
    trouble = "silence";
    queue.length = 1;
  }
}

/** Adopt the server's answer. After a refusal, adopt the game as it is, and return the refusal. */
async function exchange(name, body) {
  const { version } = state;
  try {
    const answer = await request(name, name !== "state" && { version, ...body });
    if (name !== "hint") return await adopt(answer);
    [hint, draft] = [answer, parse(answer.choices[0].move)];
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    await adopt(await request("state"));
    return { message: error.message, movedOn: state.version !== version };
  }
}

async function adopt(next) {
  if (next.game !== state?.game) {
    adoptArt(await request("art"));
    await followReviews();
    board.clear();
    for (const place of document.querySelectorAll(".legend")) fill(place, legend());
    fill(byId("how"), howToPlay(next.frame));
  }
  const forced = next.legal.length === 1 && parse(next.legal[0]);
  [state, draft, hint] = [next, { ...forced, move: null }, null];
}

/** Draw everything, and let an agent move if nothing holds it back. */
function goOn() {
  if (queue.length) return; // its answer goes on
  clearTimeout(timer);
  const choosing = byId("setup").open || byId("games").open;
  if (trouble === "silence") reconnectSoon();
  else if (agentsTurn() && !choosing) timer = setTimeout(() => send("advance"), PACE);
  screen.drawSeats(state, personsTurn() ? state.legal.map((move) => parse(move).play) : []);
  screen.drawLog(state);
  draw();
}

const reconnectSoon = () => (timer = setTimeout(() => send("state"), RECONNECT));
const awaits = (...names) => queue.some(({ name }) => names.includes(name));
const isOver = () => state.frame.phase === "over";
const isPaused = () => Boolean(trouble) || state.summaryIsDue;
const agentsTurn = () => !isOver() && !isPaused() && !state.legal.length;
const personsTurn = () => !isPaused() && state.legal.length > 0;
const mayPlay = () => personsTurn() && queue.every(({ name }) => name === "hint");
const mayHint = () => personsTurn() && !queue.length;
const play = (move) => move && mayPlay() && send("move", { move });
const once = (name) => () => awaits(name) || send(name);

/** Any change by hand leaves the hint that was shown. */
function amend(changes) {
  draft = { ...draft, ...changes, move: null };
  draw();
}

function showHint(move) {
  draft = parse(move);
  draw();
}

async function newGame() {
  clearTimeout(timer);
  const note = state.savedIn && `The present game stays saved in ${state.savedIn}.`;
  const setup = offerSetups(state.setups, note);
  const answer = await ask("setup");
  if (answer === "start") send("start", { setup });
  else if (answer === "games") myGames();
  else goOn();
}

async function myGames() {
  clearTimeout(timer);
  listGames();
  const key = await ask("games");
  if (key) send("resume", { key });
  else goOn();
}

function presentStep() {
  const { pauses } = screen;
  const awaited = queue.findLast(({ name }) => name in BUSY);
  if (trouble === "silence") return pauses.silence(state);
  if (awaited) return pauses.busy(BUSY[awaited.name]);
  if (trouble === "stuck" && !queue.length) return pauses.stuck(state, once("advance"));
  if (isOver()) return pauses.endOfGame(state, newGame);
  if (state.summaryIsDue) return pauses.endOfRound(state, once("continue"));
  return state.legal.length ? offer(state, draft, amend) : pauses.thinking(state);
}

function hints() {
  if (awaits("hint")) return html("progress", { "aria-label": "thinking" });
  return hint && step.verb && screen.hintList(state.frame, hint, draft.move, showHint);
}

/** All that can change between two answers of the server. */
function draw() {
  const focused = document.activeElement.dataset?.id;
  step = presentStep();
  screen.drawHeader(state, mayHint());
  screen.drawBar(step, mayPlay() ? play : null, draft.move);
  screen.drawStep(state, step, hints());
  screen.drawBoard(board, state.frame, step, draft.move);
  byId("step").ariaBusy = queue.length > 0 || agentsTurn();
  if (focused) document.querySelector(`[data-id="${CSS.escape(focused)}"]`)?.focus();
}

/** Pick the lit place that an arrow key leads to from the present one. */
function steer([east, north]) {
  const targets = step.targets ?? [];
  const present = targets.find(({ chosen }) => chosen);
  if (!present) return targets[0]?.pick();
  const [x, y] = coordinates(present.name);
  const cost = (other) => {
    const [dx, dy] = coordinates(other.name).map((value, axis) => value - [x, y][axis]);
    const [ahead, aside] = [dx * east + dy * north, Math.abs(dx * north + dy * east)];
    if (ahead > 0) return ahead + 2 * aside;
    const twin = !dx && !dy && other.name.localeCompare(present.name) === east + north;
    return twin ? 0 : Infinity; // the other region of the same tile comes first
  };
  const ahead = targets.filter((other) => cost(other) < Infinity);
  ahead.sort((a, b) => cost(a) - cost(b))[0]?.pick();
}

const buttons = {
  hint: () => mayHint() && send("hint"),
  undo: () => state.whyNoUndo || send("undo"),
  new: newGame,
  "my-games": myGames,
  help: () => ask("rules"),
};

function keys() {
  const arrows = Object.entries(ARROWS).map(([key, way]) => [key, () => steer(way)]);
  const picks = screen.options().map((option, n) => [screen.OPTION_KEYS[n], () => option.click()]);
  return {
    ...cameraKeys(board.camera),
    ...Object.fromEntries([...arrows, ...picks]),
    enter: () => play(step.move),
    p: () => step.mayPass && play("pass"),
    ...step.keys,
    escape: () => amend((draft = {})),
    h: buttons.hint,
    u: buttons.undo,
    n: buttons.new,
    m: myGames,
    "?": buttons.help,
  };
}

await adopt(await request("state"));
for (const [id, act] of Object.entries(buttons)) byId(id).addEventListener("click", act);
dropRepeats();
tameMouse();
listenToKeys(keys);
if (state.undecided) newGame();
goOn();
