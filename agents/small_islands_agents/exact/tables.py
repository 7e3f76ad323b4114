"""Agents that look their moves up, and the file that holds an equilibrium."""

import io
import json
import zipfile
import zlib
from typing import NamedTuple, Self

import numpy as np

from small_islands_agents.exact.choices import Choices, Packed, chain, runs
from small_islands_agents.interfaces.agent import draw, needed
from small_islands_env import InvalidInput, Observation, Rules
from small_islands_env._plumbing import checks, files
from small_islands_env.envs.agents import checked
from small_islands_env.typing import Array, Bools, Bytes, Index

SOLUTION_FORMAT = 1
SUFFIX = ".npz"
_MAX_BYTES = 2 * 10**9


class Table(NamedTuple):
    """A strategy for both seats, by the hash of what the seat to move has seen."""

    key: Array  # [N] rising
    first: Index  # [N + 1] each key's first move
    value: Array  # [N] the mover's expected reward
    action: Index  # [M]
    probability: Array  # [M]

    @classmethod
    def of(cls, *seats: tuple[Choices, Array, Array, Array]) -> Self:
        """From each seat's choices, with their keys [I], values [I] and strategy [S]."""
        parts = [(key, c.count, value, c.action[1:], p[1:]) for c, key, value, p in seats]
        key, count, value, action, probability = map(np.concatenate, zip(*parts, strict=True))
        order = key.argsort()
        moves = runs((np.cumsum(count) - count)[order], count[order])
        first = np.cumsum(np.r_[0, count[order]])
        return cls(key[order], first, value[order], action[moves], probability[moves])

    def find(self, keys: Array) -> tuple[Index, Bools]:
        """[B] Where each key is, and whether it is there at all."""
        at = self.key.searchsorted(keys).clip(max=len(self.key) - 1)
        return at, self.key[at] == keys

    def probabilities(self, keys: Array, masks: Bools) -> Array:
        """[B, A] Where a mask allows none of the table's moves, its own are equally likely."""
        at, known = self.find(keys)
        if (lost := ~known & masks.any(axis=1)).any():
            raise InvalidInput(f"observations: row {lost.argmax()} is no turn of the solved game")
        counts = (self.first[at + 1] - self.first[at]) * known
        moves, weights = runs(self.first[at], counts), np.zeros(masks.shape)
        weights[np.arange(len(at)).repeat(counts), self.action[moves]] = self.probability[moves]
        weights = (weights + 1e-200) * masks
        shares: Array = weights / weights.sum(axis=1, keepdims=True).clip(min=1e-300)
        return shares


class Equilibrium:
    """Draws its moves from the mixed strategy that `solve` found."""

    name = "equilibrium"

    def __init__(self, rules: Rules, table: Table, seed: int = 0) -> None:
        self.rules, self.table = rules, table
        self.reseed(seed)

    def reseed(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)

    def act(self, observations: Bytes, masks: Bools) -> Index:
        return draw(self.probabilities(*checked(observations, masks, self.rules)), self._rng)

    def probabilities(self, observations: Bytes, masks: Bools) -> Array:
        """[B, A] The chance of each move."""
        observations, masks = checked(observations, masks, self.rules, to_move=False)
        return self.table.probabilities(_keys(self.rules, observations), masks)

    def evaluate(self, observations: Bytes, masks: Bools) -> tuple[Array, Array]:
        """Log-probabilities [B, A], and values [B]; NaN for a seat that is not to move."""
        with np.errstate(divide="ignore"):
            log_probs = np.log(self.probabilities(observations, masks)).astype(np.float32)
        at, known = self.table.find(_keys(self.rules, observations))
        return log_probs, np.where(known, self.table.value[at], np.nan).astype(np.float32)

    def save(self, path: files.PathLike) -> None:
        """Write a .npz file, which `load` and every command take as an agent."""
        check_name(path)
        content, heading = io.BytesIO(), {"format": SOLUTION_FORMAT, "rules": self.rules.to_dict()}
        np.savez_compressed(content, heading=json.dumps(heading), **self.table._asdict())
        files.write_whole(path, content.getvalue())


class BestResponse:
    """Remembers all its turns, as a hash, and plays the move that is best after them."""

    name = "best response"

    def __init__(self, rules: Rules, table: Table) -> None:
        self.rules, self.table = rules, table

    def new_memory(self, seeds: Index) -> Array:
        return np.zeros(len(seeds), np.uint64)

    def act(self, observations: Bytes, masks: Bools, memory: Array | None = None) -> Index:
        observations, masks = checked(observations, masks, self.rules)
        memory = needed(memory, self.name)
        memory[:] = chain(memory, _keys(self.rules, observations))
        actions: Index = self.table.probabilities(memory, masks).argmax(axis=1)
        return actions


def _keys(rules: Rules, observations: Bytes) -> Array:
    rows = Observation(rules, observations).rows
    return Packed.of(rows).keys() if len(rows) else np.zeros(0, np.uint64)


def check_name(path: files.PathLike) -> None:
    files.check_writable(path)
    if not str(path).lower().endswith(SUFFIX):
        raise InvalidInput(f"{path}: the file of an equilibrium must end in {SUFFIX}")


def load_equilibrium(path: files.PathLike, rules: Rules, seed: int = 0) -> Equilibrium:
    file = files.check_file(path, _MAX_BYTES)
    with files.naming(path):
        try:
            with zipfile.ZipFile(file) as archive:
                if sum(entry.file_size for entry in archive.infolist()) > _MAX_BYTES:
                    raise ValueError
            with np.load(file, allow_pickle=False) as arrays:
                heading = json.loads(arrays["heading"].item())
                version, solved = heading["format"], heading["rules"]
                is_known = version == SOLUTION_FORMAT
                table = Table(*(arrays[name] for name in Table._fields)) if is_known else None
        except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
            raise InvalidInput("is damaged, or is no file of `small-islands solve`") from None
        checks.version(version, "format", SOLUTION_FORMAT)
        if _game(solved := Rules.from_dict(solved)) != _game(rules):
            raise InvalidInput(f"solves another game ({solved.summary()}); give the same rules")
    assert table is not None
    return Equilibrium(rules, table, seed)


def _game(rules: Rules) -> dict[str, object]:
    """What bears on play."""
    return rules.to_dict() | {"components": rules.component_set.fingerprint, "difficulty": None}
