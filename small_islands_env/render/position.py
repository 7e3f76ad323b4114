"""A position as plain values. Every picture is drawn from a `Position`, and never from the game."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

from small_islands_env import model
from small_islands_env._plumbing import checks
from small_islands_env._plumbing.checks import InvalidInput
from small_islands_env.components import TOKENS, Card, Tile
from small_islands_env.engine.constants import (
    AUTOMATON,
    ENDINGS,
    HIDDEN_TILE,
    OVER,
    PHASES,
    SHIP_CLASH,
)
from small_islands_env.observation import Observation
from small_islands_env.render.board import Board, named
from small_islands_env.rules import Rules
from small_islands_env.typing import Bytes

COLOURS = ("Red", "White", "Yellow", "Purple")
ALL = "all"  # in place of a seat: what they all know, and the top of the pile
_UPCOMING = 3


@dataclass(frozen=True)
class House:
    round: int  # from 1
    island: str  # its name when the house was built
    counts: dict[str, int]  # the island's, just before
    points: int
    discovered: bool  # it also won a discovery token
    discovery: int | None  # that token's value, if the observer knows it


@dataclass(frozen=True)
class Player:
    seat: int
    name: str  # its colour
    automaton: bool
    score: int  # with the discovery tokens whose value is known
    hand: tuple[Tile | None, ...]  # None for a hidden tile
    tokens: tuple[str, ...]
    has_ship: bool  # its own
    can_land: bool  # its own ship or a grey one is left
    ship_points: int
    landed: tuple[bool, ...]  # by round
    houses: tuple[House, ...]
    houses_left: int
    houses_allowed: int  # for the rest of this round
    discoveries: tuple[int | None, ...]  # None for a secret value
    cards: tuple[tuple[str, Card], ...]  # each with its role: "offered", "plays", "keeps", "played"
    shown: tuple[tuple[Card, ...], ...]  # the cards that it played in each round that was scored
    agent: str = ""  # who plays it


def read_player(seen: Observation, board: Board, seat: int) -> Player:
    n = (seat - int(seen.observer[0])) % seen.rules.seats  # an observation counts from its observer
    tiles, cards = model.tiles(seen.rules), model.cards(seen.rules)
    automaton = seen.rules.solo and seat == AUTOMATON
    hand = (seen.open_hand[0, n] if n else seen.hand[0]).tolist()
    discoveries = _discoveries(seen, n)
    unscored = 0 if seen.phase[0] == OVER else sum(value or 0 for value in discoveries)
    scored = seen.round[0] + (seen.phase[0] in (model.Phase.HOUSE, OVER))
    has_ship = not automaton and not seen.own_ship[0, n]
    return Player(
        seat=seat,
        name="Automaton" if automaton else COLOURS[seat],
        automaton=automaton,
        score=int(seen.score[0, n]) + unscored,
        hand=tuple(None if tile == HIDDEN_TILE else tiles[tile] for tile in hand if tile),
        tokens=tuple(token for token, held in zip(TOKENS, seen.tokens[0, n], strict=True) if held),
        has_ship=has_ship,
        can_land=has_ship or bool(seen.grey_ships[0]),
        ship_points=int(seen.ship_points[0, n]),
        landed=tuple((seen.landed[0, n] > 0).tolist()),
        houses=tuple(_houses(seen, board, n, seat)),
        houses_left=seen.rules.numbers.houses - int(seen.houses_built[0, n]),
        houses_allowed=0 if _has_built(seen, n) else int(seen.houses_allowed[0, n]),
        discoveries=discoveries,
        cards=tuple((role, cards[card]) for role, card in _roles(seen, n) if card),
        shown=tuple(tuple(cards[c] for c in row if c) for row in seen.revealed[0, n, :scored]),
    )


def _has_built(seen: Observation, n: int) -> bool:
    """Whether a seat's go in the scoring has passed."""
    lander, mover, seats = int(seen.lander[0]), int(seen.seat[0]), seen.rules.seats
    scoring = bool(seen.phase[0] == model.Phase.HOUSE)
    return scoring and (n - lander) % seats < (mover - lander) % seats


