"""A position as plain values. Every picture is drawn from a `Position`, and never from the game."""

from dataclasses import dataclass, replace
from typing import Any, Protocol

from small_islands_env import model
from small_islands_env._plumbing import checks
from small_islands_env._plumbing.checks import InvalidInput
from small_islands_env.components import Tile
from small_islands_env.engine.constants import ENDINGS, PHASES
from small_islands_env.observation import Observation
from small_islands_env.render.outlooks import Outlook, outlooks
from small_islands_env.render.pieces import Board
from small_islands_env.render.players import Player, is_last_round, read_player
from small_islands_env.rules import Rules
from small_islands_env.typing import Bytes

ALL = "all"  # in place of a seat: what they all know, and the top of the pile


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
    market: tuple[Tile, ...]
    board: Board
    players: tuple[Player, ...]  # by seat
    outlooks: dict[str, Outlook]  # by island, for the observer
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
    players = [read_player(own, position.board, seat) for seat, own in enumerate(seen)]
    players += position.players[len(players) :]  # the automaton
    tiles = {tile.name: tile for tile in game.rules.component_set.tiles}
    pile = game.deal()["tiles"][len(tiles) - position.pile_size :]
    upcoming = tuple(tiles[name] for name in pile[: model.HAND])
    return replace(position, observer=None, outlooks={}, players=tuple(players), upcoming=upcoming)


def _read(seen: Observation) -> Position:
    board = Board(seen)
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
        market=tuple(model.tiles(seen.rules)[tile] for tile in seen.market[0] if tile),
        board=board,
        players=tuple(read_player(seen, board, seat) for seat in range(seen.rules.seats)),
        outlooks=outlooks(seen, board),
    )
