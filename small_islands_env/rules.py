"""The options of a game."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from small_islands_env._plumbing import checks, files
from small_islands_env._plumbing.checks import InvalidInput
from small_islands_env.components import BUILT_IN, Components, load_components
from small_islands_env.components.load import Source
from small_islands_env.components.model import DIFFICULTIES, Board, Numbers

MODES = ("normal", "advanced")
KEYS = ("players", "mode", "components", "house_spots", "difficulty", "reveal", "face_up")
_SEAT_LISTS = ("reveal", "face_up")


@dataclass(frozen=True)
class Rules:
    """Everything that is settled before a game is dealt.

    players: 1 to 4. One player meets the solo automaton.
    mode: "normal" (objectives) or "advanced" (missions, rewards and discovery tokens).
    components: a built-in name, a path, or a file's content. A file is read once, here.
    house_spots: whether an island's spots limit its houses.
    difficulty: the automaton's head start: "easy", "medium" or "hard".
    reveal: seats, or "all", that see their rivals' played cards from a round's first turn on.
    face_up: seats, or "all", whose played cards everyone sees from then on, as they know.
    """

    players: int = 2
    mode: str = "normal"
    components: Source = "standard-1"
    house_spots: bool = True
    difficulty: str = "medium"
    reveal: Sequence[int] | str = ()  # once checked, a tuple of seats
    face_up: Sequence[int] | str = ()

    def __post_init__(self) -> None:
        source = self.components
        built_in = isinstance(source, str) and source in BUILT_IN
        checked = {
            "players": checks.whole(self.players, "players", 1, 4),
            "mode": checks.word(self.mode, "mode", MODES),
            "house_spots": checks.flag(self.house_spots, "house_spots"),
            "difficulty": checks.word(self.difficulty, "difficulty", DIFFICULTIES),
            "components": source if built_in else load_components(source),
        }
        for key, value in checked.items():
            object.__setattr__(self, key, value)
        for key in _SEAT_LISTS:
            object.__setattr__(self, key, _seats(getattr(self, key), key, self.players))
        named = isinstance(source, str | os.PathLike) and "\n" not in str(source)
        with files.naming(source if named else "components"):
            self._check_components_suffice()

    def _check_components_suffice(self) -> None:
        components, numbers, players = self.component_set, self.numbers, self.players
        if self.solo and components.is_variant:
            raise InvalidInput("solo: a set with the table [rules] or [board] has no solo game")
        if self.solo and not components.solo:
            raise InvalidInput("solo: the table is missing, and a game for one player needs it")
        for deck in self.decks:
            cards = len(components.deck(deck))
            if cards < numbers.cards * players:
                raise InvalidInput(
                    f"{deck}: has {cards} cards, and {self.mode} mode "
                    f"needs {numbers.cards * players} with players = {players}"
                )
        drawn = numbers.hand * players + numbers.market
        if len(components.tiles) < drawn:
            raise InvalidInput(
                f"tiles: has {len(components.tiles)} tiles, and the hands and the market "
                f"need {drawn} with players = {players}"
            )

    @cached_property
    def component_set(self) -> Components:
        return load_components(self.components)

    @cached_property
    def numbers(self) -> Numbers:
        """The game's numbers: rounds, navigation, hand, market, cards, houses and so on."""
        return self.component_set.numbers

    @cached_property
    def board(self) -> Board:
        """Where the starting tiles lie, if they are fixed, and the cells that moves may use."""
        return self.component_set.board

    @cached_property
    def grey_ships(self) -> int:
        """The ships that anyone may land: one for each round beyond the players' own."""
        return max(self.numbers.rounds - self.players, 0)

    @cached_property
    def solo(self) -> bool:
        return self.players == 1

    @cached_property
    def seats(self) -> int:
        """The players, and the automaton if there is one."""
        return max(self.players, 2)

    @cached_property
    def decks(self) -> tuple[str, ...]:
        return ("objectives",) if self.mode == "normal" else ("missions", "rewards")

    def to_dict(self) -> dict[str, Any]:
        """The `rules` of a record. A set that is not built in is written out whole."""
        content = {key: getattr(self, key) for key in KEYS if key not in _SEAT_LISTS}
        # These are no rules of the game, so a plain game's record does not mention them.
        content |= {key: list(seats) for key in _SEAT_LISTS if (seats := getattr(self, key))}
        if isinstance(self.components, Components):
            content["components"] = self.components.content()
        return content

    @classmethod
    def from_dict(cls, content: Mapping[str, Any]) -> "Rules":
        """Read `to_dict`'s form. It names no path, so stored rules cannot open a file."""
        checks.keys(content, "rules", KEYS)
        with files.naming("rules"):
            if not isinstance(content.get("components", {}), Mapping):
                checks.one_of(content["components"], "components", BUILT_IN)
            return cls(**content)

    def summary(self) -> str:
        """The rules in a few words, for a heading."""
        parts = [f"Solo ({self.difficulty})" if self.solo else f"{self.players} players"]
        parts.append(f"{self.mode} mode")
        if self.components != Rules().components:
            parts.append(f"components {self.component_set.name}")
        if not self.house_spots:
            parts.append("no house spots")
        if self.reveal:
            parts.append(f"cards revealed to seat {' and '.join(map(str, self.reveal))}")
        if self.face_up:
            parts.append(f"cards of seat {' and '.join(map(str, self.face_up))} face up")
        return ", ".join(parts)


def _seats(value: object, key: str, players: int) -> tuple[int, ...]:
    if isinstance(value, str):
        word = checks.word(value, key, ("all", "none"))
        return tuple(range(players)) if word == "all" else ()
    value = [value] if isinstance(value, int) else value
    if not isinstance(value, list | tuple | set | range):
        raise InvalidInput(f"{key}: must be a list of seats or 'all', not {checks.show(value)}")
    return tuple(sorted({checks.whole(seat, key, 0, players - 1) for seat in value}))
