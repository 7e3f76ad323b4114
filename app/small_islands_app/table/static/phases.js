// What the person can do in each phase.
//
// A phase gets the frame, the person's own seat (`me`), the legal moves, and a `draft`: those parts
// of a parsed move that have been picked so far, which `amend` changes. It returns
// { title, controls, help, targets, keys }. The help comes last, so that no control ever jumps.

import { art, icon, shipOnCell, tilePicture } from "./art.js";
import { islandStory } from "./board.js";
import { command, confirmation, offer, option, row } from "./controls.js";
import { html } from "./dom.js";
import { distinct, places } from "./moves.js";
import { cardFace } from "./panels.js";
import { place } from "./placing.js";
import { counted, discoveryNote, tokenName } from "./words.js";

function choose({ frame, me, legal, draft, amend, play }) {
  const offered = me.cards.filter(({ name }) => legal.some((move) => move.play === name));
  const keeping = draft.play && !frame.lastRound;
  const cards = offered.map((card) => {
    const { name } = card;
    const chosen = name === draft.play;
    const face = cardFace(card, chosen && "plays");
    if (keeping && !chosen) return offer(name, `choose ${draft.play} ${name}`, play, "card", face);
    const toggle = () => amend({ play: chosen ? null : name });
    return option(name, toggle, { chosen, kind: "card" }, face);
  });
  const noun = { objectives: "card", missions: "mission", rewards: "reward" }[frame.deck];
  if (keeping) {
    const help = "It will be among your three next round. The third is discarded.";
    return { title: `Now choose a ${noun} to keep`, controls: cards, help };
  }
  const help = [
    "When this round ends, you may build a house on each island that has what you need. " +
      "Resources are flowers, fruit and leaves; only those on that one island count.",
    offered.some(({ discovers }) => discovers) && discoveryNote(),
    frame.watched
      ? "In this game, your choice is seen early: from the round's first turn."
      : "Nobody sees your choice until the round ends.",
  ];
  // The rules have a card kept in the last round too. Which one makes no difference.
  const move = frame.lastRound && legal.find((other) => other.play === draft.play)?.move;
  return {
    title: `Choose a ${noun} to play`,
    controls: [cards, frame.lastRound && row(confirmation("Play it", move, play))],
    help,
    keys: { enter: move && (() => play(move)) },
  };
}

function turn({ frame, me, legal, draft, amend, play }) {
  const ships = distinct(legal.filter((move) => move.cell).map((move) => move.kind)).reverse();
  const take = (tile) =>
    offer(tile.name, `take ${tile.name}`, play, "", tilePicture(tile), tile.name);
  const land = (kind) => {
    const chosen = kind === draft.kind;
    const name = kind === "ship" ? "Land your ship" : "Land a grey ship";
    const toggle = () => amend({ kind: chosen ? null : kind, cell: null });
    const sail = icon(art.ships.at(kind === "ship" ? me.seat : -1));
    return option(kind, toggle, { chosen, kind: "wide" }, sail, name);
  };
  const landings = legal.filter((move) => move.cell && move.kind === draft.kind);
  const move = landings.find(({ cell }) => cell === draft.cell)?.move;
  const confirm = move && (() => play(move));
  const targets = landings.map(({ cell }) => ({
    name: cell,
    chosen: cell === draft.cell,
    preview: shipOnCell(draft.kind, me.seat),
    pick: cell === draft.cell ? confirm : () => amend({ cell }),
  }));
  const taking = frame.market.length ? "Take a tile" : "";
  return {
    title: ships.length ? (taking ? `${taking}, or land a ship` : "Land a ship") : taking,
    controls: [
      row(frame.market.map(take)),
      row(ships.map(land)),
      landings.length > 0 && row(confirmation("Land", move, play)),
    ],
    help: ships.length
      ? `Landing ends the ${frame.lastRound ? "game" : "round"}, and you build first. At the ` +
        "end, your own ship scores 1 for each port on the eight cells around it. " +
        "A grey one scores nothing."
      : "It joins your two, and then you place one of the three.",
    targets,
    keys: { enter: confirm },
  };
}

function bonus({ frame, me, legal, draft, amend, play }) {
  const region = draft.region ?? draft.island;
  const uses = legal.map((move) => ({ ...move, regions: places(move, frame) }));
  const targets = distinct(uses.flatMap((use) => use.regions)).map((name) => ({
    name,
    kind: "quiet",
    chosen: name === region,
    pick: () => amend({ region: name }),
  }));
  const use = ({ move, kind, old, shown, token }) => {
    const [from, to, text] =
      kind === "cover"
        ? [art.icons[old], art.icons[shown], `${old} to ${shown}`]
        : [art.tokens[me.seat][token], art.icons.port, `${tokenName(token)} as port`];
    return offer(move, move, play, "wide", icon(from), "→", icon(to), text);
  };
  const island = frame.islands.find(({ regions }) => regions.some(({ name }) => name === region));
  return {
    title: "Use a token, or pass",
    controls: [
      row(pass(play, { primary: true })),
      row(uses.filter(({ regions }) => regions.includes(region)).map(use)),
    ],
    help: island
      ? islandStory(island)
      : "Each token works once a game: it turns a resource into its own kind (the star, into " +
        "any), or adds a port. Pick a piece of land to see what you can do there.",
    targets,
    keys: { p: () => play("pass") },
  };
}

function house({ frame, me, legal, draft, amend, play }) {
  const islands = frame.islands.filter(({ name }) => legal.some((move) => move.island === name));
  const build = (name) => () => play(`house ${name}`);
  const site = ({ name, offer: pay, words }) => {
    const text = html("span", {}, html("b", {}, `${pay} on ${name}`), ` (${words})`);
    const looks = { chosen: name === draft.island, kind: "wide whole", move: `house ${name}` };
    return option(name, build(name), looks, icon(art.houses[me.seat]), text);
  };
  const targets = islands.map(({ name, pays, discovers, regions }) => ({
    name,
    shapes: regions.map((region) => region.name),
    kind: "land",
    chosen: name === draft.island,
    caption: discovers ? `${pays ? `+${pays}` : ""}+?` : `+${pays}`,
    pick: name === draft.island ? build(name) : () => amend({ island: name }),
  }));
  const later = frame.lastRound ? "" : ` You have ${me.housesLeft} left for the whole game.`;
  return {
    title: "Build a house, or pass",
    controls: [row(islands.map(site)), row(pass(play))],
    help: [
      `You may build ${counted(me.housesAllowed, "more house")} now, on the lit islands.${later}`,
      islands.some(({ discovers }) => discovers) && discoveryNote(),
    ],
    targets,
    keys: { p: () => play("pass"), enter: draft.island && build(draft.island) },
  };
}

const pass = (play, looks) => command("Pass", "P", () => play("pass"), { ...looks, move: "pass" });

export const PHASES = { setup: place, choose, turn, place, bonus, house };
