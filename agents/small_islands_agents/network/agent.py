"""A network as an agent."""

from collections.abc import Iterator

import numpy as np
from torch import nn

from small_islands_agents.interfaces.agent import checked
from small_islands_agents.network.inputs import Inputs, evaluating
from small_islands_agents.network.model import WIN
from small_islands_env import InvalidInput, Observation, Rules
from small_islands_env.model import Kind, Moves, legal_moves
from small_islands_env.typing import Array, Index

CHUNK = 128  # positions whose moves still fit in the processor's cache
_MOST_LIKELY = 1e4


class NetworkAgent:
    """Plays the likeliest move of its likeliest intention; with `sample=True`, draws a move."""

    def __init__(
        self, network: nn.Module, rules: Rules, seed: int | None = 0, *, sample: bool = False
    ) -> None:
        self.network, self.rules, self.sample = network, rules, sample
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        self._rng = np.random.default_rng(seed)

    def act(self, observations: Array, masks: Array) -> Index:
        observations, masks = checked(observations, masks, self.rules)
        actions = np.zeros(len(masks), np.intp)
        for rows, moves, log_probs, _ in self._forward(observations, masks):
            # Without sampling, the noise only settles ties, such as cells that are alike.
            noise = self._rng.gumbel(size=len(log_probs)) * (1 if self.sample else 1e-5)
            if not self.sample:
                noise += _MOST_LIKELY * self._is_intended(moves, log_probs)
            actions[rows] = moves.action[best_by(moves.row, log_probs + noise, len(moves.seen))]
        return actions

    def evaluate(self, observations: Array, masks: Array) -> tuple[Array, Array]:
        """Log-probabilities [B, A], -inf where masked, and the expected final reward [B]."""
        observations, masks = checked(observations, masks, self.rules, to_move=False)
        every = np.full(np.shape(masks), -np.inf, np.float32)
        values = np.zeros(len(masks), np.float32)
        for rows, moves, log_probs, value in self._forward(observations, masks):
            every[rows][moves.row, moves.action], values[rows] = log_probs, value[:, WIN]
        return every, values

    def _is_intended(self, moves: Moves, log_probs: Array) -> Array:
        """[M] The wish to land, or to use a token, is spread over many moves that count as one."""
        acts = (moves.kind != Kind.TAKE) & (moves.kind != Kind.PASS)
        wish = np.bincount(moves.row, np.exp(log_probs) * acts)
        intended: Array = acts == (wish > 0.5)[moves.row]
        return intended

    def _forward(
        self, observations: Array, masks: Array
    ) -> Iterator[tuple[slice, Moves, Array, Array]]:
        for start in range(0, len(masks), CHUNK):
            rows = slice(start, start + CHUNK)
            moves = legal_moves(Observation(self.rules, observations[rows]), masks[rows])
            listed = moves.seen.rows, moves.row, moves.action
            inputs, twins = Inputs.distinct(self.network, self.rules, *listed)
            with evaluating(self.network):
                output = inputs.run(self.network)
            each = output.log_probs.cpu().numpy() - np.log(np.bincount(twins), dtype=np.float32)
            yield rows, moves, each[twins], output.values.cpu().numpy()


def best_by(position: Index, scores: Array, size: int) -> Index:
    """[size] The move with the highest score [M] in each position."""
    starts = position.searchsorted(np.arange(size + 1))
    if (starts[1:] == starts[:-1]).any():
        raise InvalidInput("masks: a row allows no action; its seat is not to move")
    tops = np.flatnonzero(scores >= np.maximum.reduceat(scores, starts[:-1])[position])
    best: Index = tops[position[tops].searchsorted(np.arange(size))]
    return best
