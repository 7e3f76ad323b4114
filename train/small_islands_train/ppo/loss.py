"""Minibatches, and the terms of the loss."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from small_islands_agents.factories import describe
from small_islands_agents.network import Inputs, Output
from small_islands_env import InvalidInput, Rules
from small_islands_env._plumbing import checks
from small_islands_env.typing import Array, Bytes, Index
from small_islands_train.ppo.advantages import Estimates
from small_islands_train.ppo.samples import Segment, select


@dataclass(frozen=True)
class Minibatch:
    """B decisions with one component set, and M of their moves, on the network's device."""

    rules: Rules  # any with these components
    observations: Bytes  # [B, O] a NumPy array
    inputs: Inputs  # `inputs.run(network)` gives any network's outputs
    position: Tensor  # [M] each move's decision
    priors: Tensor  # [M] the prior policy's log-probabilities
    chosen: Tensor  # [B] the move that was played, among the M
    old_log_probs: Tensor  # [B] its log-probability then
    advantages: Tensor  # [B] normalized over the iteration
    targets: Tensor  # [B, 2] for the values
    units: Tensor  # [2] in which the values' errors count
    privileged_cards: Tensor  # [B, 3 rivals, played or kept, deck] their true cards; 0 for none

    @classmethod
    def of(cls, segment: Segment, estimates: Estimates, rows: Index, network: nn.Module) -> Self:
        decisions, device = segment.decisions.select(rows), next(network.parameters()).device
        moves, position = segment.decisions.moves_of(rows)
        if segment.features:
            inputs = Inputs.from_features(select(segment.features, rows, moves, position))
        else:
            inputs = decisions.inputs(network, segment.rules)

        def tensor(array: Array) -> Tensor:
            return torch.as_tensor(array, device=device)

        return cls(
            rules=segment.rules,
            observations=decisions.observations,
            inputs=replace(inputs, prior=decisions.priors),
            position=tensor(position),
            priors=tensor(decisions.priors),
            chosen=tensor(
                decisions.move_counts.cumsum() - decisions.move_counts + decisions.chosen
            ),
            old_log_probs=tensor(decisions.log_probs),
            advantages=tensor(estimates.advantages[rows]),
            targets=tensor(estimates.targets[rows]),
            units=tensor(estimates.units),
            privileged_cards=tensor(decisions.privileged_cards).long(),
        )

    def totals(self, by_move: Tensor) -> Tensor:
        """[B] Sums [M] over each decision's moves."""
        return torch.zeros_like(self.advantages).index_add(0, self.position, by_move)

    def divergence(self, log_probs: Tensor, reference: Tensor) -> Tensor:
        """[B] The KL divergence of a policy [M] from another [M]."""
        return self.totals(log_probs.exp() * (log_probs - reference))


def ppo_terms(minibatch: Minibatch, outputs: Output, clip: float) -> dict[str, Tensor]:
    """[B] each, before the recipe's coefficients."""
    log_ratio = outputs.log_probs.index_select(0, minibatch.chosen) - minibatch.old_log_probs
    ratio, advantages = log_ratio.exp(), minibatch.advantages
    surrogate = torch.minimum(ratio * advantages, ratio.clamp(1 - clip, 1 + clip) * advantages)
    errors = (outputs.values - minibatch.targets) ** 2
    errors = errors + (outputs.privileged_values - minibatch.targets) ** 2
    return {
        "policy": -surrogate,
        "value": errors @ minibatch.units**-2,
        # Entropy would favour a hundred uses of a token over one pass. The prior weighs kinds of
        # move, and not their number.
        "prior_kl": minibatch.divergence(outputs.log_probs, minibatch.priors),
        "kl": (ratio - 1 - log_ratio).detach(),  # from the policy that played; only logged
    }


def own_terms(
    loss: Callable[..., object], minibatch: Minibatch, outputs: Output
) -> dict[str, Tensor]:
    """What a user's `loss` returns, checked."""
    try:
        terms = loss(minibatch, outputs)
    except Exception as error:
        line = traceback.extract_tb(error.__traceback__)[:2][-1].lineno
        raise InvalidInput(f"loss: line {line} raised {describe(error)}") from error
    for name, term in (terms := checks.mapping(terms, "loss: what it returns")).items():
        if not isinstance(term, Tensor) or term.shape not in ((), minibatch.chosen.shape):
            found = list(term.shape) if isinstance(term, Tensor) else type(term).__name__
            wanted = "a tensor with one number, or one for each decision"
            raise InvalidInput(f"loss: {checks.show(name)} must be {wanted}, not {found}")
        if not term.isfinite().all():
            raise InvalidInput(f"loss: {checks.show(name)} is not finite")
    return dict(terms)


def draw(
    segment: Segment, estimates: Estimates, share: float, parts: int, rng: np.random.Generator
) -> list[tuple[Index, Array]]:
    """About `share` of the complete decisions, in parts, with weights that make up for the rest.

    Half of the chance is for all alike, and half goes by the size of the policy gradient: a move
    that was almost certain, or went as expected, teaches the policy next to nothing.
    """
    chances = segment.complete.astype(np.float32)
    if share < 1:
        sizes = np.abs(estimates.advantages) * -np.expm1(segment.decisions.log_probs) + 1e-6
        chances *= np.minimum(share * (1 + sizes / sizes.mean()) / 2, 1)
    kept = rng.permutation(np.flatnonzero(rng.random(len(chances)) < chances))
    return [(rows, 1 / chances[rows]) for rows in np.array_split(kept, parts)]
