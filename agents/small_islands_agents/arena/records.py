"""The records of games that were played in a batch."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from small_islands_env import Batch, Game, InvalidInput, Observation
from small_islands_env._plumbing import files
from small_islands_env.model import Moves
from small_islands_env.typing import Array, Index

Record = dict[str, Any]


def replay(batch: Batch, history: Iterable[Index]) -> Iterator[Moves]:
    """Play the actions [G] of each step, yielding first the moves of the unfinished games."""
    for actions in history:
        if (games := np.flatnonzero(~batch.done)).size:
            seen = Observation(batch.rules, batch.observe())
            yield Moves(seen, games, actions[games].astype(np.intp))
            batch.step(actions)


def write_down(batch: Batch, history: Iterable[Index], agents: Array) -> list[Record]:
    """Play the actions [G] of each step in newly dealt games. `agents` [G, seats] are names."""
    blank = Game(batch.rules).record()
    records = [
        blank | {"deal": batch.deal(game), "moves": [], "agents": names}
        for game, names in enumerate(agents.tolist())
    ]
    for moves in replay(batch, history):
        for game, move in zip(moves.row, moves.notation(), strict=True):
            records[game]["moves"].append(move)
    return records


class RecordFolder:
    """Gets a file for each game. A record that is there already is never replaced."""

    def __init__(self, path: files.PathLike, *, resumes: bool) -> None:
        self._folder, self._count = Path(path).expanduser(), 0
        files.check_writable(self._folder / "game-00001.json")
        if not resumes and any(self._folder.glob("game-*.json")):
            raise InvalidInput(f"{path}: already holds records; choose another folder")

    def add(self, records: Sequence[Record]) -> None:
        named = {
            self._folder / f"game-{number:05}.json": json.loads(json.dumps(record))
            for number, record in enumerate(records, self._count + 1)
        }
        for file in [file for file in named if file.exists()]:
            there, record = files.read_json(file), named.pop(file)
            keys = ("rules", "deal", "moves")
            if not isinstance(there, dict) or any(there.get(key) != record[key] for key in keys):
                raise InvalidInput(f"{file}: is a game of another match; choose another folder")
        for file, record in named.items():
            files.write_whole(file, json.dumps(record) + "\n")
        self._count += len(records)
