// What the person can do in each phase. All that is offered, and said of it, follows from the legal
// moves.
//
// A phase gets the frame, the person's own seat (`me`), the legal moves, and a `draft`: those parts
// of a parsed move that have been picked so far, which `amend` changes. Its controls only pick: the
// move is made by the buttons of the bar, which never moves and holds nothing else.
//
// It returns { title, verb, move, controls, more, help, targets, keys }. `move` is there once the
// draft is whole. `controls` keep their size whatever is picked; `more` may not, so it comes last.

import { islandStory } from "./board.js";
import { art, html, icon, row, shipOnCell, tilePicture } from "./dom.js";
import { counted, distinct, parse, places, tokenName } from "./moves.js";
import { cardFace } from "./panels.js";
import { discoveryNote, hasPorts, RESOURCES, sentences, SHIP_PORTS } from "./rules.js";

export function offer({ frame, legal }, draft, amend) {
  const phase = { setup: place, choose, turn, place, bonus, house }[frame.phase];
  const me = frame.players[frame.observer];
  const step = phase({ frame, me, legal: legal.map(parse), draft, amend });
  return { ...step, mayPass: legal.includes("pass") };
}

/** One of the things to pick from. */
function option(id, onclick, { chosen, disabled = false, kind = "", repeats }, ...content) {
  const data = { "data-id": id, "data-repeats": repeats, "aria-pressed": String(Boolean(chosen)) };
  return html("button", { class: `option ${kind}`, onclick, disabled, ...data }, content);
}

export const command = (name, key, onclick, attributes = {}) =>
  html("button", { onclick, "data-id": name, ...attributes }, name, html("kbd", {}, key));

function tileOptions(tiles, { draft, amend }, kind) {
  const pick = ({ name }) => amend({ kind, tile: name, cell: null });
  const one = (tile) => {
    const chosen = draft.kind === kind && draft.tile === tile.name;
    return option(tile.name, () => pick(tile), { chosen }, tilePicture(tile), tile.name);
  };
  return row(tiles.map(one));
}

function choose({ frame, me, legal, draft, amend }) {
  const offered = me.cards.filter(({ name }) => legal.some((move) => move.play === name));
  // The rules have a card kept in the last round too. Which one makes no difference.
  const picksKept = !frame.lastRound && offered.length > 2;
  const fitting = legal.filter(({ play }) => play === draft.play);
  const whole = fitting.find(({ keep }) => keep === draft.keep) ?? (!picksKept && fitting[0]);
  const cards = offered.map((card) => {
    const [plays, keeps] = [
      card.name === draft.play,
      !frame.lastRound && card.name === whole?.keep,
    ];
    const changes =
      draft.play && picksKept && !plays
        ? { keep: card.name }
        : { play: plays ? null : card.name, keep: null };
    const face = cardFace(card, (plays && "play") || (keeps && "keep"));
    return option(card.name, () => amend(changes), { chosen: plays || keeps, kind: "card" }, face);
  });
  const noun = { objectives: "card", missions: "mission", rewards: "reward" }[frame.deck];
  const keeping = picksKept && draft.play;
  const houses = me.housesAllowed === 1 ? "a house" : `up to ${me.housesAllowed} houses`;
  return {
    title: keeping && !whole ? `Now choose a ${noun} to keep` : `Choose a ${noun} to play`,
    verb: "Choose",
    move: whole?.move,
    controls: cards,
    help: [
      me.housesAllowed
        ? `When this round ends, you may build ${houses}, each on an island that has what you ` +
          `need. ${RESOURCES}`
        : "You have no house left, so no card can score for you.",
      !frame.lastRound &&
        sentences(
          `The ${noun} that you keep is among your ${art.rules.cards} next round.`,
          picksKept && "The third is discarded.",
        ),
      offered.some(({ discovers }) => discovers) && me.housesAllowed > 0 && discoveryNote(),
      !art.rules.solo &&
        (frame.watched
          ? "In this game, your choice is seen early: from the round's first turn."
          : "Nobody sees your choice until the round ends."),
    ],
  };
}

