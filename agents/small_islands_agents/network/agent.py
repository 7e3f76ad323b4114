"""A network as an agent."""

from collections.abc import Iterator
from typing import Any, cast

import numpy as np
from torch import nn

from small_islands_agents.interfaces.belief_model import Beliefs, belief_model
from small_islands_agents.network.compiled import Compiled
from small_islands_agents.network.inputs import FEATURES, Inputs, evaluating, refuse_memory, view_of
from small_islands_agents.network.model import WIN, Network
from small_islands_env import InvalidInput, Observation, Rules
from small_islands_env._plumbing import checks
from small_islands_env.envs.agents import checked
from small_islands_env.features import Features
from small_islands_env.model import Kind, Moves, legal_moves
from small_islands_env.typing import Array, Bytes, Index

CHUNK = 256  # positions; more would no longer be quicker
_COLD = 1e-5  # a temperature at which chance only settles ties, such as cells that are alike
_NO_MOVES = np.zeros(0, np.intp)


class NetworkAgent:
    """Plays the likeliest move of its likeliest intention.

    sample: draw each move from the network's policy instead.
    beliefs: act on these about the rivals' cards; anything that `belief_model` takes.
    frozen: the weights will not change, so the kit's network may run from a compiled copy.
    """

    def __init__(
        self,
        network: nn.Module,
        rules: Rules,
        seed: int | None = 0,
        *,
        sample: bool = False,
        beliefs: object = None,
        frozen: bool = False,
    ) -> None:
        refuse_memory(network)
        self._network, self.rules, self.sample = network, rules, checks.flag(sample, "sample")
        self._compiled = Compiled(network) if frozen and Compiled.fits(network) else None
        self._named_beliefs, self.beliefs = beliefs, cast(Beliefs | None, None)
        if view_of(network) == FEATURES:
            self.beliefs = belief_model("built-in" if beliefs is None else beliefs, rules)
        elif beliefs is not None:
            raise InvalidInput(f"beliefs: the view {view_of(network)!r} has no place for them")
        self.privileged = bool(self.beliefs and self.beliefs.privileged)
        self.reseed(seed)

    @property
    def network(self) -> nn.Module:
        """Whoever takes it may change it, so from then on it is run as it stands."""
        self._compiled = None
        return self._network

    @property
    def deterministic(self) -> bool:
        """But for ties."""
        return not self.sample

    def for_rules(self, rules: Rules) -> "NetworkAgent":
        options: dict[str, Any] = {"sample": self.sample, "beliefs": self._named_beliefs}
        return NetworkAgent(self._network, rules, frozen=bool(self._compiled), **options)

    def reseed(self, seed: int | None) -> None:
        self._rng = np.random.default_rng(seed)

    def act(self, observations: Array, masks: Array) -> Index:
        return self.judge(observations, masks)[0]

    def judge(self, observations: Array, masks: Array) -> tuple[Index, Array]:
        """The actions [B], and the expected final rewards [B] that the same pass gives."""
        observations, masks = checked(observations, masks, self.rules)
        actions, values = np.zeros(len(masks), np.intp), np.zeros(len(masks))
        for rows, moves, log_probs, value in self._chunks(observations, masks):
            scores = self._logits(moves, log_probs) + self._rng.gumbel(size=len(log_probs))
            actions[rows] = moves.action[best_by(moves.row, scores, len(moves.seen))]
            values[rows] = value[:, WIN]
        return actions, values

    def probabilities(self, observations: Array, masks: Array) -> Array:
        observations, masks = checked(observations, masks, self.rules)
        chances = np.zeros(masks.shape)
        for rows, moves, log_probs, _ in self._chunks(observations, masks):
            logits = self._logits(moves, log_probs)
            odds = np.exp(logits - logits[best_by(moves.row, logits, len(moves.seen))][moves.row])
            chances[rows][moves.row, moves.action] = odds / np.bincount(moves.row, odds)[moves.row]
        return chances

    def evaluate(self, observations: Array, masks: Array) -> tuple[Array, Array]:
        """Log-probabilities [B, A], -inf where masked, and the expected final reward [B]."""
        observations, masks = checked(observations, masks, self.rules, to_move=False)
        every = np.full(np.shape(masks), -np.inf, np.float32)
        values = np.zeros(len(masks), np.float32)
        for rows, moves, log_probs, value in self._chunks(observations, masks):
            every[rows][moves.row, moves.action], values[rows] = log_probs, value[:, WIN]
        return every, values

    def values(self, observations: Bytes, masks: Array) -> Array:
        """[B, 2] The final reward, and the margin still to come in tens of points."""
        if type(self._network) is not Network:  # another may judge a position by its moves
            return np.concatenate([value for *_, value in self._chunks(observations, masks)])
        chunks = (observations[at : at + CHUNK] for at in range(0, len(observations), CHUNK))
        return np.concatenate([self._forward(some, _NO_MOVES, _NO_MOVES)[1] for some in chunks])

    def _logits(self, moves: Moves, log_probs: Array) -> Array:
        """[M] Of the policy that is played."""
        if self.sample:
            return log_probs.astype(np.float64)
        # The wish to land, or to use a token, is spread over many moves that count as one.
        acts = (moves.kind != Kind.TAKE.value) & (moves.kind != Kind.PASS.value)
        wish = np.bincount(moves.row, np.exp(log_probs) * acts)
        return np.where(acts == (wish > 0.5)[moves.row], log_probs / np.float64(_COLD), -np.inf)

    def _chunks(
        self, observations: Array, masks: Array
    ) -> Iterator[tuple[slice, Moves, Array, Array]]:
        for start in range(0, len(masks), CHUNK):
            rows = slice(start, start + CHUNK)
            moves = legal_moves(Observation(self.rules, observations[rows]), masks[rows])
            yield rows, moves, *self._forward(moves.seen.rows, moves.row, moves.action)

    def _forward(self, observations: Bytes, position: Index, action: Index) -> tuple[Array, Array]:
        """Log-probabilities [M] and values [B, 2]."""
        told = self.beliefs if self.beliefs and self.beliefs.name != "built-in" else None
        seen = self._network, self.rules, observations, position, action
        inputs, twins = Inputs.distinct(*seen, beliefs=told.predict(observations) if told else None)
        if self._compiled:
            log_probs, values = self._compiled(cast(Features, inputs.view))
        else:
            with evaluating(self._network):
                log_probs, values = (part.cpu().numpy() for part in inputs.run(self._network)[:2])
        return (log_probs - np.log(np.bincount(twins), dtype=np.float32))[twins], values


def best_by(position: Index, scores: Array, size: int) -> Index:
    """[size] The move with the highest score [M] in each position."""
    starts = position.searchsorted(np.arange(size + 1))
    if (starts[1:] == starts[:-1]).any():
        raise InvalidInput("masks: a row allows no action; its seat is not to move")
    tops = np.flatnonzero(scores >= np.maximum.reduceat(scores, starts[:-1])[position])
    best: Index = tops[position[tops].searchsorted(np.arange(size))]
    return best
