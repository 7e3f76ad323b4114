"""What a seat holds and has done, read from an observation."""

from collections.abc import Iterator
from dataclasses import dataclass

from small_islands_env import model
from small_islands_env.components import TOKENS, Card, Tile
from small_islands_env.engine.constants import AUTOMATON, HIDDEN_TILE, OVER
from small_islands_env.observation import Observation
from small_islands_env.render.pieces import Board, named

COLOURS = ("Red", "White", "Yellow", "Purple")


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
    name: str
    automaton: bool
    score: int  # with the discovery tokens whose value is known
    hand: tuple[Tile | None, ...]  # None for a hidden tile
    tokens: tuple[str, ...]
    has_ship: bool
    ship_points: int
    landed: tuple[bool, ...]  # by round
    houses: tuple[House, ...]
    houses_allowed: int  # for the rest of this round
    discoveries: tuple[int | None, ...]  # None for a secret value
    cards: tuple[tuple[str, Card], ...]  # each with its role: "offered", "plays", "keeps", "played"
    shown: tuple[tuple[Card, ...], ...]  # the cards that it played in each round that was scored

    @property
    def houses_left(self) -> int:
        return model.HOUSES_PER_SEAT - len(self.houses)


def read_player(seen: Observation, board: Board, seat: int) -> Player:
    n = (seat - int(seen.observer[0])) % seen.rules.seats  # an observation counts from its observer
    tiles, cards = model.tiles(seen.rules), model.cards(seen.rules)
    automaton = seen.rules.solo and seat == AUTOMATON
    hand = (seen.open_hand[0, n] if n else seen.hand[0]).tolist()
    discoveries = _discoveries(seen, n)
    unscored = 0 if seen.phase[0] == OVER else sum(value or 0 for value in discoveries)
    scored = seen.round[0] + (seen.phase[0] in (model.Phase.HOUSE, OVER))
    return Player(
        seat=seat,
        name="Automaton" if automaton else COLOURS[seat],
        automaton=automaton,
        score=int(seen.score[0, n]) + unscored,
        hand=tuple(None if tile == HIDDEN_TILE else tiles[tile] for tile in hand if tile),
        tokens=tuple(token for token, held in zip(TOKENS, seen.tokens[0, n], strict=True) if held),
        has_ship=not automaton and not seen.own_ship[0, n],
        ship_points=int(seen.ship_points[0, n]),
        landed=tuple((seen.landed[0, n] > 0).tolist()),
        houses=tuple(_houses(seen, board, n, seat)),
        houses_allowed=int(seen.houses_allowed[0, n]),
        discoveries=discoveries,
        cards=tuple((role, cards[card]) for role, card in _roles(seen, n) if card),
        shown=tuple(tuple(cards[c] for c in row if c) for row in seen.revealed[0, n, :scored]),
    )


def is_last_round(seen: Observation) -> bool:
    """Also while the turns that must still come before a landing will leave too few tiles."""
    too_few = int(seen.pile_size[0]) - int(seen.navigation[0]) < model.NAVIGATION
    return too_few or bool(model.is_last_round(seen)[0])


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
