"""Several agents as one, each with its skills."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from small_islands_agents.agent import Agent, derive_seed
from small_islands_agents.skills import PLACEMENT, SHIP_TIMING, SKILLS, Router
from small_islands_env import IllegalMove, Rules
from small_islands_env.envs import ask
from small_islands_env.typing import Array, Bools, Bytes, Index


class Combined:
    """One agent from a part for each of `SKILLS`."""

    def __init__(self, parts: Sequence[Any], rules: Rules) -> None:
        self._parts, self._router = list(parts), Router(rules)
        self._hands_over = parts[SHIP_TIMING] is not parts[PLACEMENT]
        if all(hasattr(part, "reseed") for part in parts):
            self.reseed = self._reseed

    def _reseed(self, seed: int) -> None:
        for skill, part in zip(SKILLS, self._parts, strict=True):
            part.reseed(derive_seed(seed, skill))

    def act(self, observations: Bytes, masks: Bools) -> Index:
        observations, masks = np.asarray(observations), np.asarray(masks)
        skills = self._router.deciding(observations, masks)
        actions = np.zeros(len(masks), np.intp)
        for part, rows in self._shares(skills):
            actions[rows] = _ask_rows(part, observations, masks[rows], rows)
        rows = np.flatnonzero(self._router.explores(skills, actions))
        if self._hands_over and rows.size:
            narrowed = self._router.narrow(masks[rows])
            actions[rows] = _ask_rows(self._parts[PLACEMENT], observations, narrowed, rows)
        return actions

    def _shares(self, skills: Index) -> Iterator[tuple[Any, Index]]:
        """Each part once, with the rows of all its skills."""
        for part in {id(part): part for part in self._parts}.values():
            owned = np.array([other is part for other in self._parts])
            if (rows := np.flatnonzero(owned[skills])).size:
                yield part, rows


class CombinedPolicy(Combined):
    def evaluate(self, observations: Bytes, masks: Bools) -> tuple[Array, Array]:
        observations, masks, take = np.asarray(observations), np.asarray(masks), self._router.take
        skills = self._router.deciding(observations, masks)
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


def _ask_rows(part: Agent, observations: Bytes, masks: Bools, rows: Index) -> Index:
    try:
        return ask(part, observations[rows], masks)
    except IllegalMove as error:
        vars(error)["row"] = int(rows[getattr(error, "row", 0)])
        raise
