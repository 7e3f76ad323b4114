"""A network as an agent."""

from collections.abc import Iterator

import numpy as np
import torch

from small_islands_agents.network.model import WIN, Network
from small_islands_env import InvalidInput, Rules
from small_islands_env.features import Features, extract
from small_islands_env.model import Kind, action_kinds
from small_islands_env.typing import Array, Index

CHUNK = 128  # positions whose moves still fit in the processor's cache
_MOST_LIKELY = 1e4


class NetworkAgent:
    """Plays the likeliest move of its likeliest intention; with `sample=True`, draws a move."""

    def __init__(
        self, network: Network, rules: Rules, seed: int | None = 0, *, sample: bool = False
    ) -> None:
        self.network, self.rules, self.sample = network, rules, sample
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        self._rng = np.random.default_rng(seed)

    def act(self, observations: Array, masks: Array) -> Index:
        actions = np.zeros(len(masks), np.intp)
        for rows, features, log_probs, _ in self._forward(observations, masks):
            # Without sampling, the noise only settles ties, such as cells that are alike.
            noise = self._rng.gumbel(size=len(log_probs)) * (1 if self.sample else 1e-5)
            if not self.sample:
                noise += _MOST_LIKELY * self._is_intended(features, log_probs)
            best = best_by(features.position, log_probs + noise, len(features.context))
            actions[rows] = features.action[best]
        return actions

    def evaluate(self, observations: Array, masks: Array) -> tuple[Array, Array]:
        """Log-probabilities [B, A], -inf where masked, and the expected final reward [B]."""
        every = np.full(np.shape(masks), -np.inf, np.float32)
        values = np.zeros(len(masks), np.float32)
        for rows, features, log_probs, value in self._forward(observations, masks):
            every[rows][features.position, features.action], values[rows] = log_probs, value[:, WIN]
        return every, values

    def _is_intended(self, features: Features, log_probs: Array) -> Array:
        """[M] The wish to land, or to use a token, is spread over many moves that count as one."""
        kinds = action_kinds(self.rules)[features.action]
        acts = (kinds != Kind.TAKE) & (kinds != Kind.PASS)
        wish = np.bincount(features.position, np.exp(log_probs) * acts, len(features.context))
        intended: Array = acts == (wish > 0.5)[features.position]
        return intended

    def _forward(
        self, observations: Array, masks: Array
    ) -> Iterator[tuple[slice, Features, Array, Array]]:
        if len(observations) != len(masks):
            raise InvalidInput(
                f"masks: there are {len(masks)} for {len(observations)} observations"
            )
        for start in range(0, len(masks), CHUNK):
            rows = slice(start, start + CHUNK)
            features = extract(self.rules, observations[rows], masks[rows])
            with torch.inference_mode():
                output = self.network(features)
            yield rows, features, output.log_probs.cpu().numpy(), output.values.cpu().numpy()


def best_by(position: Index, scores: Array, size: int) -> Index:
    """[size] The move with the highest score [M] in each position."""
    starts = position.searchsorted(np.arange(size + 1))
    if (starts[1:] == starts[:-1]).any():
        raise InvalidInput("masks: a row allows no action; its seat is not to move")
    tops = np.flatnonzero(scores >= np.maximum.reduceat(scores, starts[:-1])[position])
    best: Index = tops[position[tops].searchsorted(np.arange(size))]
    return best
