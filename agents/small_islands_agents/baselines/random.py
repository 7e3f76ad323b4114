"""The agent that leaves every move to chance."""

import numpy as np

from small_islands_agents.interfaces.agent import checked
from small_islands_env import random_actions
from small_islands_env.typing import Array, Bools, Bytes, Index


class Random:
    """Every legal move is equally likely."""

    def __init__(self, seed: int = 0) -> None:
        self.reseed(seed)

    def reseed(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)

    def act(self, observations: Bytes, masks: Bools) -> Index:
        return random_actions(checked(observations, masks, to_move=False)[1], self._rng)

    def probabilities(self, observations: Bytes, masks: Bools) -> Array:
        legal = checked(observations, masks, to_move=False)[1]
        chances, at = np.zeros(legal.shape), np.flatnonzero(legal)
        rows = at // legal.shape[1]
        chances.flat[at] = 1 / np.bincount(rows)[rows]
        return chances

    def evaluate(self, observations: Bytes, masks: Bools) -> tuple[Array, Array]:
        with np.errstate(divide="ignore"):
            log_probs = np.log(self.probabilities(observations, masks), dtype=np.float32)
        return log_probs, np.zeros(len(log_probs), np.float32)
