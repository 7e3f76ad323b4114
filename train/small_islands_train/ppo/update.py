"""The PPO update."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np
import torch
from torch import Tensor, nn

from small_islands_env.typing import Array, Index
from small_islands_train.checkpoints import Trainable
from small_islands_train.ppo.recipe import PPORecipe
from small_islands_train.ppo.samples import Samples, chances_to_keep
from small_islands_train.ppo.statistics import Statistics
from small_islands_train.runs.team import Group


def update(
    policy: Trainable,
    parts: Sequence[Samples],
    recipe: PPORecipe,
    progress: float,
    rng: np.random.Generator,
    group: Group,
    statistics: Statistics,
) -> None:
    """Learn from one iteration. Every minibatch has an equal part of each member's samples."""
    rate = float(np.interp(progress, (0, 1), (recipe.learning_rate, recipe.final_learning_rate)))
    entropy = float(np.interp(progress, (0, 1), (recipe.entropy, recipe.final_entropy)))
    own = np.concatenate([np.zeros(0), *(part.advantages for part in parts)])
    count, total, squares = group.total(len(own), own.sum(), float(own @ own))
    if not count:
        return
    mean = total / count
    std = max(squares / count - mean**2, 0) ** 0.5
    parts = [replace(part, advantages=(part.advantages - mean) / (std + 1e-8)) for part in parts]
    minibatches, log = max(round(count * recipe.samples_kept / recipe.minibatch), 1), []
    policy.network.train()
    for _ in range(recipe.epochs):
        plans = [_plan(part, recipe.samples_kept, minibatches, rng) for part in parts]
        for at in range(minibatches):
            drawn = [(part, *plan[at]) for part, plan in zip(parts, plans, strict=True)]
            size, loss = sum(float(weights.sum()) for _, _, weights in drawn), None
            if size:
                each = [
                    losses(policy.network, part, decisions, recipe.clip, weights / size)
                    for part, decisions, weights in drawn
                    if len(decisions)
                ]
                terms = {name: reduce(add, (one[name] for one in each)) for name in each[0]}
                loss = terms["policy"] + entropy * terms["prior_kl"]
                loss = loss + recipe.value_weight * terms["value"]
                log.append(torch.stack(list(terms.values())).detach())
            policy.step(loss, size, rate, group)
    policy.network.eval()
    if log:
        figures = dict(zip(terms, torch.stack(log).T.cpu().numpy(), strict=True))
        for name, values in (figures | {"learning_rate": rate, "advantage_spread": std}).items():
            statistics.add(f"update/{name}", np.asarray(values))


def _plan(
    samples: Samples, share: float, minibatches: int, rng: np.random.Generator
) -> list[tuple[Index, Array]]:
    """Each minibatch's decisions, with weights that make up for those left out."""
    chances = chances_to_keep(samples.advantages, samples.log_probs, share)
    kept = rng.permutation(np.flatnonzero(rng.random(len(samples)) < chances))
    return [(decisions, 1 / chances[decisions]) for decisions in np.array_split(kept, minibatches)]


def losses(
    network: nn.Module,
    samples: Samples,
    decisions: Index,
    clip: float,
    weights: Array | None = None,
) -> dict[str, Tensor]:
    """Sums over the decisions with these weights; by default, means."""
    moves, position, chosen = samples.moves_of(decisions)
    offsets = samples.priors[moves] - samples.log_keep[moves]
    inputs = samples.inputs(network, decisions, moves, position)
    output = replace(inputs, prior=offsets).run(network)

    def tensor(values: Array) -> Tensor:
        return torch.as_tensor(values, device=output.log_probs.device)

    weight = tensor(
        np.full(len(decisions), 1 / len(decisions), "f4") if weights is None else weights
    )
    old_log_probs = tensor(samples.log_probs[decisions])
    log_ratio = output.log_probs.index_select(0, tensor(chosen)) - old_log_probs
    ratio, advantages = log_ratio.exp(), tensor(samples.advantages[decisions])
    surrogate = torch.minimum(ratio * advantages, ratio.clamp(1 - clip, 1 + clip) * advantages)
    # Entropy would favour a hundred uses of a token over one pass, so this is the divergence from
    # the prior, which weighs kinds of move and not their number.
    chances = output.log_probs.exp() * weight[tensor(position)]
    prior_kl = chances @ (output.log_probs - tensor(offsets))
    targets = tensor(samples.targets[decisions])
    errors = (output.privileged_values - targets) ** 2 + (output.values - targets) ** 2
    return {
        "policy": -surrogate @ weight,
        "prior_kl": prior_kl,
        "value": errors @ tensor(samples.units**-2) @ weight,
        "kl": (ratio - 1 - log_ratio) @ weight,
    }
