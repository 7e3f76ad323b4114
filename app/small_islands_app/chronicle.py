"""A game together with every position that it went through."""

import copy
from collections.abc import Iterable
from typing import Any, Self

from small_islands_env import Game
from small_islands_env.render.view import ALL, Position, position_of
from small_islands_env.toolkit import files


class Chronicle:
    """`positions[n]` is the game after n moves, and `moves[n]` is the move that was made there."""

    def __init__(self, start: Game, moves: Iterable[str] = ()) -> None:
        self._head = start.record()
        self.positions = [start]
        self.moves: list[str] = []
        for move in moves:
            self.play(move)

    @classmethod
    def of(cls, game: Game) -> Self:
        record = game.record()
        return cls(Game(game.rules, deal=record["deal"]), record["moves"])

    @classmethod
    def load(cls, path: files.PathLike) -> Self:
        return cls.of(Game.load(path))

    @property
    def game(self) -> Game:
        return self.positions[-1]

    def play(self, move: str) -> None:
        after = copy.copy(self.game)
        after.play(move)
        self.positions.append(after)
        self.moves.append(move)

    def until(self, moves: int) -> Self:
        """A copy that stops after so many moves."""
        shorter = copy.copy(self)
        shorter.positions, shorter.moves = self.positions[: moves + 1], self.moves[:moves]
        return shorter

    def view(self, moves: int, observer: int | None) -> Position:
        """The position after so many moves, as a seat knew it; None sees everything."""
        return position_of(self.positions[moves], ALL if observer is None else observer)

    def told(self, number: int, observer: int | None) -> str:
        """Move `number` (from 0) as a seat saw it; None sees everything."""
        before = self.positions[number]
        secret = before.phase == "choose" and observer not in (None, before.seat)
        return "choose ? ?" if secret else self.moves[number]

    def record(self) -> dict[str, Any]:
        """Privileged until the game is over: it holds the deal."""
        return {**self._head, "moves": list(self.moves)}
