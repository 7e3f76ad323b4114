"""The view "entities": padded tables of everything in the game, in the game's own units."""

from collections.abc import Callable
from copy import copy
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from small_islands_env import model
from small_islands_env._plumbing import checks
from small_islands_env.components.model import MAX_DECK, RESOURCES, SYMBOLS, TOKENS
from small_islands_env.engine.constants import HIDDEN_TILE, OWN_SHIP, SHIP_CLASH
from small_islands_env.engine.fields import CLOCK, POINTS
from small_islands_env.engine.lookup import EQUAL_PAIRS, lookup_for
from small_islands_env.engine.scoring import IS_AROUND
from small_islands_env.model import Count, Kind, Phase
from small_islands_env.observation import Observation, layout
from small_islands_env.rules import Rules
from small_islands_env.typing import Array, Bools, Index
from small_islands_env.views.view import Encoded, View

CORNERS, EDGES = ("ne", "se", "sw", "nw"), ("north", "east", "south", "west")
_SIZES = range(model.MIN_ISLAND_SIZE, 21)  # no band of a reward begins higher

TILE = " ".join([*CORNERS, *EDGES, *(f"{ab}_{n}" for ab in "ab" for n in (*SYMBOLS, "spots"))])
MISSION = " ".join(
    [
        *(f"at_least_{symbol}" for symbol in SYMBOLS),
        *(f"more_{resource}" for resource in RESOURCES),
        *(f"equal_{RESOURCES[one]}_{RESOURCES[other]}" for one, other in EQUAL_PAIRS),
    ]
)
REWARD = " ".join(
    [
        *(f"per_{symbol}" for symbol in SYMBOLS),
        "per_spot plus scarcest commonest discovery",
        *(f"size_{size}" for size in _SIZES),
    ]
)


@lru_cache(maxsize=64)
def _of_tiles(rules: Rules) -> Array:
    """[tiles, rotations, TILE] A corner or an edge has 0 for sea, 1 for region a, 2 for b."""
    lookup = lookup_for(rules.component_set).tiles
    corners = np.zeros_like(lookup.shores)
    for number in range(len(corners)):
        for letter, region in enumerate(model.tiles(rules)[number].regions, 1):
            for rotation in range(4):
                corners[number, rotation, (np.array(region.corners) + rotation) % 4] = letter
    counts = lookup.counts[..., :6].reshape(-1, 1, 12).repeat(4, axis=1)
    return np.concatenate([corners, lookup.shores, counts], axis=2, dtype=np.float32)


@lru_cache(maxsize=64)
def _of_cards(rules: Rules) -> tuple[Array, Array]:
    """[cards, MISSION] and [cards, REWARD]"""
    cards = lookup_for(rules.component_set).cards
    asks = cards.at_least, cards.more, cards.equal
    pays = cards.per, cards.per_spot, cards.plus, cards.scarcest, cards.commonest, cards.discovery
    mission, reward = np.vstack(asks), np.vstack([*pays, cards.by_size[_SIZES]])
    return mission.T.astype(np.float32, order="C"), reward.T.astype(np.float32, order="C")


HISTORY = 48  # moves; a round has about 35
_REACH = 68  # from the starting tiles: the board has no more pieces
_SEATS = np.arange(model.MAX_SEATS)


class Columns(NamedTuple):
    names: str  # separated by spaces
    values: Array  # [N], or [N, names]
    high: float = 1
    low: float = 0


Rows = tuple[Bools, list[Columns]]  # which rows [B, rows] are present, and what they hold


def _game(seen: Observation) -> Rows:
    names = ["advanced", "house_spots", "deck", "players", "round", "navigation", "pile_size"]
    names += ["grey_ships", "automaton_waited", "least_expedition"]
    highest = _highest(seen.rules)
    return np.ones((len(seen), 1), np.bool_), [
        _one_hot(_names(Phase), seen.phase),
        *(Columns(name, getattr(seen, name), getattr(highest, name)[0]) for name in names),
        Columns("turns", seen.clock - seen.round_began[np.arange(len(seen)), seen.round], CLOCK),
        Columns("last_round", model.is_last_round(seen)),
    ]


