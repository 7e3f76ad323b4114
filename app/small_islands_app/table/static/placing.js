// Placing a tile: pick one, turn it, and put it on a lit cell.

import { tilePicture } from "./art.js";
import { command, confirmation, offer, option, row } from "./controls.js";
import { distinct } from "./moves.js";

export function place({ me, legal, draft, amend, play, frame }) {
  if (legal[0].kind === "discard") return discard(me, play);
  const fits = (name) => legal.some((move) => move.tile === name);
  const tile = me.hand.find(({ name }) => (draft.tile ? name === draft.tile : fits(name)));
  const moves = legal.filter((move) => move.tile === tile.name);
  const onCell = moves.filter((move) => move.cell === draft.cell);
  const rotations = distinct((onCell.length ? onCell : moves).map((move) => move.rotation)).sort();
  const rotation = rotations.includes(draft.rotation) ? draft.rotation : rotations[0];
  const chosen = onCell.find((move) => move.rotation === rotation);
  const confirm = chosen && (() => play(chosen.move));
  // With a cell chosen, turning stays there if the tile fits it in another way.
  const rotate = () => {
    const cycle = rotations.length > 1 ? rotations : distinct(moves.map((m) => m.rotation)).sort();
    const next = cycle.find((other) => other > rotation) ?? cycle[0];
    amend({ rotation: next, cell: rotations.includes(next) ? draft.cell : null });
  };

  const targets = distinct(moves.map((move) => move.cell)).map((cell) => {
    const here = moves.filter((move) => move.cell === cell);
    const move = here.find((other) => other.rotation === rotation) ?? here[0];
    const select = () => amend({ cell, rotation: move.rotation });
    return {
      name: cell,
      kind: move.rotation === rotation ? "" : "faint",
      chosen: move === chosen,
      preview: tile.art[move.rotation],
      pick: move === chosen ? confirm : select,
    };
  });
  const hand = me.hand.map((held) => {
    const own = held === tile;
    const pick = own ? rotate : () => amend({ tile: held.name, rotation: null, cell: null });
    const looks = { chosen: own, disabled: !fits(held.name), repeats: held.name };
    return option(held.name, pick, looks, tilePicture(held, own ? rotation : 0), held.name);
  });
  return {
    title: frame.phase === "setup" ? "Place the starting tiles" : "Place a tile",
    help:
      "Pick a tile, then a lit cell. Land must meet land, and sea must meet sea. " +
      "Dim cells fit it when turned.",
    controls: [
      row(hand),
      row(
        command("Rotate", "R", rotate, { repeats: "rotate" }),
        confirmation("Place", chosen?.move, play),
      ),
    ],
    targets,
    keys: { r: rotate, enter: confirm },
  };
}

function discard(me, play) {
  const drop = (tile) =>
    offer(tile.name, `discard ${tile.name}`, play, "", tilePicture(tile), tile.name);
  return {
    title: "Discard a tile",
    help: "None of your tiles fits anywhere, so one leaves the game.",
    controls: row(me.hand.map(drop)),
  };
}
