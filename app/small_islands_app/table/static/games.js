// Games as wholes: the choice of a new one, the list of saved ones, and their reviews.

import { byId, fill, html, paragraphs, row } from "./dom.js";
import { capital } from "./moves.js";
import { request } from "./server.js";

const SEATS = ["Red, who starts", "White", "Yellow", "Purple"];
const MODES = { normal: "Normal: one card", advanced: "Advanced: two cards" };
const POLL = 500; // milliseconds between two looks at a review's progress

/** Open a dialog. Resolves to the value with which it was closed. */
export function ask(id) {
  const dialog = byId(id);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue)));
}

/** Fill the dialog of a new game from the server's `offer`. The result follows what is chosen. */
export function offerSetups(offer, note) {
  const setup = structuredClone(offer.present);

  function field(name, values, label, chosen, change) {
    const entry = (value) => html("option", { selected: value === chosen }, label(value));
    const onchange = ({ target }) => {
      change(values[target.selectedIndex]);
      draw();
      byId("choices").querySelector(`[name="${name}"]`).focus();
    };
    const select = html("select", { name, "aria-label": name, onchange }, values.map(entry));
    return values.length > 1 && [html("span", {}, name), select];
  }

  const oneOf = (name, key, values, label) =>
    field(name, values, label, setup[key], (value) => (setup[key] = value));

  function seatPlayers(players) {
    const like = setup.opponents.at(-1) ?? offer.usual;
    setup.opponents = Array.from({ length: players - 1 }, (_, n) => setup.opponents[n] ?? like);
    setup.seat = Math.min(setup.seat, players - 1);
    if (!offer.modes[players].includes(setup.mode)) [setup.mode] = offer.modes[players];
  }

  function opponent(chosen, n) {
    const [colour] = SEATS[n + (n >= setup.seat)].split(",");
    const labels = new Map(
      offer.opponents.map(([spec, name, level]) => [spec, `${name} (${level})`]),
    );
    const pick = (spec) => (setup.opponents[n] = spec);
    return field(colour, [...labels.keys()], (spec) => labels.get(spec), chosen, pick);
  }

  function draw() {
    const players = setup.opponents.length + 1;
    const count = (n) => (n === 1 ? "1: solo, against the automaton" : String(n));
    fill(
      byId("choices"),
      field("Players", Object.keys(offer.modes).map(Number), count, players, seatPlayers),
      oneOf("Mode", "mode", offer.modes[players], (mode) => MODES[mode]),
      oneOf("You", "seat", [...SEATS.keys()].slice(0, players), (seat) => SEATS[seat]),
      players === 1 && oneOf("Difficulty", "difficulty", offer.difficulties, capital),
      setup.opponents.map(opponent),
    );
  }

  const strength = ([, name, level, story]) =>
    html("li", {}, html("b", {}, name), ` (${level}) ${story}.`);
  fill(byId("strengths"), offer.opponents.map(strength));
  fill(byId("leaving"), note);
  draw();
  return setup;
}

/** Fill the dialog of saved games. Resume closes it, with that game's key as its value. */
export async function listGames() {
  fill(byId("shelf"), html("progress", { "aria-label": "reading the saved games" }));
  let answer;
  try {
    answer = await request("games");
  } catch (error) {
    return fill(byId("shelf"), paragraphs(error.message));
  }
  const line = (kind, ...cells) => html("tr", {}, ...cells.map((cell) => html(kind, {}, cell)));
  const counts = ({ name, won = 0, tied = 0, lost = 0 }) => line("td", name, won, tied, lost);
  const head = line("th", "Against", "Won", "Tied", "Lost");
  fill(
    byId("shelf"),
    answer.tally.length > 0 && html("table", { id: "tally" }, head, answer.tally.map(counts)),
    html("ul", {}, answer.games.map(savedGame)),
    paragraphs(!answer.games.length && "No game is saved yet. Each is saved from its first move."),
  );
}

function savedGame({ key, file, modified, against, since, rules, outcome, result, command }) {
  const when = new Date(1000 * modified).toLocaleString([], {
    dateStyle: "medium",
    timeStyle: "short",
  });
  const resume = command
    ? [paragraphs("Its agents are not built in. To resume it, run:"), html("code", {}, command)]
    : html("button", { onclick: () => byId("games").close(key) }, "Resume");
  return html(
    "li",
    {},
    html("b", {}, `${result} against ${against.map(([name]) => name).join(", ")}`),
    paragraphs(
      `${rules}. ${when}, ${file}.`,
      since > 0 && `These players sat down at move ${since + 1}, so the tally leaves it out.`,
    ),
    row(outcome ? afterGame(key) : resume),
  );
}

let reviews = {}; // by the game's key: { done, step }, { ready } or { error }
let timer;

const pageLink = (key, name, text, kind = "") =>
  html(
    "a",
    { class: `button ${kind}`, href: `/games/${key}/${name}.html`, target: "_blank" },
    text,
  );

/** The ways to look at a finished game. */
export const afterGame = (key) => [
  html("div", { class: "review", "data-review": key }, reviewControl(key)),
  pageLink(key, "replay", "Replay"),
];

function reviewControl(key) {
  const { done, step, ready, error } = reviews[key] ?? {};
  if (ready) return pageLink(key, "review", "Open the review", "primary");
  if (step) return [html("progress", { value: done, "aria-label": "reviewing" }), paragraphs(step)];
  const begin = html(
    "button",
    { class: "primary", onclick: () => followReviews({ key }) },
    "Review",
  );
  return [begin, paragraphs(error && capital(error))];
}

/** Keep the reviews' controls up to date while one is under way. A `body` asks for a new one. */
export async function followReviews(body) {
  const before = reviews;
  try {
    reviews = await request("reviews", body);
  } catch (error) {
    const failed = body ? [body.key] : Object.keys(reviews).filter((key) => reviews[key].step);
    reviews = { ...reviews };
    for (const key of failed) reviews[key] = { error: error.message };
  }
  for (const place of document.querySelectorAll("[data-review]")) {
    const key = place.dataset.review;
    const [was, is] = [before[key], reviews[key]].map((state) => JSON.stringify(state));
    if (was !== is) fill(place, reviewControl(key));
  }
  clearTimeout(timer);
  if (Object.values(reviews).some(({ step }) => step)) timer = setTimeout(followReviews, POLL);
}
