"""A network as a `torch.export` program, which runs without its Python class."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import torch
from torch import Tensor, nn

from small_islands_agents.network.architectures import sample_inputs
from small_islands_agents.network.inputs import FEATURES, Inputs, as_tensors, evaluating, view_of
from small_islands_env import Rules
from small_islands_env.features import Features
from small_islands_env.typing import Array


def export_network(network: nn.Module, rules: Rules) -> "torch.export.ExportedProgram":
    """A program for any number of positions and moves.

    It takes what `export_inputs` gives, and returns log-probabilities [M] and values [B, 2].
    """
    example = _flat(sample_inputs(network, rules), next(network.parameters()).device)
    any_length = {name: {0: torch.export.Dim.AUTO} for name in example}
    with evaluating(network):
        return torch.export.export(
            _Flat(network), (example,), dynamic_shapes=(any_length,), strict=False
        )


def export_inputs(
    network: nn.Module, rules: Rules, observations: Array, masks: Array
) -> dict[str, Tensor]:
    """The view's arrays by name. Move m is `["action"][m]` in position `["position"][m]`."""
    return _flat(Inputs.from_masks(network, rules, observations, masks), "cpu")


def _flat(inputs: Inputs, device: torch.device | str) -> dict[str, Tensor]:
    arrays = vars(inputs.view) if isinstance(inputs.view, Features) else inputs.view
    moves = {"position": inputs.position, "action": inputs.action, "prior": inputs.prior}
    tensors = as_tensors({**arrays, **moves}, device)
    return {name: t.contiguous() for name, t in tensors.items() if 0 not in t.shape[1:]}


class _Flat(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, tensors: Mapping[str, Any]) -> tuple[Tensor, Tensor]:
        view = dict(tensors)
        moves = [view.pop(name) for name in ("position", "action", "prior")]
        size = next(iter(view.values())).shape[0]
        read: Features | dict[str, Any] = view
        if view_of(self.network) == FEATURES:
            # Old versions lack some arrays, and a program cannot store their empty defaults.
            empty = tensors["prior"].new_zeros(0, 0)
            # If it knew of B + M bags, it would take both for at least 2, and demand 4 bags.
            bags = torch.arange(size + moves[0].shape[0], device=empty.device)
            given = {**tensors, "bag_starts": tensors["bag_starts"][bags]}
            read = Features(**{f.name: given.get(f.name, empty) for f in fields(Features)})
        return Inputs(read, size, *moves).run(self.network)[:2]
