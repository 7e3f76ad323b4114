// What lies beside the board: cards, the market, the seats and the legend.

import { art, formula, icon, tilePicture } from "./art.js";
import { fold, html } from "./dom.js";
import { AUTOMATON, counted, discoveryNote, secretNote, tokenName } from "./words.js";

const ROLES = { plays: "in play", played: "played", keeps: "kept", offered: "dealt" };

export function cardFace({ name, lines }, role) {
  const parts = lines.map((line) => [formula(line), html("span", {}, line.words)]);
  return [
    html("span", { class: "tag" }, role && html("b", {}, ROLES[role]), name),
    html("span", { class: "lines" }, parts),
  ];
}

export const card = (held) =>
  html("div", { class: `card ${held.role ?? ""}` }, cardFace(held, held.role));

const figure = (tile) => html("figure", {}, tilePicture(tile), html("figcaption", {}, tile?.name));

const tileRow = (tiles) => html("div", { class: "tiles" }, tiles.map(figure));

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
      html("small", {}, note),
      html("output", { "aria-label": "points" }, score),
    ),
    html("div", { class: "row" }, holdings, tileRow(hand)),
    cards.map(card),
    player.secretTokens > 0 && html("p", {}, secretNote(player)),
    cards.some(({ discovers }) => discovers) && html("p", {}, discoveryNote()),
    player.automaton && fold("automaton", "How it plays", true, html("p", {}, AUTOMATON)),
    scoring(player, frame.phase === "over"),
  );
}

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
    ...["flower", "fruit", "leaf", "temple", "port"].map((name) => [art.icons[name], name]),
    [art.icons.spot, "free spot"],
    [art.houses[0], "house"],
    [art.tokens[0].fruit, "token"],
  ];
  return entries.map(([markup, name]) => html("span", {}, icon(markup), name));
}

/** Every seat's points. `you` is the person's seat, if there is one. */
export function scoreboard(frame, you) {
  return frame.players.map((player) =>
    html(
      "li",
      {
        class: isMoving(frame, player) && "moving",
        title: player.secretTokens > 0 && secretNote(player),
      },
      icon(art.houses[player.seat]),
      html("span", {}, player.seat === you ? "You" : player.name),
      html("b", {}, player.score),
    ),
  );
}

export const seatIcon = ({ seat: number, name }) => icon(art.houses[number], name);
