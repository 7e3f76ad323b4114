"""The PPO update."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from small_islands_env.typing import Array, Index
from small_islands_train.checkpoints import Trainable
from small_islands_train.parallel.group import Group
from small_islands_train.ppo.recipe import PPORecipe
from small_islands_train.ppo.samples import Samples
from small_islands_train.ppo.statistics import Statistics


def update(
    policy: Trainable,
    samples: Samples | None,
    recipe: PPORecipe,
    progress: float,
    rng: np.random.Generator,
    group: Group,
    statistics: Statistics,
) -> None:
    """Learn from one iteration. Every minibatch has an equal part of each member's samples."""
    rate = float(np.interp(progress, (0, 1), (recipe.learning_rate, recipe.final_learning_rate)))
    entropy = float(np.interp(progress, (0, 1), (recipe.entropy, recipe.final_entropy)))
    own = samples.advantages.astype(float) if samples else np.zeros(0)
    count, total, squares = group.total(len(own), own.sum(), float(own @ own))
    if not count:
        return
    std = max(squares / count - (total / count) ** 2, 0) ** 0.5
    if samples:
        normalized = (own - total / count) / (std + 1e-8)
        samples = replace(samples, advantages=normalized.astype(np.float32))
    minibatches, log = max(round(count / recipe.minibatch), 1), []
    policy.network.train()
    for _ in range(recipe.epochs):
        for decisions in np.array_split(rng.permutation(len(own)), minibatches):
            loss = None
            if samples and len(decisions):
                terms = losses(policy.network, samples, decisions, recipe.clip)
                loss = terms["policy"] + entropy * terms["prior_kl"]
                loss = loss + recipe.value_weight * terms["value"]
                log.append(torch.stack(list(terms.values())).detach())
            policy.step(loss, len(decisions), rate, group)
    policy.network.eval()
    if log:
        figures = dict(zip(terms, torch.stack(log).T.cpu().numpy(), strict=True))
        for name, values in (figures | {"learning_rate": rate, "advantage_spread": std}).items():
            statistics.add(f"update/{name}", np.asarray(values))


def losses(
    network: nn.Module, samples: Samples, decisions: Index, clip: float
) -> dict[str, Tensor]:
    moves, position, chosen = samples.moves_of(decisions)
    offsets = samples.priors[moves] - samples.log_keep[moves]
    inputs = samples.inputs(network, decisions, moves, position)
    output = replace(inputs, prior=offsets).run(network)

    def tensor(values: Array) -> Tensor:
        return torch.as_tensor(values, device=output.log_probs.device)

    old_log_probs = tensor(samples.log_probs[decisions])
    log_ratio = output.log_probs.index_select(0, tensor(chosen)) - old_log_probs
    ratio, advantages = log_ratio.exp(), tensor(samples.advantages[decisions])
    surrogate = torch.minimum(ratio * advantages, ratio.clamp(1 - clip, 1 + clip) * advantages)
    # Entropy would favour a hundred uses of a token over one pass, so this is the divergence from
    # the prior, which weighs kinds of move and not their number.
    prior_kl = output.log_probs.exp() @ (output.log_probs - tensor(offsets)) / len(decisions)
    targets = tensor(samples.targets[decisions])
    errors = (output.privileged_values - targets) ** 2 + (output.values - targets) ** 2
    return {
        "policy": -surrogate.mean(),
        "prior_kl": prior_kl,
        "value": errors.sum(dim=1).mean(),
        "kl": (ratio - 1 - log_ratio).mean(),
    }
