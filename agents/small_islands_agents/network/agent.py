"""A network as an agent."""

from collections.abc import Iterator

import numpy as np
from torch import nn

from small_islands_agents.interfaces.agent import checked
from small_islands_agents.network.inputs import Inputs, evaluating, refuse_memory
from small_islands_agents.network.model import WIN
from small_islands_env import InvalidInput, Observation, Rules
from small_islands_env._plumbing import checks
from small_islands_env.model import Kind, Moves, legal_moves
from small_islands_env.typing import Array, Index

CHUNK = 128  # positions whose moves still fit in the processor's cache
_COLD = 1e-5  # a temperature at which chance only settles ties, such as cells that are alike


class NetworkAgent:
    """Plays the likeliest move of its likeliest intention; with `sample=True`, draws a move."""

    def __init__(
        self,
        network: nn.Module,
        rules: Rules,
        seed: int | None = 0,
        *,
        sample: bool = False,
        beliefs: object = None,
    ) -> None:
        refuse_memory(network)
        self.network, self.rules, self.sample = network, rules, checks.flag(sample, "sample")
        self.reseed(seed)

    @property
    def deterministic(self) -> bool:
        """But for ties."""
        return not self.sample

    def for_rules(self, rules: Rules) -> "NetworkAgent":
        return NetworkAgent(self.network, rules, sample=self.sample)

    def reseed(self, seed: int | None) -> None:
        self._rng = np.random.default_rng(seed)

    def act(self, observations: Array, masks: Array) -> Index:
        observations, masks = checked(observations, masks, self.rules)
        actions = np.zeros(len(masks), np.intp)
        for rows, moves, log_probs, _ in self._forward(observations, masks):
            scores = self._logits(moves, log_probs) + self._rng.gumbel(size=len(log_probs))
            actions[rows] = moves.action[best_by(moves.row, scores, len(moves.seen))]
        return actions

    def probabilities(self, observations: Array, masks: Array) -> Array:
        observations, masks = checked(observations, masks, self.rules)
        chances = np.zeros(masks.shape)
        for rows, moves, log_probs, _ in self._forward(observations, masks):
            logits = self._logits(moves, log_probs)
            odds = np.exp(logits - logits[best_by(moves.row, logits, len(moves.seen))][moves.row])
            chances[rows][moves.row, moves.action] = odds / np.bincount(moves.row, odds)[moves.row]
        return chances

    def evaluate(self, observations: Array, masks: Array) -> tuple[Array, Array]:
        """Log-probabilities [B, A], -inf where masked, and the expected final reward [B]."""
        observations, masks = checked(observations, masks, self.rules, to_move=False)
        every = np.full(np.shape(masks), -np.inf, np.float32)
        values = np.zeros(len(masks), np.float32)
        for rows, moves, log_probs, value in self._forward(observations, masks):
            every[rows][moves.row, moves.action], values[rows] = log_probs, value[:, WIN]
        return every, values

    def _logits(self, moves: Moves, log_probs: Array) -> Array:
        """[M] Of the policy that is played."""
        if self.sample:
            return log_probs.astype(np.float64)
        # The wish to land, or to use a token, is spread over many moves that count as one.
        acts = (moves.kind != Kind.TAKE) & (moves.kind != Kind.PASS)
        wish = np.bincount(moves.row, np.exp(log_probs) * acts)
        return np.where(acts == (wish > 0.5)[moves.row], log_probs / np.float64(_COLD), -np.inf)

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