def is_last_round(seen: Observation) -> bool:
    """Also while the turns that must still come before a landing will leave too few tiles."""
    left = max(int(seen.pile_size[0]) - int(seen.navigation[0]), 0)
    return left < seen.rules.numbers.navigation or bool(model.is_last_round(seen)[0])


def _discoveries(seen: Observation, n: int) -> tuple[int | None, ...]:
    won = seen.discovered[0, n].nonzero()[0]
    if n == 0:
        return tuple(seen.discovery_values[0, won].tolist())
    if seen.phase[0] == OVER and len(won):  # an observation holds only their sum
        return (int(seen.discovery_points[0, n]),)
    return (None,) * len(won)


def _houses(seen: Observation, board: Board, n: int, seat: int) -> Iterator[House]:
    cards, won = model.cards(seen.rules), seen.discovered[0, n]
    values = seen.discovery_values[0, won].tolist() if n == 0 else [None] * won.sum()
    for house in range(seen.houses_built[0, n]):
        round_, counts = int(seen.house_round[0, n, house]), board.sites[seat, house]
        reward = seen.revealed[0, n, round_, len(seen.rules.decks) - 1]
        discovered = bool(values and cards.discovers(reward, counts))  # tokens can run out
        discovery = values.pop(0) if discovered else None
        island = board.region_name(int(seen.house_region[0, n, house]))
        points = int(seen.house_points[0, n, house])
        yield House(round_ + 1, island, named(counts), points, discovered, discovery)


def _roles(seen: Observation, n: int) -> list[tuple[str, int]]:
    round_ = int(seen.round[0])
    if seen.phase[0] == OVER:
        return [("played", card) for card in seen.revealed[0, n, round_]]
    if n == 0:
        offered = seen.cards[0][seen.played[0] == 0].ravel()
        kept = () if is_last_round(seen) else seen.kept[0]
        roles = {"plays": seen.played[0], "keeps": kept, "offered": offered}
        return [(role, card) for role, cards in roles.items() for card in cards]
    return [("plays", card) for card in seen.revealed[0, n, round_]]


@dataclass(frozen=True)
class Outlook:
    """What a house on an island would come to for the observer."""

    buildable: bool  # if the round were scored now
    has_house: bool  # one of the observer's
    lacks: dict[str, int]  # the least that the island must gain to take a house
    pays: int
    discovers: bool  # the house would also win a discovery token


def outlooks(seen: Observation, board: Board) -> dict[str, Outlook]:
    """By the island's name. There are none while the observer has no cards in play."""
    islands, cards, sites = model.islands(seen), model.cards(seen.rules), model.house_sites(seen)
    mission, reward = (card[islands.row] for card in model.played_cards(seen))
    if not reward.any() or seen.phase[0] == model.Phase.OVER:
        return {}
    lacks, pays = cards.lacks(mission, islands.counts), cards.pays(reward, islands.counts)
    any_left = seen.discoveries_won[0] < len(seen.rules.component_set.discovery_tokens)
    discovers = cards.discovers(reward, islands.counts) & any_left
    return {
        board.region_name(number): Outlook(
            buildable=number in sites.number and not _has_built(seen, 0),
            has_house=bool(islands.has_house[0, n]),
            lacks=named(lacks[:, n]),
            pays=int(pays[n]),
            discovers=bool(discovers[n]),
        )
        for n, number in enumerate(islands.number.tolist())
    }


