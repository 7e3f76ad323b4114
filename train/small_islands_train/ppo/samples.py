"""The learner's decisions, as an update needs them."""

from dataclasses import dataclass

import numpy as np
from torch import nn

from small_islands_agents.network import Features, Inputs
from small_islands_env import Rules
from small_islands_env.typing import Array, Bytes, Index
from small_islands_train.ppo import stored


@dataclass
class Samples:
    """N decisions, each with a few of its legal moves: K in all, decision by decision."""

    rules: Rules  # any with the components of their games
    features: Features | None  # of these decisions and moves, if they were stored
    units: Array  # [2] in which the values' errors count
    observations: Bytes  # [N, O] unless there are features
    rivals_cards: Bytes  # [N, 3, 2, 2] privileged
    move_counts: Index  # [N]
    chosen: Index  # [N] among the decision's moves
    log_probs: Array  # [N] of the chosen move, among those moves
    actions: Array  # [K]
    priors: Array  # [K]
    log_keep: Array  # [K] the log-probability with which the move was kept
    advantages: Array  # [N]
    targets: Array  # [N, 2] for the values

    def __len__(self) -> int:
        return len(self.observations)

    def moves_of(self, decisions: Index) -> tuple[Index, Index, Index]:
        """Their moves, each move's place in `decisions`, and each chosen one's among them."""
        counts = self.move_counts[decisions]
        position = np.repeat(np.arange(len(decisions)), counts)
        moves = stored.runs(self.move_counts.cumsum()[decisions] - counts, counts)
        return moves, position, counts.cumsum() - counts + self.chosen[decisions]

    def inputs(self, network: nn.Module, decisions: Index, moves: Index, position: Index) -> Inputs:
        if self.features:
            return Inputs.from_features(stored.select(self.features, decisions, moves, position))
        observations, cards = self.observations[decisions], self.rivals_cards[decisions]
        actions = self.actions[moves]
        return Inputs.from_moves(network, self.rules, observations, position, actions, cards)


def chances_to_keep(advantages: Array, log_probs: Array, share: float) -> Array:
    """[N] About `share` on average: half for all alike, half by the size of the policy gradient.

    A move that was almost certain, or went as expected, teaches the policy next to nothing.
    """
    if share == 1:
        return np.ones(len(advantages), np.float32)
    sizes = np.abs(advantages) * -np.expm1(log_probs) + 1e-6
    chances: Array = np.minimum(share * (1 + sizes / sizes.mean()) / 2, 1)
    return chances


def subsample_moves(
    position: Index, log_probs: Array, chosen: Index, most: float, rng: np.random.Generator
) -> dict[str, Array]:
    """Keep the chosen move, and any other with `most` times its probability as its chance.

    Most legal moves are so unlikely that they add nothing to a gradient. Given what was kept, the
    chosen move is an exact draw from the softmax of `logit - log_keep` over it, so PPO can learn on
    these few moves alone (the "sampled softmax").
    """
    log_keep = np.minimum(log_probs + np.float32(np.log(most)), 0)
    keep = rng.random(len(log_probs), np.float32) < np.exp(log_keep)
    keep[chosen] = True
    kept = np.flatnonzero(keep)
    counts = np.bincount(position[kept], minlength=len(chosen))
    logits = log_probs - log_keep
    totals = np.bincount(position[kept], np.exp(logits[kept]), len(chosen))
    return {
        "kept": kept,
        "move_counts": counts,
        "chosen": kept.searchsorted(chosen) - (counts.cumsum() - counts),
        "log_probs": (logits[chosen] - np.log(totals)).astype(np.float32),
        "log_keep": log_keep[kept],
    }
