"""A game together with every position that it went through."""

import copy
from collections.abc import Iterable
from typing import Any, Self

from small_islands_env import Game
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
        return cls(Game(game.rules, deal=game.deal()), game.record()["moves"])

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

    def log(self, seat: int | str) -> list[dict[str, Any]]:
        """Who made each move, and the move as a seat saw it; "all" sees everything."""
        log = []
        for before, move in zip(self.positions, self.moves, strict=False):
            secret = before.phase == "choose" and seat not in ("all", before.seat)
            log.append({"seat": before.seat, "move": "choose ? ?" if secret else move})
        return log

    def record(self) -> dict[str, Any]:
        """Privileged until the game is over: it holds the deal."""
        return {**self._head, "moves": list(self.moves)}