class Drawable(Protocol):
    """What a picture needs of a `Game`."""

    @property
    def rules(self) -> Rules: ...
    def observe(self, seat: int | None = None) -> Bytes: ...
    def deal(self) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Position:
    rules: Rules
    observer: int | None  # None in the view of `ALL`
    seat: int
    phase: str
    deck: str  # the one that is being chosen from
    ending: str | None
    round: int  # from 1
    last_round: bool
    navigation: int
    pile_size: int
    grey_ships: int
    ship_fits: bool  # anywhere
    must_discard: bool  # the observer is to place a tile, and none fits
    market: tuple[Tile, ...]
    board: Board
    players: tuple[Player, ...]  # by seat
    outlooks: dict[str, Outlook]  # by island, for the observer
    upcoming: tuple[Tile, ...] = ()  # the top of the pile, in the view of `ALL`

    @property
    def watchers(self) -> list[Player]:
        """Those to whom the rules' `reveal` shows cards. The automaton has none to show."""
        return [] if self.rules.solo else [self.players[int(seat)] for seat in self.rules.reveal]

    @property
    def face_up(self) -> list[Player]:
        return [self.players[int(seat)] for seat in self.rules.face_up]


def check_seat(seat: object, entry: str, rules: Rules) -> int | str:
    """Whose knowledge a picture shows: a player's seat, or `ALL`."""
    if not isinstance(seat, str):
        return checks.whole(seat, entry, 0, rules.players - 1)
    if seat.lower() != ALL:
        raise InvalidInput(f"{entry}: must be a seat's number or {ALL!r}, not {checks.show(seat)}")
    return ALL


def position_of(
    game: Drawable, seat: int | str | None = None, names: Sequence[str] = ()
) -> Position:
    """What a seat knows. `ALL` is privileged: it adds the secrets. `names` say who plays."""
    if not isinstance(getattr(game, "seat", None), int):  # a batch has an array of seats
        hint = "si.Game.imagine(rules, observation) makes one from an observation"
        raise InvalidInput(f"game: must be one Game, not {type(game).__name__}; {hint}")
    rules = game.rules
    seat = None if seat is None else check_seat(seat, "seat", rules)
    position = read(Observation(rules, game.observe(None if isinstance(seat, str) else seat)))
    players = list(position.players)
    if seat == ALL or position.phase == "over":
        for n in range(rules.players):
            own = read_player(Observation(rules, game.observe(n)), position.board, n)
            # At the end the discovery tokens are public, but an observation holds only their sum.
            public = replace(players[n], houses=own.houses, discoveries=own.discoveries)
            players[n] = own if seat == ALL else public
    if checks.items(names, "names", 0, rules.seats):
        checks.count(names, "names", rules.players, rules.seats)
        for n in range(rules.players):
            players[n] = replace(players[n], agent=checks.instance(names[n], "names", str))
    if seat == ALL:
        tiles = {tile.name: tile for tile in rules.component_set.tiles}
        pile = game.deal()["tiles"][len(tiles) - position.pile_size :]
        upcoming = tuple(tiles[name] for name in pile[:_UPCOMING])
        position = replace(position, observer=None, outlooks={}, upcoming=upcoming)
    return replace(position, players=tuple(players))


def read(seen: Observation) -> Position:
    board, hand = Board(seen), seen.hand[seen.hand > 0]
    placing = not seen.seat[0] and seen.phase[0] in (model.Phase.SETUP, model.Phase.PLACE)
    return Position(
        rules=seen.rules,
        observer=board.seats[0],
        seat=board.seats[int(seen.seat[0])],
        phase=PHASES[int(seen.phase[0])],
        deck=seen.rules.decks[int(seen.deck[0])],
        ending=ENDINGS[int(seen.ending[0])],
        round=int(seen.round[0]) + 1,
        last_round=is_last_round(seen),
        navigation=int(seen.navigation[0]),
        pile_size=int(seen.pile_size[0]),
        grey_ships=int(seen.grey_ships[0]),
        ship_fits=bool(((seen.cells & SHIP_CLASH) == 0).any()),
        must_discard=placing and not len(model.placings(seen, 0 * hand, hand)[0]),
        market=tuple(model.tiles(seen.rules)[tile] for tile in seen.market[0] if tile),
        board=board,
        players=tuple(read_player(seen, board, seat) for seat in range(seen.rules.seats)),
        outlooks=outlooks(seen, board),
    )
