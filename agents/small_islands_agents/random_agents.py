"""Agents that leave moves to chance."""

from typing import Any

import numpy as np

from small_islands_agents.agent import derive_seed
from small_islands_env import Rules, random_actions
from small_islands_env.envs import ask
from small_islands_env.toolkit import checks
from small_islands_env.typing import Array, Bools, Bytes, Index


class Random:
    """Every legal move is equally likely."""

    def __init__(self, rules: Rules, seed: int = 0) -> None:
        self.reseed(seed)

    def reseed(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)

    def act(self, observations: Bytes, masks: Bools) -> Index:
        return random_actions(np.asarray(masks), self._rng)

    def evaluate(self, observations: Bytes, masks: Bools) -> tuple[Array, Array]:
        legal = np.asarray(masks, np.bool_)
        each = -np.log(np.maximum(legal.sum(axis=1, keepdims=True), 1), dtype=np.float32)
        return np.where(legal, each, -np.inf), np.zeros(len(legal), np.float32)


class Noisy:
    """Another agent, with a share of its moves made at random."""

    def __init__(self, agent: Any, noise: object, seed: int = 0) -> None:
        self._agent, self._noise = agent, checks.number(noise, "noise", 0, 1)
        self._rng = np.random.default_rng(derive_seed(seed, "noise"))
        if hasattr(agent, "reseed"):
            self.reseed = self._reseed

    def _reseed(self, seed: int) -> None:
        self._agent.reseed(seed)
        self._rng = np.random.default_rng(derive_seed(seed, "noise"))

    def act(self, observations: Bytes, masks: Bools) -> Index:
        masks = np.asarray(masks)
        slips = self._rng.random(len(masks)) < self._noise
        intended = ask(self._agent, observations, masks)
        return np.where(slips, random_actions(masks, self._rng), intended)
