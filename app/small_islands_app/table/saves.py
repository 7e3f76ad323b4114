"""Saved games, and their list. A saved game is a record with `agents`, `table` and `undos`."""

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from small_islands_agents.loading import CHAMPIONS, identify, name_of
from small_islands_app import outputs
from small_islands_app.chronicle import PERSON, Chronicle, round_of
from small_islands_env import Game, InvalidInput, Rules, model
from small_islands_env._plumbing import checks, files

FORMAT = 2  # of the key `table`
DEFAULT_PATH = Path("games/game.json")
Json = dict[str, Any]


@dataclass(frozen=True)
class Opponent:
    spec: str  # resolved: "champion-2", not "champion"
    fingerprint: str | None  # format 1 has none, and its specs are as they were typed

    @classmethod
    def of(cls, spec: str, rules: Rules) -> Self:
        identity = identify(spec, rules)
        return cls(identity.name if name_of(spec) == spec else spec, identity.fingerprint)

    @property
    def name(self) -> str:
        return name_of(self.spec)

    @property
    def version(self) -> str | None:
        """None where the name says all, as those agents never change, or where nothing is known."""
        return None if self.spec in ("random", "greedy", *CHAMPIONS.values()) else self.fingerprint


@dataclass(frozen=True)
class Seating:
    seat: int = 0  # the person's
    opponents: tuple[Opponent, ...] = ()  # for the other seats, rising
    since: int = 0  # so many moves had been made when these players sat down

    @property
    def specs(self) -> list[str]:
        return [opponent.spec for opponent in self.opponents]

    @property
    def names(self) -> list[str]:
        """Who plays each seat."""
        names = [opponent.name for opponent in self.opponents]
        names.insert(self.seat, PERSON)
        return [f"{name} from move {self.since + 1}" if self.since else name for name in names]


@dataclass(frozen=True)
class Save:
    path: Path
    chronicle: Chronicle
    seating: Seating = Seating()
    undos: tuple[tuple[int, int], ...] = ()  # the number of moves before and after each undo

    def seated(self, seat: int, specs: Sequence[str]) -> Self:
        """With these players. If others began the game, it goes on in a new file."""
        known = {spec: Opponent.of(spec, self.chronicle.game.rules) for spec in set(specs)}
        opponents, before = tuple(known[spec] for spec in specs), self.seating
        same = (seat, len(opponents)) == (before.seat, len(before.opponents)) and all(
            old.version == new.fingerprint if old.version else old.spec == new.spec
            for old, new in zip(before.opponents, opponents, strict=True)
        )
        if same and self.path.exists():
            return replace(self, seating=Seating(seat, opponents, before.since))
        seating = Seating(seat, opponents, len(self.chronicle.moves))
        return replace(self, path=unused(self.path), seating=seating)

    def record(self) -> Json:
        table = {
            "format": FORMAT,
            "seat": self.seating.seat,
            "opponents": self.seating.specs,
            "fingerprints": [opponent.fingerprint for opponent in self.seating.opponents],
            "since": self.seating.since,
        }
        undos = [{"from": before, "to": after} for before, after in self.undos]
        more = {"agents": self.seating.names, "table": table, "undos": undos}
        return self.chronicle.record() | more

    def write(self) -> None:
        files.write_whole(self.path, json.dumps(self.record()) + "\n")


def read(path: files.PathLike) -> Save:
    """Any record. One that the table did not write is left as it is, and goes on in a new file."""
    record = files.read_json(path)
    with files.naming(path):
        game = Game.from_record(record)
        if "table" not in record:
            return Save(unused(), Chronicle.of(game), Seating(game.seat))
        undos = tuple(map(_undo, checks.items(record.get("undos", []), "undos", 0, 100_000)))
        seating = _seating(record["table"], game.rules.players)
        return Save(Path(path).expanduser(), Chronicle.of(game), seating, undos)


def unused(like: Path = DEFAULT_PATH) -> Path:
    """`like`, or if that exists, the first free name of game.json, game-2.json, …"""
    unnumbered = like.with_stem(re.sub(r"(?<=.)-\d+$", "", like.stem))
    return outputs.unused(unnumbered) if like.exists() else like


def _seating(raw: object, players: int) -> Seating:
    checks.version(checks.mapping(raw, "table").get("format", 1), "table.format", FORMAT)
    required = ("seat", "opponents")
    table = checks.keys(raw, "table", (*required, "format", "fingerprints", "since"), required)
    rivals = players - 1
    specs = checks.items(table["opponents"], "table.opponents", rivals, rivals)
    prints = table.get("fingerprints", [None] * rivals)
    prints = checks.items(prints, "table.fingerprints", rivals, rivals)
    return Seating(
        checks.whole(table["seat"], "table.seat", 0, rivals),
        tuple(Opponent(str(s), str(p) if p else None) for s, p in zip(specs, prints, strict=True)),
        checks.whole(table.get("since", 0), "table.since", 0, 1_000),
    )


def _undo(raw: object) -> tuple[int, int]:
    undo = checks.keys(raw, "undos", ("from", "to"), ("from", "to"))
    before = checks.whole(undo["from"], "undos, from", 1, 1_000)
    return before, checks.whole(undo["to"], "undos, to", 0, before - 1)


def content_of(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def key_of(path: Path) -> str:
    """What a page calls a file as it is now, so that no page names a path."""
    stamp = ascii((path.resolve(), path.stat().st_mtime_ns))
    return hashlib.sha256(stamp.encode()).hexdigest()[:16]


def listed(*known: Path) -> dict[str, Json]:
    """The saved games at these paths and beside them, by their keys, the latest first."""
    found = {}
    for path in (path for one in known for path in (*one.parent.glob("*.json"), one)):
        with suppress(OSError, InvalidInput):  # not a saved game
            key = key_of(path)
            found[key] = _summary(path, key)
    return dict(sorted(found.items(), key=lambda item: -item[1]["modified"]))


def tally(games: Iterable[Json]) -> list[Json]:
    """For each agent, the finished games that it played from start to end."""
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for game in games:
        if game["outcome"] and not game["since"]:
            for rival in dict.fromkeys(game["against"]):
                counts[rival][game["outcome"]] += 1
    names = Counter(name for name, _ in counts)
    return [
        {"name": f"{name} (version {version})" if names[name] > 1 else name, **count}
        for (name, version), count in counts.items()
    ]


@lru_cache(maxsize=4096)
def _summary(path: Path, key: str) -> Json:
    record = checks.mapping(files.read_json(path), "record")
    table, game = checks.mapping(record.get("table"), "table"), Game.from_record(record)
    seating = _seating(table, game.rules.players)
    outcome, result = None, f"In round {round_of(game) + 1}"
    if game.done:
        own, lead = game.scores[seating.seat], model.leads(np.array(game.scores))[seating.seat]
        outcome = ("tied", "won", "lost")[np.sign(lead)]
        result = f"{outcome.capitalize()} {own} to {own - lead}"
    rivals = seating.opponents or (Opponent(f"automaton ({game.rules.difficulty})", None),)
    return {
        "key": key,
        "file": str(path),
        "modified": path.stat().st_mtime,
        "specs": seating.specs,
        "against": [(rival.name, (rival.version or "unknown")[:7]) for rival in rivals],
        "since": seating.since,
        "rules": game.rules.summary(),
        "outcome": outcome,
        "result": result,
    }