function turn(context) {
  const { frame, me, legal, draft, amend } = context;
  const ships = distinct(legal.filter((move) => move.cell).map((move) => move.kind)).reverse();
  const takes = legal.some(({ kind }) => kind === "take");
  const land = (kind) => {
    const name = kind === "ship" ? "Land your ship" : "Land a grey ship";
    const sail = icon(art.ships.at(kind === "ship" ? me.seat : -1));
    const pick = () => amend({ kind, tile: null, cell: null });
    return option(kind, pick, { chosen: kind === draft.kind, kind: "wide" }, sail, name);
  };
  const picked = legal.filter(({ kind }) => kind === draft.kind);
  const landings = picked.filter((move) => move.cell);
  const targets = landings.map(({ cell }) => ({
    name: cell,
    chosen: cell === draft.cell,
    preview: shipOnCell(draft.kind, me.seat),
    pick: () => amend({ cell }),
  }));
  const held = me.hand.length;
  const last = frame.lastRound ? "game" : "round";
  return {
    title: takes ? `Take a tile${ships.length ? ", or land a ship" : ""}` : "Land a ship",
    verb: landings.length || !takes ? "Land" : "Take",
    move: picked.find(({ cell, tile }) => (cell ? cell === draft.cell : tile === draft.tile))?.move,
    controls: [tileOptions(frame.market, context, "take"), row(ships.map(land))],
    help: [
      landings.length > 0 && "Pick a lit cell for the ship.",
      takes &&
        !landings.length &&
        (held
          ? `Pick one and press Take. It joins the ${held} in your hand, and you place one of them.`
          : "Pick one and press Take. Then you place it."),
      ships.length > 0 &&
        sentences(
          `Landing ends the ${last}${me.housesAllowed ? ", and you are the first to build" : ""}.`,
          ships.includes("ship") && hasPorts() && SHIP_PORTS,
          ships.includes("grey") && "A grey ship scores nothing.",
        ),
      !me.canLand && "No ship is left for you, so you cannot end the round.",
    ],
    targets,
  };
}

function place(context) {
  const { frame, me, legal, draft, amend } = context;
  if (legal[0].kind === "discard") {
    return {
      title: "Discard a tile",
      verb: "Discard",
      move: legal.find(({ tile }) => tile === draft.tile)?.move,
      controls: tileOptions(me.hand, context, "discard"),
      help: "No tile in your hand fits anywhere, so one leaves the game.",
    };
  }
  const fits = (name) => legal.some((move) => move.tile === name);
  const tile = me.hand.find(({ name }) => (draft.tile ? name === draft.tile : fits(name)));
  const moves = legal.filter((move) => move.tile === tile.name);
  const onCell = moves.filter((move) => move.cell === draft.cell);
  const turns = (some) => distinct(some.map((move) => move.rotation)).sort();
  const rotations = turns(onCell.length ? onCell : moves);
  const rotation = rotations.includes(draft.rotation) ? draft.rotation : rotations[0];
  const chosen = onCell.find((move) => move.rotation === rotation);
  // With a cell chosen, turning stays there if the tile fits it in another way.
  const rotate = () => {
    const cycle = rotations.length > 1 ? rotations : turns(moves);
    const next = cycle.find((other) => other > rotation) ?? cycle[0];
    amend({ rotation: next, cell: rotations.includes(next) ? draft.cell : null });
  };
  const targets = distinct(moves.map((move) => move.cell)).map((cell) => {
    const here = moves.filter((move) => move.cell === cell);
    const move = here.find((other) => other.rotation === rotation) ?? here[0];
    return {
      name: cell,
      kind: move.rotation === rotation ? "" : "faint",
      chosen: move === chosen,
      preview: tile.art[move.rotation],
      pick: () => amend({ cell, rotation: move.rotation }),
    };
  });
  const hand = me.hand.map((held) => {
    const own = held === tile;
    const pick = own ? rotate : () => amend({ tile: held.name, rotation: null, cell: null });
    const looks = { chosen: own, disabled: !fits(held.name), repeats: held.name };
    return option(held.name, pick, looks, tilePicture(held, own ? rotation : 0), held.name);
  });
  const turning = { "data-repeats": "rotate", disabled: turns(moves).length < 2 };
  return {
    title: frame.phase === "setup" ? "Place the starting tiles" : "Place a tile",
    verb: "Place",
    move: chosen?.move,
    controls: row(hand, command("Rotate", "R", rotate, turning)),
    help: sentences(
      `Pick ${hand.length > 1 ? "a tile, then " : ""}a lit cell, and press Place.`,
      "Land must meet land, and sea must meet sea.",
      targets.some(({ kind }) => kind) && "Dim cells fit it when turned.",
    ),
    targets,
    keys: { r: rotate },
  };
}

