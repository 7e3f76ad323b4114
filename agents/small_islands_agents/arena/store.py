"""The one store of games, keyed by content.

A store is a folder. In it, each match has a folder that is named after a hash of its rules, its
seed and its agents' fingerprints:

    match.json         what that hash stands for
    FIRST-END.npz      the finished games of these deals
    FIRST-END.answers  paid and slow answers in unfinished games, a line of JSON for each

Files are only added, whole, so workers and commands share a store without a lock, and what is
damaged is played again.
"""

import hashlib
import io
import json
import os
import re
import secrets
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Lock
from typing import Any, Self

import numpy as np

from small_islands_agents.interfaces.agent import derive_seed
from small_islands_env import InvalidInput
from small_islands_env._plumbing import checks, files
from small_islands_env.typing import Array, Index

STORE_FORMAT = 2
_HEADING = "match.json"
_DEALS = re.compile(r"(?:deals-)?(\d+)-(\d+)\.(?:npz|answers|json)")
_OWN_FILES = re.compile(rf"{_DEALS.pattern}|(match|checkpoint|(games|kept)-\w+)\.json|\..*\.part")


@dataclass(frozen=True)
class Games:
    """G finished games, which were played side by side."""

    deal: Index  # [G]
    seating: Index  # [G, seats] positions among the agents; the solo automaton follows them
    scores: Array  # [G, seats]
    actions: Array  # [steps, G]; no steps where the moves were not kept
    moves: Array  # [agents] those that were timed
    seconds: Array  # [agents]
    replaced: Array  # [agents] moves that were made in place of a bad reply

    def first(self, count: int) -> "Games":
        """Replaced moves are not known by game, so these games get their share."""
        replaced = np.ceil(self.replaced * count / len(self.deal))
        by_game = {key: getattr(self, key)[:count] for key in ("deal", "seating", "scores")}
        return replace(self, **by_game, actions=self.actions[:, :count], replaced=replaced)


class Store:
    """Nothing is written before there is something to keep."""

    def __init__(self, folder: files.PathLike) -> None:
        if not isinstance(folder, str | os.PathLike) or not os.fspath(folder):
            raise InvalidInput(f"{checks.show(folder)} is not the path of a folder")
        self.folder = Path(folder).expanduser().absolute()
        if os.path.isfile(self.folder):
            raise InvalidInput(f"{folder}: is a file, and games are saved in a folder")

    @classmethod
    def named(cls, folder: files.PathLike) -> Self:
        """One that the user asked for, and that therefore must be writable."""
        files.check_writable((store := cls(folder)).folder / _HEADING)
        return store

    @classmethod
    def of_command(cls, stem: Path, command: object, *, resume: bool) -> Self:
        """A folder that no other run has; or, to resume, the fullest one of the same command."""
        prefix = f"{stem.name}-{derive_seed(repr(command)):08x}-"
        if earlier := list(stem.parent.glob(f"{prefix}*.checkpoint/")):
            fullest = max(earlier, key=lambda old: sum(f.stat().st_size for f in old.rglob("*")))
            if resume:
                return cls(fullest)
            warnings.warn(f"starting anew; --resume would go on from {fullest}", stacklevel=2)
        return cls(stem.with_name(f"{prefix}{secrets.token_hex(3)}.checkpoint"))

    def kept(self, key: object, compute: Callable[[], Any]) -> Any:
        """What `compute` gives, worked out only once for a key. Both must suit JSON."""
        file = self.folder / f"kept-{_hashed(key)}.json"
        with suppress(OSError, ValueError):
            return json.loads(file.read_bytes())
        text = json.dumps(compute())
        with _or_unsaved(self.folder):
            files.write_whole(file, text)
        return json.loads(text)

    def holds_more_than(self, matches: int, deals: int) -> bool:
        """Whether it has games beyond so many matches of so many deals each."""
        ends = (max((r.stop for r in ranges_in(f)), default=0) for f in self.folder.glob("**/"))
        held = [end for end in ends if end]
        return len(held) > matches or max(held, default=0) > deals

    def remove(self) -> None:
        """Delete the store's own files, and its folders if nothing else is in them."""
        for path in [*sorted(self.folder.rglob("*"), reverse=True), self.folder]:
            with suppress(OSError):
                if path.is_dir():
                    path.rmdir()
                elif _OWN_FILES.fullmatch(path.name):
                    path.unlink()


