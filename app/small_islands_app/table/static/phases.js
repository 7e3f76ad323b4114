// What the person can do in each phase.
//
// A phase gets the frame, the person's own seat (`me`), the legal moves, and a `draft` of what has
// been picked so far, which `amend` changes. It returns { title, help, controls, targets, keys }.

import { art, icon, tilePicture } from "./art.js";
import { command, option, row } from "./controls.js";
import { html } from "./dom.js";
import { distinct, places } from "./moves.js";
import { cardFace } from "./panels.js";
import { place } from "./placing.js";

function choose({ frame, me, legal, draft, amend, play }) {
  const offered = me.cards.filter(({ name }) => legal.some((move) => move.play === name));
  const pick = (name) => () => {
    if (!draft.play || draft.play === name) amend({ play: draft.play ? null : name });
    else play(`choose ${draft.play} ${name}`);
  };
  const controls = offered.map((card) => {
    const chosen = card.name === draft.play;
    const face = cardFace(card, chosen ? "plays" : "");
    return option(card.name, pick(card.name), { chosen, kind: "card" }, face);
  });
  const noun = { objectives: "card", missions: "mission", rewards: "reward" }[frame.deck];
  if (draft.play) {
    const help = "It will be among your three next round. The third is discarded.";
    return { title: `Now choose a ${noun} to keep`, help, controls };
  }
  const help =
    "When this round ends, you build houses on islands that have what you need, " +
    "and each house pays you. " +
    (frame.watched
      ? "In this game, your choice is seen early: from the round's first turn."
      : "Nobody sees your choice until then.");
  return { title: `Choose a ${noun} to play`, help, controls };
}

function turn({ frame, me, legal, draft, amend, play }) {
  const ships = distinct(legal.filter((move) => move.cell).map((move) => move.kind)).reverse();
  const sail = (kind) => (kind === "ship" ? art.ships[me.seat] : art.ships.at(-1));
  const take = (tile) =>
    option(tile.name, () => play(`take ${tile.name}`), {}, tilePicture(tile), tile.name);
  const land = (kind) => {
    const chosen = kind === draft.ship;
    const name = kind === "ship" ? "Land your ship" : "Land a grey ship";
    const toggle = () => amend({ ship: chosen ? null : kind, cell: null });
    return option(kind, toggle, { chosen, kind: "wide" }, icon(sail(kind)), name);
  };
  const confirm = draft.cell && (() => play(`${draft.ship} ${draft.cell}`));
  const targets = legal
    .filter((move) => move.kind === draft.ship)
    .map(({ cell }) => ({
      name: cell,
      chosen: cell === draft.cell,
      preview: `<g transform="translate(50 50) scale(3)">${sail(draft.ship)}</g>`,
      pick: cell === draft.cell ? confirm : () => amend({ cell }),
    }));
  const taking = frame.market.length ? "Take a tile" : "";
  return {
    title: ships.length ? (taking ? `${taking}, or land a ship` : "Land a ship") : taking,
    help: ships.length
      ? "Landing ends the round, and you build first. At the end of the game, your own ship " +
        "scores 1 for each port on the eight cells around it; a grey one scores nothing."
      : "It joins your two, and then you place one of the three.",
    controls: [
      row(frame.market.map(take)),
      row(ships.map(land)),
      draft.ship && row(command("Land", "Enter", confirm, { primary: true, disabled: !confirm })),
    ],
    targets,
    keys: { enter: confirm },
  };
}

function bonus({ frame, me, legal, draft, amend, play }) {
  const uses = legal.map((move) => ({ ...move, regions: places(move, frame) }));
  const targets = distinct(uses.flatMap((use) => use.regions)).map((name) => ({
    name,
    kind: "quiet",
    chosen: name === draft.region,
    pick: () => amend({ region: name }),
  }));
  const offer = ({ move, kind, old, shown, token }) => {
    const content =
      kind === "cover"
        ? [icon(art.icons[old]), "→", icon(art.icons[shown]), `${old} to ${shown}`]
        : [icon(art.tokens[me.seat][token]), "→", icon(art.icons.port), `${token} as port`];
    return option(move, () => play(move), { kind: "wide" }, content);
  };
  const island = frame.islands.find(({ regions }) => regions.some((r) => r.name === draft.region));
  const pass = () => play("pass");
  return {
    title: "Use a token, or pass",
    help: island
      ? `Island ${island.name}: ${island.words}.`
      : "Each token works once a game: it turns a resource into its own kind (the star, into " +
        "any), or adds a port. Pick a piece of land to see what you can do there.",
    controls: [
      row(command("Pass", "P", pass, { primary: true })),
      row(uses.filter((use) => use.regions.includes(draft.region)).map(offer)),
    ],
    targets,
    keys: { p: pass },
  };
}

function house({ frame, me, legal, draft, amend, play }) {
  const islands = frame.islands.filter(({ name }) => legal.some((move) => move.island === name));
  const build = (name) => () => play(`house ${name}`);
  const offer = ({ name, pays, words }) => {
    const text = html("span", {}, html("b", {}, `+${pays} on ${name}`), ` ${words}`);
    const looks = { chosen: name === draft.island, kind: "wide whole" };
    return option(name, build(name), looks, icon(art.houses[me.seat]), text);
  };
  const targets = islands.map(({ name, pays, regions }) => ({
    name,
    shapes: regions.map((region) => region.name),
    kind: "land",
    chosen: name === draft.island,
    caption: `+${pays}`,
    pick: name === draft.island ? build(name) : () => amend({ island: name }),
  }));
  const pass = () => play("pass");
  return {
    title: "Build a house, or pass",
    help:
      `The lit islands meet your mission. You may build up to 4 houses a round, and have ` +
      `${me.housesLeft} left for the whole game.`,
    controls: [row(islands.map(offer)), row(command("Pass", "P", pass))],
    targets,
    keys: { p: pass, enter: draft.island && build(draft.island) },
  };
}

export const PHASES = { setup: place, choose, turn, place, bonus, house };
