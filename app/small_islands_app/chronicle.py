"""A game together with every position that it went through."""

import copy
from collections.abc import Iterable, Sequence
from typing import Any, Self

from small_islands_env import Game, Observation, model
from small_islands_env._plumbing import files
from small_islands_env.typing import Array

PERSON = "human"  # among the names of who played
_AUTOMATON = 0, 1  # its row and seat in the player's observation


class Chronicle:
    """`positions[n]` is the game after n moves, and `moves[n]` is the move that was made there."""

    def __init__(self, start: Game, moves: Iterable[str] = ()) -> None:
        self._head = start.record()
        self.names: Sequence[str] = ()  # who played each seat, if that is known
        self.positions = [start]
        self.moves: list[str] = []
        self._answers: list[list[str]] = []  # by move: what the automaton did within it
        for move in moves:
            self.play(move)

    @classmethod
    def of(cls, game: Game) -> Self:
        return cls(Game(game.rules, deal=game.deal()), game.record()["moves"])

    @classmethod
    def load(cls, path: files.PathLike) -> Self:
        record = files.read_json(path)
        with files.naming(path):
            chronicle = cls.of(Game.from_record(record))
        if len(names := _names(record)) == chronicle.game.rules.players:
            chronicle.names = names
        return chronicle

    @property
    def game(self) -> Game:
        return self.positions[-1]

    def play(self, move: str) -> None:
        after = copy.copy(self.game)
        after.play(move)
        self._answers.append(_automatons_moves(self.game, after) if after.rules.solo else [])
        self.positions.append(after)
        self.moves.append(move)

    def until(self, moves: int) -> Self:
        """A copy that stops after so many moves."""
        shorter = copy.copy(self)
        shorter.positions, shorter.moves = self.positions[: moves + 1], self.moves[:moves]
        shorter._answers = self._answers[:moves]
        return shorter

    def log(self, seat: int | str) -> list[dict[str, Any]]:
        """Who made each move, and the move as a seat saw it; "all" sees everything."""
        log = []
        for before, move, answer in zip(self.positions, self.moves, self._answers, strict=False):
            secret = before.phase == "choose" and seat not in ("all", before.seat)
            told = "choose ? ?" if secret else move
            log.append({"seat": before.seat, "move": told, "automaton": answer})
        return log

    def record(self) -> dict[str, Any]:
        """Privileged until the game is over: it holds the deal."""
        return {**self._head, "moves": list(self.moves)}


def round_of(game: Game) -> int:
    """From 0."""
    return int(Observation(game.rules, game.observe()).round[0])


def _names(record: object) -> list[str]:
    """Who played, as the arena or the table noted it. Others' records may not say."""
    match record:
        case {"agents": list(names), "resolved": list(exact)} if len(names) == len(exact):
            return [f"{a}" if a == b else f"{a} ({b})" for a, b in zip(names, exact, strict=True)]
        case {"agents": list(names)}:
            return list(map(str, names))
        case {"table": {"seat": int(seat), "opponents": list(names)}}:  # a saved game of format 1
            return list(map(str, [*names[:seat], PERSON, *names[seat:]]))
    return []


def _automatons_moves(before: Game, after: Game) -> list[str]:
    """In notation. A record does not list them, so they are read from what has changed."""
    old, new = (Observation(game.rules, game.observe(0)) for game in (before, after))
    moves = []
    for tile in (new.played_at != old.played_at)[_AUTOMATON].nonzero()[0]:
        name, position = model.tiles(new.rules)[tile].name, new.tile_position[0, tile]
        placed = f"place {name} {_cell(position)} r{new.tile_rotation[0, tile]}"
        moves.append(placed if position else f"discard {name}")
    moves += [f"grey {_cell(at)}" for at in new.ships[0, (new.landed != old.landed)[_AUTOMATON]]]
    built = new.house_region[_AUTOMATON][(new.house_region != old.house_region)[_AUTOMATON]]
    return moves + [f"house {region_name(new, region)}" for region in built]


def region_name(seen: Observation, region: int) -> str:
    previous, tile = seen.region_tile[0, region - 1 : region + 1]
    return f"{_cell(seen.tile_position[0, tile])}{'b' if previous == tile else 'a'}"


def _cell(position: Array) -> str:
    return "{},{}".format(*model.coordinates(position))
