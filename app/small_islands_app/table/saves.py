"""Saved games: records with two more keys, `table` (who played) and `undos`."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from small_islands_app import outputs
from small_islands_app.chronicle import Chronicle
from small_islands_env import Game, render
from small_islands_env._plumbing import checks, files

DEFAULT_PATH = Path("games/game.json")


@dataclass(frozen=True)
class Save:
    path: Path
    chronicle: Chronicle
    seat: int = 0  # the person's
    opponents: tuple[str, ...] = ()  # for the other seats, rising
    undos: tuple[tuple[int, int], ...] = ()  # the number of moves before and after each undo

    @property
    def seating(self) -> dict[int, str]:
        seats = (seat for seat in range(self.chronicle.game.rules.players) if seat != self.seat)
        return dict(zip(seats, self.opponents, strict=True))

    @cached_property
    def status(self) -> str:
        return str(render.parts(self.chronicle.game, self.seat)["status"])

    def record(self) -> dict[str, Any]:
        return {
            **self.chronicle.record(),
            "table": {"seat": self.seat, "opponents": self.opponents},
            "undos": [{"from": before, "to": after} for before, after in self.undos],
        }

    def write(self) -> None:
        files.write_whole(self.path, json.dumps(self.record()) + "\n")


def read(path: files.PathLike) -> Save:
    """Any record. One that the table did not write is left as it is, and goes on in a new file."""
    record = files.read_json(path)
    with files.naming(path):
        game = Game.from_record(record)
        if "table" not in record:
            return Save(unused(), Chronicle.of(game), game.seat)
        table = checks.keys(record["table"], "table", ("seat", "opponents"), ("seat", "opponents"))
        return Save(
            Path(path).expanduser(),
            Chronicle.of(game),
            checks.whole(table["seat"], "table.seat", 0, game.rules.players - 1),
            tuple(map(str, checks.items(table["opponents"], "table.opponents", 0, 3))),
            tuple(map(_undo, checks.items(record.get("undos", []), "undos", 0, 100_000))),
        )


def unused(like: Path = DEFAULT_PATH) -> Path:
    """`like`, or if that exists, the first free name of game.json, game-2.json, …"""
    unnumbered = like.with_stem(re.sub(r"(?<=.)-\d+$", "", like.stem))
    return outputs.unused(unnumbered) if like.exists() else like


def _undo(raw: object) -> tuple[int, int]:
    undo = checks.keys(raw, "undos", ("from", "to"), ("from", "to"))
    before = checks.whole(undo["from"], "undos, from", 1, 1_000)
    return before, checks.whole(undo["to"], "undos, to", 0, before - 1)