def _seats(seen: Observation) -> Rows:
    row, seat = at = (present := np.maximum(seen.players, 2)[:, None] > _SEATS).nonzero()
    roles = np.column_stack([seen.seat, seen.starter, seen.lander])
    secret = seen.discovery_values.sum(axis=1) * (seen.phase != Phase.OVER)
    return present, [
        Columns("to_move starter lander", roles[row] == seat[:, None]),
        Columns("score", seen.score[at], POINTS),
        Columns("houses_built", seen.houses_built[at], seen.house_region.shape[2]),
        Columns("houses_allowed", seen.houses_allowed[at], 4),
        Columns(" ".join(f"{token}_token" for token in TOKENS), seen.tokens[at]),
        Columns("has_ship", (seen.own_ship[at] == 0) & (seat < seen.players[row])),
        Columns("hidden_tiles", (seen.open_hand[at] == HIDDEN_TILE).sum(axis=1), 2),
        Columns("discoveries", seen.discovered[at].sum(axis=1), 24),
        Columns("secret_points", secret[row] * (seat == 0), 24 * 20),
    ]


def _unplaced(seen: Observation, tiles: Array) -> Rows:
    return tiles > 0, [Columns(TILE, _of_tiles(seen.rules)[tiles[tiles > 0], 0], 4)]


def _tiles(seen: Observation) -> Rows:
    present, games = np.zeros(seen.tile_position.shape, np.bool_), np.arange(len(seen))[:, None]
    present[:, 1 : len(seen.lookup.tiles.names)] = True
    row, tile = at = present.nonzero()
    holder = np.zeros((len(seen), 256), np.uint8)  # by tile: 1 for the market, then the seats
    holder[games[..., None], seen.open_hand] = 2 + _SEATS[:, None]
    holder[games, seen.market], holder[games, seen.hand] = 1, 2
    position, played_at = seen.tile_position[at], seen.played_at.max(axis=1)[at]
    place = np.where(position, 6, np.where(played_at, 7, holder[at]))
    return present, [
        Columns(TILE, _of_tiles(seen.rules)[tile, seen.tile_rotation[at]], 4),
        _one_hot(f"unseen in_market {_by_seat('held_by')} on_board discarded", place),
        _coordinates(seen, position),
        Columns("ports", seen.tile_ports[at], 2),
        Columns("turns_ago", (seen.clock[row] - played_at) * (played_at > 0), CLOCK),
    ]


def _ships(seen: Observation) -> Rows:
    row, round_ = at = (present := seen.ships > 0).nonzero()
    owner = Columns(_by_seat("owned_by"), seen.landed[row, :, round_] == OWN_SHIP)
    return present, [_coordinates(seen, seen.ships[at]), owner]


def _cells(seen: Observation) -> Rows:
    row, _ = at = (present := seen.cell_position > 0).nonzero()
    position, needs, across = seen.cell_position[at], seen.cells[at], seen.cell_edges[at]
    regions = seen.island_of.shape[1]
    across = seen.island_of[row[:, None], across * (across < regions)]
    ship_fits, ports = needs & SHIP_CLASH == 0, np.zeros(len(row), np.uint8)
    around = IS_AROUND.take(seen.tile_position[row[ship_fits]] - position[ship_fits, None])
    ports[ship_fits] = (around * seen.tile_ports[row[ship_fits]]).sum(axis=1, dtype=np.uint8)
    corners = " ".join(f"{corner}_{what}" for what in ("land", "sea") for corner in CORNERS)
    return present, [
        _coordinates(seen, position),
        Columns(corners, np.unpackbits(needs, bitorder="little").reshape(-1, 8)),
        Columns(" ".join(f"{edge}_island" for edge in EDGES), across, regions - 1),
        Columns("ship_fits", ship_fits),
        Columns("ship_ports", ports, 16),
        _beside_own_ship(seen, row, position),
    ]


