// The rules in words. Every number comes from `art.rules`, so they are those of the present game.

import { art, html, paragraphs } from "./dom.js";
import { counted, tokenName } from "./moves.js";

export const AUTOMATON =
  "The automaton starts with points in hand, and has no cards. It takes the oldest tile of the " +
  "market, and places it as near as it can to the newest piece. Once ships may land, it waits " +
  "0 to 3 turns (a secret) and lands a grey one. Then, as after any landing, it builds up to 2 " +
  "houses on the largest islands with room, for 1 point each.";

export const RESOURCES =
  "Resources are flowers, fruit and leaves; a card counts those on one island.";

/** Sentences that are false are left out. */
export const sentences = (...texts) => texts.filter(Boolean).join(" ");

const hasPortTokens = () => art.rules.port_tokens && art.rules.tokens.length > 0;
export const hasPorts = () => symbolsInPlay().includes("port");

/** Those that are printed on the tiles, and those that tokens can add. */
export function symbolsInPlay() {
  const { symbols, tokens } = art.rules;
  const isAdded = (name) =>
    name === "port"
      ? hasPortTokens()
      : name !== "temple" && (tokens.includes(name) || tokens.includes("any"));
  const all = ["flower", "fruit", "leaf", "temple", "port"];
  return all.filter((name) => symbols.includes(name) || isAdded(name));
}

export function discoveryNote() {
  const [least, most] = [Math.min(...art.discoveryValues), Math.max(...art.discoveryValues)];
  if (!art.discoveryValues.length) return "This game has no discovery tokens.";
  return (
    `A discovery token is worth ${least} to ${most} points, and only its owner knows how many ` +
    "until the end. One is drawn for each temple on the island, and the best is kept."
  );
}

export const SHIP_PORTS =
  "At the end, your own ship scores 1 for each port on the cells around it.";

/** The first part of the Rules dialog. */
export function howToPlay({ watched }) {
  const { rounds, navigation, hand, cards, houses, houses_per_round: most, ...rules } = art.rules;
  const twoDecks = Object.keys(rules.decks).length > 1;
  const step = (name, ...texts) => html("li", {}, html("b", {}, name), " ", sentences(...texts));
  const tokens = rules.tokens.map(tokenName).join(", ");
  const steps = [
    step(
      cards > 1 ? "Choose" : "Look at",
      twoDecks ? "a mission and a reward" : cards > 1 ? "a card" : "the card",
      cards > 1 ? `to play${rounds > 1 ? ", and one to keep" : ""}.` : "that you are dealt.",
      twoDecks ? "They say" : "It says",
      "what an island needs, and what a house there pays.",
      !rules.solo && (watched ? "In this game a rival sees it." : "No rival sees it."),
    ),
    step(
      "Take turns.",
      `Take a tile from the market, then place ${hand ? `one of your ${hand + 1}` : "it"},`,
      `land to land and sea to sea${rules.cells ? ", on one of the marked cells" : ""}.`,
      tokens && `You may then spend a token (${tokens}), each once a game.`,
      tokens && "It turns a resource into its own kind",
      tokens &&
        `${rules.tokens.includes("any") ? "(the star, into any) " : ""}on one island` +
          (hasPortTokens() ? ", or adds a port." : "."),
    ),
    step(
      "Land a ship",
      navigation ? `instead, once the round has had ${counted(navigation, "turn")}.` : "instead.",
      "That ends the round. Ships run out: you have one of your own for the whole game, and",
      rules.grey_ships
        ? `all seats share ${counted(rules.grey_ships, "grey ship")}.`
        : "there is no other.",
    ),
    step(
      "Build.",
      `A house needs an island of at least ${rules.least_size} tiles that meets your card`,
      rules.house_spots ? "and has a free spot, but" : "and has",
      `none of your houses. You have ${counted(houses, "house")}`,
      rounds > 1 && most < houses ? `in all, and may build ${most} in a round.` : "",
      rounds > 1 && most >= houses ? "in all." : "",
      rounds === 1 ? `and may build ${Math.min(most, houses)}.` : "",
    ),
  ];
  return [
    paragraphs(
      "Everyone grows the same islands, each towards a card of their own. The most points after " +
        `${counted(rounds, "round")} win.`,
    ),
    html("ol", {}, steps),
    paragraphs(
      sentences(
        hasPorts() && SHIP_PORTS,
        "The game ends early, with one more scoring, if a seat can neither take a tile nor land.",
        rounds > 1 && navigation > 0 && "It also ends after a round that leaves fewer than",
        rounds > 1 && navigation > 0 && `${counted(navigation, "tile")} in the pile.`,
      ),
      `${RESOURCES} An island's rarest resource is the one that it has least of, among those ` +
        "that it has at all. Point at an island, or tap it, to count what is on it.",
      rules.discoveries && `${discoveryNote()} A score such as 15+? is 15 points, plus tokens.`,
      rules.solo && AUTOMATON,
    ),
  ];
}
