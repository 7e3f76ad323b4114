"""What moves would do."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from small_islands_env import engine
from small_islands_env.engine.constants import HOUSES, PORT
from small_islands_env.engine.indexing import gather, where_true
from small_islands_env.engine.reveal import show_cards
from small_islands_env.engine.scoring import IS_AROUND
from small_islands_env.imagine import imagine
from small_islands_env.model.board import Islands, IslandState, islands
from small_islands_env.model.moves import Moves
from small_islands_env.model.terms import Kind
from small_islands_env.toolkit import checks
from small_islands_env.toolkit.errors import IllegalMove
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
        size = self.effect.max(initial=0) + 1
        made = np.bincount(self.new_effect, value(self.new), size)
        return (made - np.bincount(self.old_effect, value(self.old), size))[self.effect]


def effects(moves: Moves) -> Effects:
    """What each tile, token and house does to the islands. Other moves change none."""
    effect, parts = np.zeros(len(moves), np.intp), []
    for chosen, foresee in ((moves.kind == Kind.PLACE, _of_tiles), (moves.region > 0, _of_others)):
        part, before = foresee(moves[chosen]), effect.max(initial=0)
        effect[chosen] = part.effect + before
        becomes = part.becomes + sum(len(earlier[1]) for earlier in parts)
        parts.append(
            (part.old, part.new, part.old_effect + before, part.new_effect + before, becomes)
        )
    old, new, *columns = zip(*parts, strict=True)
    return Effects(effect, _joined(*old), _joined(*new), *map(np.concatenate, columns))


def ship_points(moves: Moves) -> Index:
    """[M] What each move adds to the ports around the mover's own ship, which score at the end."""
    seen, row, kind = moves.seen, moves.row, moves.kind
    cell = seen.cell_position[row, moves.cell]
    on_tile = seen.tile_position[row, seen.region_tile[row, moves.region]]
    ports = seen.lookup.tiles.ports[moves.tile] * (kind == Kind.PLACE) + (kind == Kind.PORT)
    points = ports * IS_AROUND[np.where(kind == Kind.PORT, on_tile, cell) - seen.own_ship[row, 0]]
    lands = np.flatnonzero(kind == Kind.SHIP)
    around = IS_AROUND[seen.tile_position[row[lands]] - cell[lands, None]]
    points[lands] = (around * seen.tile_ports[row[lands]]).sum(axis=1)
    return points.astype(np.intp)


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
    letters = gather(seen.lookup.tiles.shores, tile, moves.rotation).T  # [edges, M]
    met = seen.island_of[
        moves.row, gather(seen.cell_edges, moves.row, moves.cell).T * (letters > 0)
    ]
    case = moves.row * 128 + tile
    for contact in np.sort(met + 256 * ((letters > 1) & (met > 0)), axis=0):  # whichever the edge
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
    old, each = islands(moves.seen, moves.row, moves.region), np.arange(len(moves))
    new, (covered, shown), covers = old[each], moves.resources, moves.kind == Kind.COVER
    new.counts[covered, each] -= covers
    new.counts[shown, each] += covers
    new.counts[PORT] += moves.kind == Kind.PORT
    new.counts[HOUSES] += moves.kind == Kind.HOUSE
    new.has_house[0] |= moves.kind == Kind.HOUSE
    return Effects(each + 1, old, new, each + 1, each + 1, each)


def _joined(*parts: Islands) -> Islands:
    columns = zip(*(vars(part).values() for part in parts), strict=True)
    return Islands(*(np.concatenate(column, axis=-1) for column in columns))