def _islands(seen: Observation) -> Rows:
    """A row for each region, with the numbers of the island that it is part of."""
    row, region = at = (present := seen.island_of > 0).nonzero()
    islands, cards, most = model.islands(seen), model.cards(seen.rules), seen.lookup.capacity.count
    chosen = np.stack([seen.played, seen.kept])[:, islands.row]  # [2, islands, decks]
    missions, rewards, counts = chosen[..., 0], chosen[..., len(cards.decks) - 1], islands.counts
    lacks = cards.lacks(missions, counts[:, None]).sum(axis=0) * (missions > 0)
    number, tile, regions = seen.island_of[at], seen.region_tile[at], present.shape[1]
    island = (islands.row * regions + islands.number).searchsorted(row * regions + number)
    return present, [
        Columns("is_oldest", number == region),
        Columns("island", number, regions - 1),
        Columns("tile", tile, seen.tile_position.shape[1] - 1),
        _coordinates(seen, seen.tile_position[row, tile]),
        Columns("port_room", seen.port_room[at], 2),
        _beside_own_ship(seen, row, seen.tile_position[row, tile]),
        Columns(_names(Count), counts[:, island].T, most),
        Columns(_by_seat("house_of"), islands.has_house[:, island].T),
        Columns("played_lacks kept_lacks", lacks[:, island].T, most + 3),
        Columns("played_pays kept_pays", cards.pays(rewards, counts[:, None]).T[island], 2**15 - 1),
    ]


def _cards(seen: Observation) -> Rows:
    row, deck, _ = at = seen.cards.nonzero()
    roles = np.column_stack([seen.played[row, deck], seen.kept[row, deck]])
    chosen = Columns("played kept", roles == seen.cards[at][:, None])
    present = np.hstack([seen.cards[:, 0], seen.cards[:, 1]]) > 0
    return present, [*_faces(seen, seen.cards[at]), chosen]


def _decks(seen: Observation) -> Rows:
    cards, present = model.cards(seen.rules), np.zeros((len(seen), 2 * MAX_DECK), np.bool_)
    for first, deck in zip((0, MAX_DECK), cards.decks, strict=False):
        present[:, first : first + len(deck)] = True
    games = np.arange(len(seen))[:, None, None]
    facts = np.zeros((len(seen), len(cards.names), 2 + model.MAX_SEATS), np.uint8)
    facts[games, seen.cards, 0] = facts[games, seen.last_cards, 1] = 1
    for round_ in range(seen.rules.numbers.rounds):
        facts[games, seen.revealed[:, :, round_], 2 + _SEATS[:, None]] = round_ + 1
    known = facts[:, cards.in_play].reshape(-1, facts.shape[2])
    return present, [
        *_faces(seen, np.tile(cards.in_play, len(seen))),
        Columns("held held_last_round", known[:, :2]),
        Columns(_by_seat("round_shown_by"), known[:, 2:], seen.revealed.shape[2]),
    ]


