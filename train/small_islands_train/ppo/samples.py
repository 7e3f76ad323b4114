"""The learner's decisions, as an update needs them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from small_islands_env.typing import Array, Bytes, Index


@dataclass
class Samples:
    """N decisions, each with a few of its legal moves: K in all, decision by decision."""

    observations: Bytes  # [N, O]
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

    @classmethod
    def joined(cls, parts: Sequence["Samples"]) -> "Samples":
        return cls(*(np.concatenate([getattr(p, key.name) for p in parts]) for key in fields(cls)))

    def moves_of(self, decisions: Index) -> tuple[Index, Index, Index]:
        """Their moves, each move's place in `decisions`, and each chosen one's among them."""
        counts = self.move_counts[decisions]
        position = np.repeat(np.arange(len(decisions)), counts)
        starts, own_starts = self.move_counts.cumsum()[decisions] - counts, counts.cumsum() - counts
        moves = np.arange(len(position)) + (starts - own_starts)[position]
        return moves, position, own_starts + self.chosen[decisions]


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
