"""Reading checkpoints of format 1, which came before the store. They are never written to.

`checkpoint.json` has the settings and a hash of each file of the agents. A file for each batch of
games has its totals, or else `answers`: `[seconds, replaced moves, *actions]` for each call.
"""

import json
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from small_islands_agents.arena.store import Games
from small_islands_agents.loading import CHAMPIONS, numbered
from small_islands_env import InvalidInput
from small_islands_env._plumbing import checks, files
from small_islands_env.typing import Bools, Index

_SEARCH = re.compile(r'["=[]\s*search\s*[",\]]', re.I)  # played otherwise when these were written


def find(folder: Path, settings: Mapping[str, Any], digests: Mapping[Path, str]) -> Path | None:
    """The folder, or a benchmark's folder in it, with these settings and no changed agent."""
    for file in [*folder.glob("checkpoint.json"), *folder.glob("match-*/checkpoint.json")]:
        theirs, read = _heading(file, file.stat().st_mtime_ns)
        unchanged = set(read.items()) <= {(path.name, digest) for path, digest in digests.items()}
        unchanged &= not _SEARCH.search(_plain(theirs.get("agents")))
        if unchanged and all(_is_same(theirs.get(key), now) for key, now in settings.items()):
            return file.parent
    return None


class OldBatch:
    def __init__(self, file: Path) -> None:
        self._file, self._saved = file, checks.mapping(files.read_json(file), str(file))
        self._answers = iter(checks.items(self._saved.get("answers", []), str(file), 0, 10**7))

    def totals(self, deal: Index, seating: Index, agents: int) -> Games | None:
        """The finished games without their moves, if that is what the file has."""
        if "scores" not in self._saved:
            return None
        shapes = {"scores": seating.shape, "moves": agents, "seconds": agents, "replaced": agents}
        try:
            found = {key: np.array(self._saved[key], float).reshape(shapes[key]) for key in shapes}
        except (KeyError, TypeError, ValueError):
            raise self._damaged() from None
        if not all(np.isfinite(array).all() for array in found.values()):
            raise self._damaged()
        return Games(deal, seating, actions=np.zeros((0, len(deal)), np.int16), **found)

    def next_answer(self, masks: Bools) -> tuple[int, Index] | None:
        """The replaced moves and the actions of the next call, while there are any."""
        if (answer := next(self._answers, None)) is None:
            return None
        try:
            _, replaced, *actions = answer
            if len(actions) == len(masks) and masks[np.arange(len(masks)), actions].all():
                return int(replaced), np.array(actions)
        except (TypeError, ValueError, IndexError):
            pass
        raise self._damaged()

    def _damaged(self) -> InvalidInput:
        return InvalidInput(f"{self._file}: does not fit its games; delete it to play them again")


@lru_cache(maxsize=256)
def _heading(file: Path, _modified: int) -> Iterable[Mapping[str, Any]]:
    content = files.read_json(file)
    with files.naming(file):
        checks.version(checks.mapping(content, "file").get("format"), "format", 1)
        return [checks.mapping(content.get(key), key) for key in ("settings", "files")]


def _is_same(stored: object, now: object) -> bool:
    return numbered(_plain(stored), "champion-2") == numbered(_plain(now), CHAMPIONS["champion"])


def _plain(setting: object) -> str:
    """As it was stored, and without the names that agents were given."""
    return re.sub(r',name=[^,"]*"', '"', json.dumps(setting, sort_keys=True))
