"""Agents that leave moves to chance."""

from typing import Any

import numpy as np

from small_islands_agents.interfaces.agent import checked, derive_seed
from small_islands_env import Rules, random_actions
from small_islands_env._plumbing import checks
from small_islands_env.envs import ask
from small_islands_env.typing import Array, Bools, Bytes, Index


class Random:
    """Every legal move is equally likely."""

    def __init__(self, rules: Rules, seed: int = 0) -> None:
        self.reseed(seed)

    def reseed(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)

    def act(self, observations: Bytes, masks: Bools) -> Index:
        return random_actions(checked(observations, masks, to_move=False)[1], self._rng)

    def evaluate(self, observations: Bytes, masks: Bools) -> tuple[Array, Array]:
        legal = checked(observations, masks, to_move=False)[1]
        each = -np.log(np.maximum(legal.sum(axis=1, keepdims=True), 1), dtype=np.float32)
        return np.where(legal, each, -np.inf), np.zeros(len(legal), np.float32)


class Wrapper:
    """An agent around another, whose memory it passes on."""

    agent: Any

    def __getattr__(self, name: str) -> Any:
        if name not in ("new_memory", "watch", "finish", "replaced_moves"):
            raise AttributeError(name)
        return getattr(self.agent, name)


class Noisy(Wrapper):
    """Another agent, with a share of its moves made at random."""

    def __init__(self, agent: Any, noise: object, seed: int = 0) -> None:
        self.agent, self._noise = agent, checks.number(noise, "noise", 0, 1)
        self._rng = np.random.default_rng(derive_seed(seed, "noise"))
        if hasattr(agent, "reseed"):
            self.reseed = self._reseed

    def _reseed(self, seed: int) -> None:
        self.agent.reseed(seed)
        self._rng = np.random.default_rng(derive_seed(seed, "noise"))

    def act(self, observations: Bytes, masks: Bools, memory: Array | None = None) -> Index:
        observations, masks = checked(observations, masks)
        slips = self._rng.random(len(masks)) < self._noise
        intended = ask(self.agent, observations, masks, memory)
        return np.where(slips, random_actions(masks, self._rng), intended)