def _history(seen: Observation) -> Rows:
    past = model.History(seen).moves
    ends = past.row.searchsorted(np.arange(len(seen) + 1))
    row, ago = (present := np.arange(HISTORY) < np.diff(ends)[:, None]).nonzero()
    move = ends[row + 1] - 1 - ago
    seat, kind, tile, token, region = (
        column[move] for column in (past.seat, past.kind, past.tile, past.token, past.region)
    )
    position = seen.tile_position[row, np.where(region, seen.region_tile[row, region], tile)]
    lands = (kind == Kind.SHIP) | (kind == Kind.GREY)
    position = np.where(lands, seen.ships[row, seen.round[row]], position) * (kind != Kind.TAKE)
    spent = np.column_stack([token, seen.token_symbols[row, seat, token]]) + 1
    spends = (kind == Kind.COVER) | (kind == Kind.PORT)
    return present, [
        _one_hot(_names(Kind).removeprefix("choose "), kind - 1),
        _one_hot(_by_seat("by"), seat),
        Columns("turns_ago", seen.clock[row] - past.moment[move] // 3, CLOCK),
        Columns("tile", tile, seen.tile_position.shape[1] - 1),
        Columns("region", region, seen.island_of.shape[1] - 1),
        _coordinates(seen, position),
        Columns("token covered shown", spent * spends[:, None], 5),
    ]


def _faces(seen: Observation, cards: Array) -> list[Columns]:
    asks, pays = _of_cards(seen.rules)
    return [Columns(MISSION, asks[cards], 20, -1), Columns(REWARD, pays[cards], 20)]


def _coordinates(seen: Observation, position: Array) -> Columns:
    """0, 0 for what lies nowhere."""
    xy = np.stack(model.coordinates(position)) * (position > 0)
    start = max((abs(n) for place in seen.rules.board.tiles for n in place[:2]), default=0)
    return Columns("x y", xy.T, start + _REACH, -start - _REACH)


@lru_cache(maxsize=64)
def _highest(rules: Rules) -> Observation:
    return Observation(rules, layout(rules).observation_high)


def _beside_own_ship(seen: Observation, row: Index, position: Array) -> Columns:
    return Columns("beside_own_ship", IS_AROUND.take(position - seen.own_ship[row, 0]))


def _one_hot(names: str, values: Array) -> Columns:
    return Columns(names, (np.arange(len(names.split()))[:, None] == values).T)


def _names(terms: type[Phase | Kind | Count]) -> str:
    return " ".join(terms.__members__).lower()


def _by_seat(prefix: str) -> str:
    return " ".join(f"{prefix}_{seat}" for seat in _SEATS)


TABLES: dict[str, Callable[[Observation], Rows]] = {
    "cards": _cards,
    "cells": _cells,
    "decks": _decks,
    "game": _game,
    "hand": lambda seen: _unplaced(seen, seen.hand),
    "history": _history,
    "islands": _islands,
    "market": lambda seen: _unplaced(seen, seen.market),
    "seats": _seats,
    "ships": _ships,
    "tiles": _tiles,
}


class Entities(View):
    """docs/views.md describes every table and column. Actions are the game's own numbers."""

    name = "entities"
    version = 1
    observation_space: spaces.Dict
    columns: dict[str, tuple[str, ...]]

    def __init__(self, rules: Rules) -> None:
        super().__init__(rules)
        blank = Observation(rules, np.zeros(layout(rules).observation_size, np.uint8))
        self.columns, self.observation_space = {}, spaces.Dict()
        for key, describe in TABLES.items():
            present, parts = describe(blank)
            each = [(name, part.low, part.high) for part in parts for name in part.names.split()]
            self.columns[key], *bounds = zip(("present", 0, 1), *each, strict=True)
            low, high = np.array(bounds, np.float32)[:, None].repeat(present.shape[1], axis=1)
            self.observation_space[key] = spaces.Box(low, high)

    def only(self, *tables: str) -> Self:
        """The same view with only these tables, which saves the time of the others."""
        checks.count(tables, "tables", 1, len(self.columns))
        keys, view = sorted({checks.one_of(t, "tables", self.columns) for t in tables}), copy(self)
        view.columns = {key: self.columns[key] for key in keys}
        view.observation_space = spaces.Dict({key: self.observation_space[key] for key in keys})
        return view

    def encode(self, observations: ArrayLike, masks: ArrayLike) -> Encoded:
        seen, allowed = self.read(observations, masks)
        return Encoded({key: _padded(TABLES[key](seen)) for key in self.columns}, allowed)


def _padded(rows: Rows) -> Array:
    """[B, rows, columns] A row that is not present is all 0."""
    present, parts = rows
    columns = [np.ones(len(parts[0].values)), *(part.values.T for part in parts)]
    values = np.vstack(columns, dtype=np.float32, casting="unsafe")
    table = np.zeros((*present.shape, len(values)), np.float32)
    table[present] = values.T
    return table
