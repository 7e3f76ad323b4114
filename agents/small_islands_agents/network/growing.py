"""A wider network that begins by playing exactly as a trained one does."""

import torch

from small_islands_agents.network.model import Network, Shape
from small_islands_env import InvalidInput
from small_islands_env.features import PRIVILEGED, width


def grow(network: Network, shape: Shape) -> Network:
    """New units get random weights. All weights from new units or columns to old units are 0."""
    for key, old in vars(network.shape).items():
        new = getattr(shape, key)
        if new < old or (new > old and key.endswith("layers")):
            rule = "stay" if key.endswith("layers") else "be at least"
            raise InvalidInput(f"{key}: must {rule} {old} to grow that network, not {new}")
    grown = Network(shape)
    # These layers read two arrays side by side: the width of the second, before and after.
    tails = {
        "position.0.weight": (network.shape.island_width, shape.island_width),
        "critic.0.0.weight": (width(PRIVILEGED), width(PRIVILEGED)),
    }
    with torch.no_grad():
        for name, new_weights in grown.named_parameters():
            weights = network.get_parameter(name)
            if weights.ndim == 1:
                new_weights[: len(weights)] = weights
                continue
            old_tail, new_tail = tails.get(name, (0, 0))
            head, rows = weights.shape[1] - old_tail, new_weights[: len(weights)].zero_()
            rows[:, :head] = weights[:, :head]
            rows[:, rows.shape[1] - new_tail :][:, :old_tail] = weights[:, head:]
    return grown