function bonus({ frame, me, legal, draft, amend }) {
  const region = draft.region ?? draft.island;
  const uses = legal.map((move) => ({ ...move, regions: places(move, frame) }));
  const here = uses.filter(({ regions }) => regions.includes(region));
  const chosen = here.find(({ move }) => move === (draft.move ?? draft.use));
  const targets = distinct(uses.flatMap((use) => use.regions)).map((name) => ({
    name,
    kind: "quiet",
    chosen: name === region || chosen?.regions.includes(name),
    pick: () => amend({ region: name, use: null }),
  }));
  const use = ({ move, kind, old, shown, token }) => {
    const [from, to, text] =
      kind === "cover"
        ? [art.icons[old], art.icons[shown], `${old} to ${shown}`]
        : [art.tokens[me.seat][token], art.icons.port, `${tokenName(token)} as port`];
    const looks = { chosen: move === chosen?.move, kind: "wide" };
    return option(move, () => amend({ use: move }), looks, icon(from), "→", icon(to), text);
  };
  const island = frame.islands.find(({ regions }) => regions.some(({ name }) => name === region));
  const into = distinct(legal.flatMap(({ shown }) => (shown ? `a ${shown}` : []))).sort();
  const powers = [
    into.length > 0 &&
      `turn a resource into ${new Intl.ListFormat("en", { type: "disjunction" }).format(into)}`,
    legal.some(({ kind }) => kind === "port") && "add a port",
  ];
  return {
    title: "Use a token, or pass",
    verb: "Use",
    move: chosen?.move,
    more: row(here.map(use)),
    help: island
      ? islandStory(island)
      : `You may ${powers.filter(Boolean).join(", or ")}. Each token works once a game. ` +
        "Pick a piece of land to see what you can do there.",
    targets,
  };
}

function house({ frame, me, legal, draft, amend }) {
  const islands = frame.islands.filter(({ name }) => legal.some((move) => move.island === name));
  const site = ({ name, offer: pay, words }) => {
    const text = html("span", {}, html("b", {}, `${pay} on ${name}`), ` (${words})`);
    const looks = { chosen: name === draft.island, kind: "wide whole" };
    return option(name, () => amend({ island: name }), looks, icon(art.houses[me.seat]), text);
  };
  const targets = islands.map(({ name, pays, discovers, regions }) => ({
    name,
    shapes: regions.map((region) => region.name),
    kind: "land",
    chosen: name === draft.island,
    caption: discovers ? `${pays ? `+${pays}` : ""}+?` : `+${pays}`,
    pick: () => amend({ island: name }),
  }));
  const most = Math.min(me.housesAllowed, islands.length);
  return {
    title: "Build a house, or pass",
    verb: "Build",
    move: draft.island && `house ${draft.island}`,
    controls: row(islands.map(site)),
    help: [
      sentences(
        `You may build ${counted(most, "more house")} now. Pick a lit island.`,
        !frame.lastRound && `You have ${me.housesLeft} left for the whole game.`,
      ),
      islands.some(({ discovers }) => discovers) && discoveryNote(),
    ],
    targets,
  };
}
