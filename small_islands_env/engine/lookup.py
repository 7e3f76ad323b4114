"""A component set compiled into small arrays, so that no rule names a tile or a card."""

from functools import cache, lru_cache

import numpy as np

from small_islands_env.components import Card, Components, Tile
from small_islands_env.components.model import DECKS, MAX_PORTS_ON_TILE, RESOURCES, SYMBOLS, TOKENS
from small_islands_env.engine.actions import PAIRS, Actions
from small_islands_env.engine.blocks import capacity_for
from small_islands_env.engine.constants import (
    FITS_NOTHING,
    HIDDEN_TILE,
    MAX_ISLAND_SIZE,
    PORT,
    position_of,
)

EQUAL_PAIRS = ((0, 1), (1, 2), (2, 0))
_actions_for = cache(Actions)


class TileLookup:
    """By tile number. Row 0 is laid as a ship, and fits nowhere as a tile."""

    def __init__(self, tiles: tuple[Tile, ...], port_tokens: bool) -> None:
        rows = len(tiles) + 1
        self.tiles = (Tile("", ()), *tiles)
        self.names = ("", *(tile.name for tile in tiles))
        self.clash = np.full((rows, 4), FITS_NOTHING, np.uint8)  # [tile, rotation]
        self.demands = np.zeros((rows, 4, 4), np.uint8)  # [tile, rotation, edge] on the next cell
        self.shores = np.zeros((rows, 4, 4), np.uint8)  # [tile, rotation, edge] region 1, 2 or none
        self.has_region = np.zeros((rows, 2), np.bool_)  # [tile, letter]
        self.regions = np.array([0, *(len(tile.regions) for tile in tiles)], np.uint8)
        self.counts = np.zeros((rows, 2, 8), np.uint8)  # [tile, letter] the region as an island
        self.ports = np.zeros(rows, np.uint8)
        self.port_room = np.zeros(rows, np.uint8)
        for number, tile in enumerate(self.tiles):
            self._add(number, tile)
        self.clash[0] = FITS_NOTHING
        self.port_room *= port_tokens

    def _add(self, number: int, tile: Tile) -> None:
        owners = [0] * 4  # by corner: region 1, 2 or none
        for letter, region in enumerate(tile.regions):
            self.has_region[number, letter] = True
            self.counts[number, letter] = (*region.symbols, region.spots, 0, 1)
            self.ports[number] += region.symbols[PORT]
            for corner in region.corners:
                owners[corner] = letter + 1
        if not all(owners):
            self.port_room[number] = MAX_PORTS_ON_TILE - self.ports[number]
        faces = [[owners[(corner - turns) % 4] for corner in range(4)] for turns in range(4)]
        for rotation, face in enumerate(faces):
            if face not in faces[:rotation]:
                self.clash[number, rotation] = sum(_need(c, not face[c]) for c in range(4))
            for edge in range(4):  # it runs clockwise from corner `edge - 1` to corner `edge`
                left, right = face[edge - 1], face[edge]
                self.shores[number, rotation, edge] = max(left, right)
                needs = _need(edge + 2, left > 0) | _need(edge + 1, right > 0)
                self.demands[number, rotation, edge] = needs


class CardLookup:
    """By card number, along the last axis. Card 0 asks for nothing and pays nothing."""

    def __init__(self, cards: tuple[Card, ...]) -> None:
        rows = len(cards) + 1
        self.names = ("", *(card.name for card in cards))
        self.decks = {
            deck: np.array([n for n, card in enumerate(cards, 1) if card.deck == deck], np.uint8)
            for deck in DECKS
        }
        self.at_least = np.zeros((len(SYMBOLS), rows), np.int32)
        self.more = np.zeros((len(RESOURCES), rows), np.int32)  # +1 and -1 for the two resources
        self.surplus = np.zeros(rows, np.int32)  # what the sum under `more` must reach
        self.equal = np.zeros((len(EQUAL_PAIRS), rows), np.bool_)  # the pairs that would do
        self.wants_equal = np.zeros(rows, np.bool_)
        self.plus = np.zeros(rows, np.int32)
        self.per = np.zeros((len(SYMBOLS), rows), np.int32)
        self.per_spot = np.zeros(rows, np.int32)
        self.scarcest = np.zeros(rows, np.int32)
        self.commonest = np.zeros(rows, np.int32)
        self.by_size = np.zeros((MAX_ISLAND_SIZE + 1, rows), np.int32)
        self.discovery = np.zeros(rows, np.bool_)
        for number, card in enumerate(cards, 1):
            self._add(number, card)

    def _add(self, number: int, card: Card) -> None:
        if mission := card.mission:
            self.at_least[:, number] = mission.at_least
            if mission.more:
                self.more[[RESOURCES.index(name) for name in mission.more], number] = 1, -1
                self.surplus[number] = 1
            if mission.equal:
                named = TOKENS.index(mission.equal)
                self.equal[:, number] = [mission.equal == "any" or named in p for p in EQUAL_PAIRS]
                self.wants_equal[number] = True
        if reward := card.reward:
            self.plus[number] = reward.plus
            self.per[:, number] = reward.per
            self.per_spot[number] = reward.per_spot
            self.scarcest[number] = reward.scarcest
            self.commonest[number] = reward.commonest
            self.discovery[number] = reward.discovery
            for least, points in reward.size:
                self.by_size[least:, number] = points


class Lookup:
    def __init__(self, components: Components) -> None:
        self.capacity = capacity_for(components)
        self.actions = _actions_for(self.capacity)
        self.numbers = numbers = components.numbers
        # Starting tiles come first, but for those that would push the pile up to `HIDDEN_TILE`.
        starting, pile = components.starting_tiles, components.tiles
        early = min(len(starting), HIDDEN_TILE - 1 - len(pile))
        self.tiles = TileLookup(starting[:early] + pile + starting[early:], numbers.port_tokens)
        self.pile_tiles = range(early + 1, early + 1 + len(pile))
        # [tile, rotation, cell] The same for every cell: NumPy copies faster than it broadcasts.
        self.clash_by_cell = self.tiles.clash[..., None].repeat(self.capacity.cells, axis=2)
        self.cards = CardLookup(components.cards)
        self.pile_size = len(components.tiles)
        self.discovery_values = np.array(components.discovery_tokens, np.uint8)
        self.card_pairs = PAIRS.max(axis=1) < numbers.cards  # the ones that `choose` may name
        # By position: whether a piece may ever lie there. No other cell enters the list of cells.
        board = components.board
        self.usable = np.full(2**16, board.cells is None)
        self.usable[[position_of(x, y) for x, y, *_ in (*(board.cells or ()), *board.tiles)]] = True


@lru_cache(maxsize=64)
def lookup_for(components: Components) -> Lookup:
    return Lookup(components)


def _need(corner: int, land: bool) -> int:
    """The bit of a cell's byte that asks for land, or for sea, at a corner."""
    return 1 << (corner % 4 + (0 if land else 4))
