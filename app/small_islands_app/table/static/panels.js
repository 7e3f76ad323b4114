// What lies beside the board: cards, the market, the seats and the legend.

import { art, formula, icon, tilePicture } from "./art.js";
import { html } from "./dom.js";

const opened = new Set(); // the seats whose score is unfolded; it outlives each drawing

export function cardFace({ name, lines }, role) {
  const parts = lines.map((line) => [formula(line), html("span", {}, line.words)]);
  return [
    html("span", { class: "tag" }, role ? html("b", {}, role) : null, name),
    html("span", { class: "lines" }, parts),
  ];
}

const card = (held) => html("div", { class: `card ${held.role}` }, cardFace(held, held.role));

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
  const moving = frame.phase !== "over" && frame.seat === number;
  const holdings = html(
    "div",
    { class: "holdings" },
    hasShip && icon(art.ships[number], "its own ship"),
    tokens.map((token) => icon(art.tokens[number][token], `${token} token`)),
    html("p", {}, `${housesLeft} ${housesLeft === 1 ? "house" : "houses"} left`),
  );
  return html(
    "section",
    { class: `seat ${moving ? "moving" : ""}` },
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
    scoring(player, frame.phase === "over"),
  );
}

function scoring({ seat: number, scoring: parts }, atEnd) {
  if (!parts.length) return null;
  const rows = parts.map(({ points, words }) =>
    html("tr", {}, html("th", {}, `+${points ?? "?"}`), html("td", {}, words)),
  );
  const onclick = () => opened.delete(number) || opened.add(number);
  const summary = html("summary", { onclick }, "How the score came about");
  return html("details", { open: opened.has(number) !== atEnd }, summary, html("table", {}, rows));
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

export const points = ({ seat: number, name, score }) =>
  html("span", {}, icon(art.houses[number], name), score);

export const logLine = ({ seat: number, move }, frame) => [
  icon(art.houses[number], frame.players[number].name),
  html("code", {}, move),
];
