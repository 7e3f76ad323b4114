"""A checked component set, as plain frozen values."""

import hashlib
import json
from dataclasses import astuple, dataclass, field
from functools import cached_property
from typing import Any

CORNERS = ("NE", "SE", "SW", "NW")  # clockwise, so a quarter turn adds one
RESOURCES = ("flower", "fruit", "leaf")
SYMBOLS = (*RESOURCES, "temple", "port")
TOKENS = (*RESOURCES, "any")
DECKS = ("objectives", "missions", "rewards")
DIFFICULTIES = ("easy", "medium", "hard")
MAX_PORTS_ON_TILE = 2
MAX_DECK = 32
MAX_NUMBER = 20  # on a card or a token
MAX_HEAD_START = 200

Content = dict[str, Any]  # of a component file


@dataclass(frozen=True)
class Region:
    corners: tuple[int, ...]  # positions in CORNERS, rising
    symbols: tuple[int, ...]  # how many of each of SYMBOLS
    spots: int


@dataclass(frozen=True)
class Tile:
    name: str
    regions: tuple[Region, ...]


@dataclass(frozen=True)
class Mission:
    more: tuple[str, ...] = ()  # more of the first resource than of the second
    at_least: tuple[int, ...] = (0,) * len(SYMBOLS)
    equal: str | None = None  # a resource, or "any"


@dataclass(frozen=True)
class Reward:
    plus: int = 0
    per: tuple[int, ...] = (0,) * len(SYMBOLS)
    scarcest: int = 0
    commonest: int = 0
    size: tuple[tuple[int, int], ...] = ()  # (least size, points), rising
    discovery: bool = False
    per_spot: int = 0  # for each spot that has no house yet


@dataclass(frozen=True)
class Card:
    """An objective has both parts; a card of advanced mode has one."""

    name: str
    deck: str
    mission: Mission | None
    reward: Reward | None


@dataclass(frozen=True)
class Numbers:
    """The table `[rules]` of a component file. The defaults are the standard game."""

    rounds: int = 4
    navigation: int = 6  # explores before a ship may land
    hand: int = 2  # tiles that a seat holds between turns
    market: int = 3
    cards: int = 3  # of each deck, that a seat is topped up to
    houses: int = 8
    houses_per_round: int = 4
    port_tokens: bool = True


@dataclass(frozen=True)
class Board:
    """The table `[board]` of a component file."""

    tiles: tuple[tuple[int, int, int], ...] = ()  # each starting tile's x, y and rotation, if fixed
    cells: tuple[tuple[int, int], ...] | None = None  # the only ones that a move may use, sorted


@dataclass(frozen=True)
class Components:
    """Tiles and cards are sorted by name, since their order in a file carries no meaning."""

    name: str
    starting_tiles: tuple[Tile, ...] = field(repr=False)
    tiles: tuple[Tile, ...] = field(repr=False)
    cards: tuple[Card, ...] = field(repr=False)  # deck by deck, as in DECKS
    bonus_tokens: tuple[str, ...] = field(repr=False)
    discovery_tokens: tuple[int, ...] = field(repr=False)
    solo: tuple[int, ...] = field(repr=False)  # by DIFFICULTIES; empty if the set has no solo game
    numbers: Numbers = field(repr=False)
    board: Board = field(repr=False)
    _source: str = field(repr=False, compare=False)  # the cleaned file, as JSON

    def content(self) -> Content:
        """The content of a component file that gives this set."""
        content: Content = json.loads(self._source)
        return content

    def deck(self, name: str) -> tuple[Card, ...]:
        return tuple(card for card in self.cards if card.deck == name)

    @cached_property
    def is_variant(self) -> bool:
        """Whether the file has the table `[rules]` or `[board]`."""
        return not self.content().keys().isdisjoint(("rules", "board"))

    @cached_property
    def fingerprint(self) -> str:
        """The same for two sets that play alike, whatever they are called."""
        starting, tiles, cards, *rest, numbers, board = astuple(self)[1:-1]
        rest += [numbers, board] * ((self.numbers, self.board) != (Numbers(), Board()))
        # An unused `per_spot` is left out, so that sets from before it keep their fingerprints.
        cards = [(*card, r and (r if r[-1] else r[:-1])) for *card, r in cards]
        return hashlib.sha256(json.dumps([starting, tiles, cards, *rest]).encode()).hexdigest()[:16]

    def __hash__(self) -> int:
        return hash(self.fingerprint)


def coordinates(position: str) -> tuple[int, ...]:
    """The numbers of a clean cell or placement, such as "2,-1 r3"."""
    return tuple(map(int, position.replace(" r", ",").split(",")))
