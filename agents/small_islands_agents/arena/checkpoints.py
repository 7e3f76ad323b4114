"""Saving games as they are played, so that a match or a study can be resumed.

A checkpoint is a folder. It has a heading, which says what is being played, and a tape for each
batch of games, with the agents' answers in order. Resuming plays the tapes back.
"""

import hashlib
import json
import os
import secrets
import time
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from small_islands_agents.interfaces.agent import derive_seed
from small_islands_agents.loading import files_of
from small_islands_env import InvalidInput, Rules, layout
from small_islands_env._plumbing import checks, files
from small_islands_env.envs import NamedAgent, SeatedAgents
from small_islands_env.typing import Array, Bools, Bytes, Index

CHECKPOINT_FORMAT = 1
HEADING = "checkpoint.json"

# In seconds. A short run leaves no folder. A batch that was stopped is played again if it had just
# begun, which repeats the agents' random choices exactly; a slow one is saved as it goes.
FIRST_SAVE, SLOW_BATCH, BETWEEN_SAVES = 3.0, 20.0, 2.0


class Checkpoint:
    """To resume, the rules and `settings` must be the same. A change in `specs`' files warns."""

    def __init__(
        self,
        folder: files.PathLike,
        rules: Rules,
        settings: Mapping[str, Any],
        specs: Iterable[object],
        *,
        resume: bool,
    ) -> None:
        self.folder, self._began = Path(folder).expanduser().absolute(), time.time()
        settings = {"layout": layout(rules).version, "rules": rules.to_dict(), **settings}
        digests = {f.name: _digest(f) for spec in specs for f in files_of(spec)}
        heading = {"format": CHECKPOINT_FORMAT, "settings": settings, "files": digests}
        self._heading = json.loads(json.dumps(heading))
        if (self.folder / HEADING).exists():
            if not resume:
                raise InvalidInput(f"{folder}: already holds games; resume them, or choose another")
            self._check_heading()
        elif self.folder.is_file() or any(f.suffix != ".part" for f in self.folder.glob("*")):
            raise InvalidInput(f"{folder}: is in use, and is no checkpoint; choose another")
        elif resume:
            warnings.warn("there are no saved games to resume; starting anew", stacklevel=2)

    @staticmethod
    def place(stem: Path, identity: object, *, resume: bool) -> Path:
        """A folder that no other run has; or, to resume, the fullest one of the same identity."""
        prefix = f"{stem.name}-{derive_seed(repr(identity)):08x}-"
        earlier = [heading.parent for heading in stem.parent.glob(f"{prefix}*/{HEADING}")]
        if earlier:
            fullest = max(earlier, key=lambda f: sum(map(os.path.getsize, f.rglob("*.json"))))
            if resume:
                return fullest
            warnings.warn(f"starting anew; --resume would go on from {fullest}", stacklevel=2)
        return stem.with_name(f"{prefix}{secrets.token_hex(3)}.checkpoint")

    @staticmethod
    def remove(folder: Path) -> None:
        """Delete a checkpoint's own files, and its folder if nothing else is in it."""
        for part in folder.glob("match-*/"):
            Checkpoint.remove(part)
        with suppress(OSError):
            for pattern in ("deals-*.json", "games-*.json", ".*.part", HEADING):
                for file in folder.glob(pattern):
                    file.unlink()
            folder.rmdir()

    def tape(self, name: str) -> "Tape":
        return Tape(self, self.folder / f"{name}.json")

    def begin(self) -> None:
        """Write the heading now."""
        self._write(self.folder / HEADING, json.dumps(self._heading, indent=1))

    def write(self, file: Path, content: Mapping[str, Any]) -> None:
        if time.time() - self._began >= FIRST_SAVE:
            if not (self.folder / HEADING).exists():
                self.begin()
            self._write(file, json.dumps(content, separators=(",", ":")))

    def _write(self, file: Path, text: str) -> None:
        """The games go on if they cannot be saved."""
        try:
            files.write_whole(file, text + "\n")
        except InvalidInput as error:
            self._began = float("inf")
            warnings.warn(f"progress is not being saved: {error}", stacklevel=2)

    def _check_heading(self) -> None:
        stored = files.read_json(self.folder / HEADING)
        with files.naming(self.folder / HEADING):
            checks.version(
                checks.mapping(stored, "file").get("format"), "format", CHECKPOINT_FORMAT
            )
            settings, digests = (checks.mapping(stored.get(k), k) for k in ("settings", "files"))
            for key, value in self._heading["settings"].items():
                if settings.get(key) != value:
                    was, now = checks.show(settings.get(key)), checks.show(value)
                    raise InvalidInput(f"its games have {key} {was}, not {now}")
        for name, digest in self._heading["files"].items():
            if digests.get(name, digest) != digest:
                warnings.warn(f"{name} has changed since the saved games", stacklevel=2)


class Tape:
    """The answers in one batch of games. Each is `[seconds, replaced moves, *actions]`."""

    def __init__(self, checkpoint: Checkpoint, file: Path) -> None:
        self._checkpoint, self.file, self._read = checkpoint, file, 0
        self._due = time.monotonic() + SLOW_BATCH
        self.saved = checks.mapping(files.read_json(file), str(file)) if file.exists() else {}
        self._answers = list(checks.items(self.saved.get("answers", []), str(file), 0, 10**7))

    def next_answer(self, masks: Bools) -> tuple[float, int, Index] | None:
        if self._read == len(self._answers):
            return None
        try:
            seconds, replaced, *actions = self._answers[self._read]
            self._read += 1
            if len(actions) == len(masks) and masks[np.arange(len(masks)), actions].all():
                return float(seconds), int(replaced), np.array(actions)
        except (TypeError, ValueError, IndexError):
            pass
        raise self.damaged()

    def damaged(self) -> InvalidInput:
        return InvalidInput(f"{self.file}: does not fit its games; delete it to play them again")

    def add(self, seconds: float, replaced: int, actions: Index) -> None:
        self._answers.append([round(seconds, 6), replaced, *actions.tolist()])
        self._read += 1
        if time.monotonic() >= self._due:
            self.save()
            self._due = time.monotonic() + BETWEEN_SAVES

    def save(self, **instead: object) -> None:
        """Write the answers, or what takes their place."""
        if instead or len(self._answers) > len(self.saved.get("answers", ())):
            self._checkpoint.write(self.file, instead or {"answers": self._answers})


class TapedLineup(SeatedAgents):
    """Takes its answers from a tape while that lasts, and then adds to it."""

    def __init__(
        self, entrants: Sequence[NamedAgent], seating: Index, seeds: Array | None, tape: Tape | None
    ) -> None:
        super().__init__(entrants, seating, seeds)
        self._tape, self.replaced = tape, np.zeros(len(entrants), np.int64)

    def answer(
        self, number: int, place: tuple[Index, Index], observations: Bytes, masks: Bools
    ) -> Index:
        agent, began = self.entrants[number].agent, time.perf_counter()
        if self._tape and (taped := self._tape.next_answer(masks)):
            seconds, replaced, actions = taped
            self.catch_up(number, place, observations, masks, actions)
            self.seconds[number] += seconds - (time.perf_counter() - began)
        else:
            before = getattr(agent, "replaced_moves", 0)
            actions = super().answer(number, place, observations, masks)
            replaced = int(getattr(agent, "replaced_moves", 0) - before)
            if self._tape:
                self._tape.add(time.perf_counter() - began, replaced, actions)
        self.replaced[number] += replaced
        return actions


def _digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
