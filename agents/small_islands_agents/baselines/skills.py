"""Which skill a decision belongs to.

A turn on which a ship may land belongs to ship timing. Any `take` action is its way to say
"explore"; placement then picks the tile, under a mask narrowed to the `take` actions.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from small_islands_agents.interfaces.agent import checked, derive_seed
from small_islands_env import PHASES, Observation, Rules, layout
from small_islands_env.envs import ask
from small_islands_env.typing import Array, Bools, Bytes, Index

SKILLS = ("cards", "placement", "resources", "ship-timing", "houses")
CARDS, PLACEMENT, RESOURCES, SHIP_TIMING, HOUSES = range(len(SKILLS))

_IN_PHASE = {"choose": CARDS, "bonus": RESOURCES, "house": HOUSES}
_BY_PHASE = np.array([_IN_PHASE.get(phase, PLACEMENT) for phase in PHASES])


class Router:
    """Sends each position to a skill."""

    def __init__(self, rules: Rules) -> None:
        self._rules, self._spans = rules, layout(rules).actions
        self.take = self._spans["take"]

    def deciding(self, observations: Bytes, masks: Bools) -> Index:
        """[B] The skill that is asked first, as a position in `SKILLS`."""
        may_land = masks[:, self._spans["ship"]].any(axis=1)
        may_land |= masks[:, self._spans["grey"]].any(axis=1)
        phases = Observation(self._rules, observations).phase
        return np.where(may_land, SHIP_TIMING, _BY_PHASE[phases])

    def explores(self, skills: Index, actions: Index) -> Bools:
        """[B] Where ship timing chose to explore, so that placement has yet to pick the tile."""
        takes = (actions >= self.take.start) & (actions < self.take.stop)
        explores: Bools = (skills == SHIP_TIMING) & takes
        return explores

    def narrow(self, masks: Bools) -> Bools:
        """[B, A] New masks that allow only the legal `take` actions."""
        narrowed = np.zeros_like(masks)
        narrowed[:, self.take] = masks[:, self.take]
        return narrowed


class Combined:
    """One agent from a part for each of `SKILLS`."""

    def __init__(self, parts: Sequence[Any], rules: Rules) -> None:
        self._parts, self._router = list(parts), Router(rules)
        self._hands_over = parts[SHIP_TIMING] is not parts[PLACEMENT]
        if all(hasattr(part, "reseed") for part in parts):
            self.reseed = self._reseed
        self._rules, self._distinct = rules, list({id(part): part for part in parts}.values())

    def _reseed(self, seed: int) -> None:
        for skill, part in zip(SKILLS, self._parts, strict=True):
            part.reseed(derive_seed(seed, skill))

    def act(self, observations: Bytes, masks: Bools, memory: Array | None = None) -> Index:
        observations, masks = checked(observations, masks, self._rules)
        skills = self._router.deciding(observations, masks)
        actions = np.zeros(len(masks), np.intp)
        for part, rows in self._shares(skills):
            actions[rows] = self._ask(part, rows, observations, masks[rows], memory)
        rows = np.flatnonzero(self._router.explores(skills, actions))
        if self._hands_over and rows.size:
            narrowed = self._router.narrow(masks[rows])
            actions[rows] = self._ask(self._parts[PLACEMENT], rows, observations, narrowed, memory)
        return actions

    def _ask(
        self, part: Any, rows: Index, observations: Bytes, masks: Bools, memory: Array | None
    ) -> Index:
        own = (
            memory[_field(self._distinct, part)]
            if memory is not None and hasattr(part, "new_memory")
            else None
        )
        lent = None if own is None else own[rows]
        try:
            return ask(part, observations[rows], masks, lent)
        except BaseException as error:
            if hasattr(error, "failed_row"):
                error.failed_row = int(rows[error.failed_row])
            raise
        finally:
            if own is not None:
                own[rows] = lent

    def _shares(self, skills: Index) -> Iterator[tuple[Any, Index]]:
        """Each part once, with the rows of all its skills."""
        for part in self._distinct:
            owned = np.array([other is part for other in self._parts])
            if (rows := np.flatnonzero(owned[skills])).size:
                yield part, rows


class CombinedPolicy(Combined):
    def evaluate(self, observations: Bytes, masks: Bools) -> tuple[Array, Array]:
        observations, masks = checked(observations, masks, self._rules, to_move=False)
        take, skills = self._router.take, self._router.deciding(observations, masks)
        log_probs, values = np.empty(masks.shape, np.float32), np.empty(len(masks), np.float32)
        for part, rows in self._shares(skills):
            log_probs[rows], values[rows] = part.evaluate(observations[rows], masks[rows])
        rows = np.flatnonzero((skills == SHIP_TIMING) & masks[:, take].any(axis=1))
        if self._hands_over and rows.size:
            narrowed = self._router.narrow(masks[rows])
            tiles, _ = self._parts[PLACEMENT].evaluate(observations[rows], narrowed)
            exploring = np.logaddexp.reduce(log_probs[rows, take], axis=1, keepdims=True)
            log_probs[rows, take] = exploring + tiles[:, take]
        return log_probs, values


class CombinedWithMemory(Combined):
    """A row of its memory has a field for each part that has any."""

    def __init__(self, parts: Sequence[Any], rules: Rules) -> None:
        super().__init__(parts, rules)
        self._fields = {_field(self._distinct, p): p for p in parts if hasattr(p, "new_memory")}
        self.name = " and ".join(
            getattr(p, "name", type(p).__name__) for p in self._fields.values()
        )
        if any(hasattr(part, "watch") for part in self._fields.values()):
            self.watch = partial(self._tell, "watch")
        self.finish = partial(self._tell, "finish")

    @property
    def replaced_moves(self) -> int:
        return sum(getattr(part, "replaced_moves", 0) for part in self._distinct)

    def new_memory(self, seeds: Index) -> Array:
        rows = {
            field: part.new_memory(np.array([derive_seed(seed, field) for seed in seeds.tolist()]))
            for field, part in self._fields.items()
        }
        memory = np.zeros(len(seeds), [(field, r.dtype, r.shape[1:]) for field, r in rows.items()])
        for field, part_rows in rows.items():
            memory[field] = part_rows
        return memory

    def _tell(self, method: str, *arguments: Any) -> None:
        for field, part in self._fields.items():
            if hasattr(part, method):
                getattr(part, method)(*arguments[:-1], arguments[-1][field])


def by_skill(parts: Sequence[Any], rules: Rules) -> Combined:
    if any(hasattr(part, "new_memory") for part in parts):
        return CombinedWithMemory(parts, rules)
    all_evaluate = all(hasattr(part, "evaluate") for part in parts)
    return (CombinedPolicy if all_evaluate else Combined)(parts, rules)


def _field(parts: Sequence[Any], part: Any) -> str:
    return str([other is part for other in parts].index(True))
