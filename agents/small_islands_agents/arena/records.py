"""The records of games that were played in a batch."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from small_islands_agents.decisions.rows import replay
from small_islands_env import Batch, Game, InvalidInput
from small_islands_env._plumbing import files
from small_islands_env.typing import Array, Index

Record = dict[str, Any]


def write_down(batch: Batch, history: Sequence[Index], agents: Array) -> list[Record]:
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
    """A folder that gets a file for each game, and held none before, unless a match resumes."""

    def __init__(self, path: files.PathLike, *, resume: bool = False) -> None:
        self._folder, self._count = Path(path).expanduser(), 0
        if self._folder.exists() and not self._folder.is_dir():
            raise InvalidInput(f"{path}: is not a folder")
        if not resume and any(self._folder.glob("game-*.json")):
            raise InvalidInput(f"{path}: already holds records; choose another folder")

    def add(self, records: Sequence[Record]) -> None:
        for record in records:
            self._count += 1
            files.write_whole(
                self._folder / f"game-{self._count:05}.json", f"{json.dumps(record)}\n"
            )
