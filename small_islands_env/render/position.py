"""A position as plain values. Every picture is drawn from a `Position`, and never from the game."""

from dataclasses import dataclass, replace
from typing import Any, Protocol

from small_islands_env import model
from small_islands_env.components import Card, Tile
from small_islands_env.components.model import TOKENS
from small_islands_env.engine.constants import AUTOMATON, ENDINGS, HIDDEN_TILE, OVER, PHASES
from small_islands_env.observation import Observation
from small_islands_env.render.pieces import Board
from small_islands_env.rules import Rules
from small_islands_env.toolkit import checks
from small_islands_env.toolkit.errors import InvalidInput
from small_islands_env.typing import Bytes

COLOURS = ("Red", "White", "Yellow", "Purple")
ALL = "all"  # in place of a seat: what they all know, and the top of the pile


class Drawable(Protocol):
    """What a picture needs of a `Game`."""

    @property
    def rules(self) -> Rules: ...
    def observe(self, seat: int | None = None) -> Bytes: ...
    def deal(self) -> dict[str, Any]: ...


@dataclass(frozen=True)
class House:
    round: int  # from 1
    island: str  # its name when the house was built
    counts: dict[str, int]  # the island's, just before
    points: int
    cards: tuple[Card, ...]  # what it was built for; none for the automaton


@dataclass(frozen=True)
class Player:
    seat: int
    name: str
    automaton: bool
    score: int  # with the discovery tokens whose value is known
    hand: tuple[Tile | None, ...]  # None for a hidden tile
    tokens: tuple[str, ...]
    has_ship: bool
    ship_points: int
    houses: tuple[House, ...]
    discoveries: tuple[int | None, ...]  # None for a secret value
    cards: tuple[tuple[str, Card], ...]  # each with its role: "offered", "plays", "keeps", "played"

    @property
    def houses_left(self) -> int:
        return model.HOUSES_PER_SEAT - len(self.houses)


@dataclass(frozen=True)
class Position:
    rules: Rules
    observer: int | None  # None in the view of `ALL`
    seat: int
    phase: str
    deck: str  # the one that is being chosen from
    ending: str | None
    round: int  # from 1
    navigation: int
    pile_size: int
    grey_ships: int
    market: tuple[Tile, ...]
    board: Board
    players: tuple[Player, ...]  # by seat
    pays: dict[str, int]  # by island: the points of a house, where the observer could build one
    upcoming: tuple[Tile, ...] = ()  # the top of the pile, in the view of `ALL`

    @property
    def watchers(self) -> list[Player]:
        """Those to whom the rules' `reveal` shows cards. The automaton has none to show."""
        return [] if self.rules.solo else [self.players[int(seat)] for seat in self.rules.reveal]


def check_seat(seat: object, entry: str, rules: Rules) -> int | str:
    """Whose knowledge a picture shows: a player's seat, or `ALL`."""
    if not isinstance(seat, str):
        return checks.whole(seat, entry, 0, rules.players - 1)
    if seat.lower() != ALL:
        raise InvalidInput(f"{entry}: must be a seat's number or {ALL!r}, not {checks.show(seat)}")
    return ALL


def position_of(game: Drawable, seat: int | str | None = None) -> Position:
    """What a seat knows, from its observation alone. `ALL` is privileged: it adds the secrets."""
    if not isinstance(getattr(game, "seat", None), int):  # a batch has an array of seats
        hint = "si.Game.imagine(rules, observation) makes one from an observation"
        raise InvalidInput(f"game: must be one Game, not {type(game).__name__}; {hint}")
    seat = None if seat is None else check_seat(seat, "seat", game.rules)
    if not isinstance(seat, str):
        return _read(Observation(game.rules, game.observe(seat)))
    position = position_of(game)
    seen = [Observation(game.rules, game.observe(seat)) for seat in range(game.rules.players)]
    players = [_player(own, position.board, seat) for seat, own in enumerate(seen)]
    players += position.players[len(players) :]  # the automaton
    tiles = {tile.name: tile for tile in game.rules.component_set.tiles}
    pile = game.deal()["tiles"][len(tiles) - position.pile_size :]
    upcoming = tuple(tiles[name] for name in pile[: model.HAND])
    return replace(position, observer=None, pays={}, players=tuple(players), upcoming=upcoming)


