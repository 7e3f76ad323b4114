"""The PPO update."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from small_islands_agents.network import Network
from small_islands_env import Rules
from small_islands_env.features import extract_moves
from small_islands_env.typing import Array, Index
from small_islands_train.ppo.recipe import PPORecipe
from small_islands_train.ppo.samples import Samples

MAX_GRADIENT_NORM = 1.0


def update(
    network: Network,
    optimizer: torch.optim.Optimizer,
    samples: Samples,
    recipe: PPORecipe,
    progress: float,
    rng: np.random.Generator,
) -> dict[str, float]:
    """Learn from one iteration's samples. Returns the means of the losses."""
    rate = float(np.interp(progress, (0, 1), (recipe.learning_rate, recipe.final_learning_rate)))
    entropy = float(np.interp(progress, (0, 1), (recipe.entropy, recipe.final_entropy)))
    for group in optimizer.param_groups:
        group["lr"] = rate
    mean, std = samples.advantages.mean(), float(samples.advantages.std())
    samples = replace(samples, advantages=(samples.advantages - mean) / (std + 1e-8))
    rules, log = recipe.setups[0], []
    for _ in range(recipe.epochs):
        minibatches = max(round(len(samples) / recipe.minibatch), 1)
        for decisions in np.array_split(rng.permutation(len(samples)), minibatches):
            terms = losses(network, samples, decisions, rules, recipe.clip)
            loss = terms["policy"] + entropy * terms["prior_kl"]
            loss = loss + recipe.value_weight * terms["value"]
            optimizer.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            torch.nn.utils.clip_grad_norm_(network.parameters(), MAX_GRADIENT_NORM, foreach=True)
            optimizer.step()
            log.append(torch.stack(list(terms.values())).detach())
    means = dict(zip(terms, torch.stack(log).mean(dim=0).tolist(), strict=True))
    means |= {"learning_rate": rate, "advantage_spread": std}
    return {f"update/{name}": value for name, value in means.items()}


def losses(
    network: Network, samples: Samples, decisions: Index, rules: Rules, clip: float
) -> dict[str, Tensor]:
    def tensor(values: Array) -> Tensor:
        return torch.as_tensor(values, device=network.logit.weight.device)

    moves, position, chosen = samples.moves_of(decisions)
    observations, cards = samples.observations[decisions], samples.rivals_cards[decisions]
    features = extract_moves(rules, observations, position, samples.actions[moves], cards)
    offsets = samples.priors[moves] - samples.log_keep[moves]
    output = network(replace(features, prior=offsets))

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
