"""The records of games that were played in a batch."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from small_islands_env import Batch, InvalidInput
from small_islands_env.games import notation
from small_islands_env.games.game import RECORD_FORMAT
from small_islands_env.toolkit import files
from small_islands_env.typing import Index

Record = dict[str, Any]


def write_down(batch: Batch, history: Sequence[Index]) -> list[Record]:
    """Play the actions [G] of each step in newly dealt games, and return the games' records."""
    rules = batch.rules.to_dict()
    records: list[Record] = [
        {"format": RECORD_FORMAT, "rules": rules, "deal": batch.deal(game), "moves": []}
        for game in range(len(batch))
    ]
    for actions in history:
        for game in np.flatnonzero(~batch.done).tolist():
            records[game]["moves"].append(notation.spell(batch._state, game, int(actions[game])))
        batch.step(actions)
    return records


class RecordFolder:
    """A folder that gets a file for each game, and held none before."""

    def __init__(self, path: files.PathLike) -> None:
        self._folder, self._count = Path(path).expanduser(), 0
        if self._folder.exists() and not self._folder.is_dir():
            raise InvalidInput(f"{path}: is not a folder")
        if any(self._folder.glob("game-*.json")):
            raise InvalidInput(f"{path}: already holds records; choose another folder")

    def add(self, records: Sequence[Record]) -> None:
        for record in records:
            self._count += 1
            file = self._folder / f"game-{self._count:05}.json"
            files.write_whole(file, json.dumps(record) + "\n")