def _read(seen: Observation) -> Position:
    board, sites, reward = Board(seen), model.house_sites(seen), model.played_cards(seen)[1]
    pays = model.cards(seen.rules).pays(reward[sites.row], sites.counts).tolist()
    return Position(
        rules=seen.rules,
        observer=board.seats[0],
        seat=board.seats[int(seen.seat[0])],
        phase=PHASES[int(seen.phase[0])],
        deck=seen.rules.decks[int(seen.deck[0])],
        ending=ENDINGS[int(seen.ending[0])],
        round=int(seen.round[0]) + 1,
        navigation=int(seen.navigation[0]),
        pile_size=int(seen.pile_size[0]),
        grey_ships=int(seen.grey_ships[0]),
        market=tuple(model.tiles(seen.rules)[tile] for tile in seen.market[0] if tile),
        board=board,
        players=tuple(_player(seen, board, seat) for seat in range(seen.rules.seats)),
        pays=dict(zip(map(board.region_name, sites.number.tolist()), pays, strict=True)),
    )


def _player(seen: Observation, board: Board, seat: int) -> Player:
    n = (seat - int(seen.observer[0])) % seen.rules.seats  # an observation counts from its observer
    automaton = seen.rules.solo and seat == AUTOMATON
    hand = (seen.open_hand[0, n] if n else seen.hand[0]).tolist()
    discoveries = _discoveries(seen, n)
    unscored = 0 if seen.phase[0] == OVER else sum(value or 0 for value in discoveries)
    return Player(
        seat=seat,
        name="Automaton" if automaton else COLOURS[seat],
        automaton=automaton,
        score=int(seen.score[0, n]) + unscored,
        hand=tuple(None if t == HIDDEN_TILE else model.tiles(seen.rules)[t] for t in hand if t),
        tokens=tuple(token for token, held in zip(TOKENS, seen.tokens[0, n], strict=True) if held),
        has_ship=not automaton and not seen.own_ship[0, n],
        ship_points=int(seen.ship_points[0, n]),
        houses=tuple(_house(seen, board, n, house) for house in range(seen.houses_built[0, n])),
        discoveries=discoveries,
        cards=tuple((role, model.cards(seen.rules)[c]) for role, c in _roles(seen, n) if c),
    )


def _discoveries(seen: Observation, n: int) -> tuple[int | None, ...]:
    won = seen.discovered[0, n].nonzero()[0]
    if n == 0:
        return tuple(seen.discovery_values[0, won].tolist())
    if seen.phase[0] == OVER and len(won):  # an observation holds only their sum
        return (int(seen.discovery_points[0, n]),)
    return (None,) * len(won)


def _house(seen: Observation, board: Board, n: int, house: int) -> House:
    round_, island = int(seen.house_round[0, n, house]), int(seen.house_region[0, n, house])
    return House(
        round=round_ + 1,
        island=board.region_name(island),
        counts=board.sites[board.seats[n], house],
        points=int(seen.house_points[0, n, house]),
        cards=tuple(model.cards(seen.rules)[card] for card in seen.revealed[0, n, round_] if card),
    )


def _roles(seen: Observation, n: int) -> list[tuple[str, int]]:
    round_ = int(seen.round[0])
    if seen.phase[0] == OVER:
        return [("played", card) for card in seen.revealed[0, n, round_]]
    if n == 0:
        offered = seen.cards[0][seen.played[0] == 0].ravel()
        roles = {"plays": seen.played[0], "keeps": seen.kept[0], "offered": offered}
        return [(role, card) for role, cards in roles.items() for card in cards]
    return [("plays", card) for card in seen.revealed[0, n, round_]]