class SavedMatch:
    """One match's part of a store."""

    def __init__(self, store: Store, content: Mapping[str, Any]) -> None:
        self._heading = {"format": STORE_FORMAT, **content}
        self._folder = store.folder / _hashed(self._heading)

    def ranges(self) -> list[range]:
        """The deals that were played side by side, to the end or not."""
        return ranges_in(self._folder)

    def read(self, deals: range, deal: Index, seating: Index) -> Games | None:
        """These games, if they were finished: by themselves, or as the first of more."""
        found = ranges_in(self._folder, f"{deals.start}-*.npz")
        for stop in sorted(stored.stop for stored in found if stored.stop >= deals.stop):
            file = self._file(range(deals.start, stop), "npz")
            try:
                with file.open("rb") as stream, np.load(stream) as arrays:
                    games = Games(**arrays).first(len(deal))
                if np.array_equal(games.deal, deal) and np.array_equal(games.seating, seating):
                    return games
            except Exception:  # NumPy, zipfile and zlib each have several for a damaged file
                pass
            warnings.warn(f"{file} is damaged, so its games are played again", stacklevel=2)
        return None

    def write(self, deals: range, games: Games) -> None:
        content = io.BytesIO()
        np.savez_compressed(content, **vars(games))
        with _or_unsaved(self._folder.parent):
            files.write_whole(self._begun(deals, "npz"), content.getvalue())
            self._file(deals, "answers").unlink(missing_ok=True)

    def answers(self, deals: range, agents: int) -> list["Answers"]:
        """For each agent, with what it answered in these games before they were stopped."""
        lock = Lock()

        def append(*entry: object) -> None:
            line = f"\n{json.dumps(entry)}"  # a full disk may have cut the last one short
            with (
                lock,
                _or_unsaved(self._folder.parent),
                self._begun(deals, "answers").open("a") as file,
            ):
                file.write(line)

        found = [Answers(number, append) for number in range(agents)]
        for file in sorted(self._folder.glob(f"{deals.start}-*.answers")):
            for line in file.read_bytes().splitlines():
                with suppress(ValueError, TypeError, IndexError):
                    number, key, text = json.loads(line)
                    found[number].earlier[key].append(text)
        return found

    def _file(self, deals: range, suffix: str) -> Path:
        return self._folder / f"{deals.start}-{deals.stop}.{suffix}"

    def _begun(self, deals: range, suffix: str) -> Path:
        if not (self._folder / _HEADING).exists():
            files.write_whole(self._folder / _HEADING, json.dumps(self._heading, indent=1))
        return self._file(deals, suffix)


class Answers:
    """One agent's paid or slow answers. Each is on disk as soon as it is set."""

    def __init__(self, agent: int, append: Callable[..., None]) -> None:
        self._agent, self._append = agent, append
        self.earlier: defaultdict[str, list[str]] = defaultdict(list)
        self.recalled = 0

    def get(self, key: str) -> str | None:
        """Only from earlier runs and only once, so that saving changes no game."""
        if not self.earlier.get(key):
            return None
        self.recalled += 1
        return self.earlier[key].pop(0)

    def __setitem__(self, key: str, text: str) -> None:
        self._append(self._agent, key, text)


def _hashed(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:24]


def ranges_in(folder: Path, pattern: str = "*") -> list[range]:
    names = (_DEALS.fullmatch(file.name) for file in folder.glob(pattern))
    return [range(int(name[1]), int(name[2])) for name in names if name]


@contextmanager
def _or_unsaved(folder: Path) -> Iterator[None]:
    """The games go on if they cannot be saved."""
    try:
        yield
    except (InvalidInput, OSError) as error:
        cause = getattr(error, "strerror", None) or str(error).rpartition("written: ")[2]
        warnings.warn(f"games are not being saved in {folder}: {cause}", stacklevel=1)
