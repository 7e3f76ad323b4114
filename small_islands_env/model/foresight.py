"""What moves would do."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from small_islands_env import engine
from small_islands_env._plumbing import checks
from small_islands_env._plumbing.checks import IllegalMove
from small_islands_env.engine.constants import HOUSES, PORT
from small_islands_env.engine.indexing import gather, where_true
from small_islands_env.engine.scoring import IS_AROUND
from small_islands_env.imagine import imagine
from small_islands_env.model.board import Islands, IslandState, islands
from small_islands_env.model.moves import Kind, Moves
from small_islands_env.observation import show_cards
from small_islands_env.typing import Array, Bytes, Index


@dataclass(frozen=True, eq=False)
class Effects:
    """The islands that M moves change. Many do the same, so each effect is listed once.

    Move m turns `old[old_effect == effect[m]]` into `new[new_effect == effect[m]]`.
    """

    effect: Index  # [M] 0 for a move that changes no island
    old: Islands
    new: Islands
    old_effect: Index  # [old]
    new_effect: Index  # [new]
    becomes: Index  # [old] the place in `new` of the island that it is then part of

    def gain(self, value: Callable[[Islands], Array]) -> Array:
        """[M] How much each move adds to the sum of a value over all islands."""
        values = value(_joined(self.old, self.new)).astype(float)
        values[: len(self.old)] *= -1
        effect = np.append(self.old_effect, self.new_effect)
        return np.bincount(effect, values, self.effect.max(initial=0) + 1)[self.effect]


def effects(moves: Moves) -> Effects:
    """What each tile, token and house does to the islands. Other moves change none."""
    places = moves.kind == Kind.PLACE
    if places.all():
        return _of_tiles(moves)
    others = _of_others(moves)
    if not places.any():
        return others
    tiles, before = _of_tiles(moves[places]), len(others.new)
    others.effect[places] = tiles.effect + before
    return Effects(
        others.effect,
        _joined(others.old, tiles.old),
        _joined(others.new, tiles.new),
        np.append(others.old_effect, tiles.old_effect + before),
        np.append(others.new_effect, tiles.new_effect + before),
        np.append(others.becomes, tiles.becomes + before),
    )


def ship_points(moves: Moves) -> Index:
    """[M] What each move adds to the ports around the mover's own ship, which score at the end."""
    seen, points = moves.seen, np.zeros(len(moves), np.intp)
    offsets = moves.position - seen.own_ship[:, 0].take(moves.row)
    near = moves[at := np.flatnonzero(IS_AROUND.take(offsets))]
    points[at] = seen.lookup.tiles.ports[near.tile] + (near.kind == Kind.PORT)
    lands = moves[at := np.flatnonzero(moves.kind == Kind.SHIP)]
    around = IS_AROUND[seen.tile_position[lands.row] - lands.position[:, None]]
    points[at] = (around * seen.tile_ports[lands.row]).sum(axis=1)
    return points


def after(moves: Moves, seed: int | None = 0) -> Bytes:
    """[M, O] The mover's observation after each move.

    What a move uncovers, such as the market's next tile, is imagined: the same for a row's moves.
    """
    state = imagine(moves.seen, checks.seed(seed)).select(moves.row)
    if not (legal := state.legal[state.games, moves.action]).all():
        raise IllegalMove(f"moves: number {legal.argmin()} is not legal in its position")
    engine.step(state, moves.action)
    seen = np.empty((len(moves), moves.seen.rows.shape[1]), np.uint8)
    engine.observe(state, moves.seen.observer[moves.row], seen)
    show_cards(state, seen)
    return seen


def _of_tiles(moves: Moves) -> Effects:
    seen, tile = moves.seen, moves.tile
    letters = gather(seen.lookup.tiles.shores, tile, moves.rotation).T.copy()  # [edges, M]
    across = gather(seen.cell_edges, moves.row, moves.cell).T.copy() * (letters > 0)
    met = seen.island_of.ravel().take(moves.row * seen.island_of.shape[1] + across)
    case = moves.row * 128 + tile
    contacts = list(met + np.int16(256) * ((letters > 1) & (met > 0)))
    for a, b in ((0, 1), (2, 3), (0, 2), (1, 3), (1, 2)):  # sorted, as the edge does not matter
        one, other = contacts[a], contacts[b]
        contacts[a], contacts[b] = np.minimum(one, other), np.maximum(one, other)
    for contact in contacts:
        case = case * 512 + contact
    _, first, effect = np.unique(case, return_index=True, return_inverse=True)
    rows, tile, met, each = moves.row[first], tile[first], met[:, first], np.arange(len(first))

    state = IslandState(seen, rows)
    state.add_tile(each, tile, letters[:, first], met)
    regions = (seen.regions_laid[rows, None] + [1, 2]) * seen.lookup.tiles.has_region[tile]
    made = state.island_of[each[:, None], regions].astype(np.intp)  # [cases, 2]
    made[:, 1] *= made[:, 1] != made[:, 0]
    new_case, letter = where_true(made > 0)
    met = np.sort(met, axis=0)
    old_case, edge = where_true(np.diff(met, axis=0, prepend=0).T > 0)
    old = islands(seen, rows[old_case], met[edge, old_case])
    becomes = new_case.searchsorted(old_case)
    becomes += state.island_of[old_case, old.number] != made[old_case, 0]

    has_house, (seat, housed) = np.zeros((4, len(new_case)), np.bool_), old.has_house.nonzero()
    has_house[seat, becomes[housed]] = True
    number = made[new_case, letter]
    counts = state.island_counts[new_case, number].astype(np.int32)
    new = Islands(rows[new_case], number, counts, has_house)
    return Effects(effect + 1, old, new, old_case + 1, new_case + 1, becomes)


def _of_others(moves: Moves) -> Effects:
    effect = np.cumsum(changes := moves.region > 0, dtype=np.intp) * changes
    moves = moves[changes]
    old, each = islands(moves.seen, moves.row, moves.region), np.arange(len(moves))
    new, (covered, shown), covers = old[each], moves.resources, moves.kind == Kind.COVER
    new.counts[covered, each] -= covers
    new.counts[shown, each] += covers
    new.counts[PORT] += moves.kind == Kind.PORT
    new.counts[HOUSES] += moves.kind == Kind.HOUSE
    new.has_house[0] |= moves.kind == Kind.HOUSE
    return Effects(effect, old, new, each + 1, each + 1, each)


def _joined(one: Islands, other: Islands) -> Islands:
    columns = zip(vars(one).values(), vars(other).values(), strict=True)
    return Islands(*(np.concatenate(pair, axis=-1) for pair in columns))
