// What lies beside the board: cards, the market, the seats, past rounds, an agent's choices.

import { art, fold, formula, html, icon, row, tilePicture } from "./dom.js";
import { counted, describe, percent, tokenName } from "./moves.js";
import { AUTOMATON, discoveryNote, symbolsInPlay } from "./rules.js";

const ROLES = { plays: "in play", played: "played", keeps: "kept", offered: "dealt" };

export function cardFace({ name, lines }, role) {
  const parts = lines.map((line) => [formula(line), html("span", {}, line.words)]);
  return [
    html("span", { class: "tag" }, role && html("b", {}, ROLES[role] ?? role), name),
    html("span", { class: "lines" }, parts),
  ];
}

export const card = (held) =>
  html("div", { class: `card ${held.role ?? ""}` }, cardFace(held, held.role));

const figure = (tile) => html("figure", {}, tilePicture(tile), html("figcaption", {}, tile?.name));

const tileRow = (tiles) => html("div", { class: "tiles" }, tiles.map(figure));

/** Every card that a seat may hold. A deck that is small enough to keep in mind starts open. */
export function decks() {
  const names = Object.values(art.rules.decks).flat();
  const cards = names.map((name) => card(art.cards[name]));
  const summary = `All ${names.length} cards of this game`;
  return html("section", { id: "decks" }, fold(summary, summary, names.length <= 4, cards));
}

export function supply({ market, upcoming, supply: facts }) {
  return html(
    "section",
    { class: "supply" },
    html("div", {}, html("h2", {}, "Market"), tileRow(market)),
    html(
      "ul",
      {},
      facts.map((fact) => html("li", {}, fact)),
    ),
    upcoming.length > 0 && html("div", {}, html("h2", {}, "Next in the pile"), tileRow(upcoming)),
  );
}

/** A seat's box. `note` says who plays it. */
export function seat(frame, player, note) {
  const { seat: number, name, score, housesLeft, hasShip, tokens, hand, cards } = player;
  const holdings = html(
    "div",
    { class: "holdings" },
    hasShip && icon(art.ships[number], "its own ship"),
    tokens.map((token) => icon(art.tokens[number][token], `${tokenName(token)} token`)),
    html("p", {}, `${counted(housesLeft, "house")} left`),
  );
  return html(
    "section",
    { class: `seat ${isMoving(frame, player) ? "moving" : ""}` },
    html(
      "h2",
      {},
      icon(art.houses[number]),
      name,
      html("small", { title: note }, note),
      html("output", { "aria-label": "points" }, score),
    ),
    row(holdings, tileRow(hand)),
    cards.map(card),
    player.secretTokens > 0 && html("p", {}, secretNote(player)),
    cards.some(({ discovers }) => discovers) && html("p", {}, discoveryNote()),
    player.automaton && fold("automaton", "How it plays", true, html("p", {}, AUTOMATON)),
    scoring(player, frame.phase === "over"),
  );
}

/** What a score such as "15+?" means. */
const secretNote = ({ score, secretTokens }) =>
  `${score} means ${counted(parseInt(score, 10), "point")}, plus ` +
  `${counted(secretTokens, "discovery token")} of a value that is secret until the end.`;

const isMoving = (frame, player) => frame.phase !== "over" && frame.seat === player.seat;

function scoring({ seat: number, scoring: parts }, atEnd) {
  if (!parts.length) return null;
  const rows = parts.map(({ points, words }) =>
    html("tr", {}, html("th", {}, `+${points ?? "?"}`), html("td", {}, words)),
  );
  const table = html("table", {}, rows);
  return fold(`score ${number} ${atEnd}`, "How the score came about", atEnd, table);
}

export function legend() {
  const entries = [
    ...symbolsInPlay().map((name) => [art.icons[name], name]),
    [art.icons.spot, "free spot"],
    [art.houses[0], "house"],
    ...art.rules.tokens.slice(0, 1).map((name) => [art.tokens[0][name], "token"]),
  ];
  return entries.map(([markup, name]) => html("span", {}, icon(markup), name));
}

/** Every seat's points, under its colour unless `names` has another name for it. */
export function scoreboard(frame, names) {
  return frame.players.map((player) =>
    html(
      "li",
      {
        class: isMoving(frame, player) && "moving",
        title: player.secretTokens > 0 && secretNote(player),
      },
      icon(art.houses[player.seat]),
      html("span", {}, names[player.seat] ?? player.name),
      html("b", {}, player.score),
    ),
  );
}

export const seatIcon = ({ seat: number, name }) => icon(art.houses[number], name);

/** The cards that were shown, the houses and the points. `index` counts from 0. */
export function roundSummary(frame, index) {
  const entry = ({ landed, cards, houses, points }, number) => {
    const player = frame.players[number];
    return html(
      "li",
      {},
      html(
        "h3",
        {},
        seatIcon(player),
        player.name,
        html("small", {}, landed && "landed the ship"),
        html("b", {}, `+${points}`),
      ),
      cards.map((name) => card(art.cards[name])),
      html("p", {}, houses.length ? `Houses: ${houses.join("; ")}.` : "No house."),
    );
  };
  return html("ul", { class: "summary" }, frame.rounds[index].map(entry));
}

/** All rounds that are over. The one with the index `shown` starts open. */
export function pastRounds(frame, shown) {
  const round = (_, n) =>
    fold(`round ${n} ${n === shown}`, `Round ${n + 1}`, n === shown, roundSummary(frame, n));
  if (!frame.rounds.length) return null;
  return html("section", { id: "rounds" }, html("h2", {}, "Rounds"), frame.rounds.map(round));
}

/** An agent's choices, best first. Picking one shows it, and never plays it. */
export function choiceList(frame, choices, shown, show, played) {
  const isTied = (rank) => choices.filter((other) => other.rank === rank).length > 1;
  const entry = ({ move, probability, rank }) => {
    const looks = { "aria-pressed": String(move === shown), "data-id": move, title: move };
    const button = html(
      "button",
      { onclick: () => show(move), ...looks },
      html("b", {}, rank ? `${rank}${isTied(rank) ? "=" : "."}` : "…"),
      html("span", {}, describe(move, frame.lastRound)),
      move === played && html("mark", {}, "played"),
      probability !== null && html("small", {}, `preference ${percent(probability)}`),
    );
    return html("li", {}, button);
  };
  return [
    html("ol", { class: "choices" }, choices.map(entry)),
    choices.some(({ rank }) => isTied(rank)) && html("p", {}, "= marks moves that it holds equal."),
    html("p", { class: "effect" }, choices.find(({ move }) => move === shown)?.effect),
  ];
}
