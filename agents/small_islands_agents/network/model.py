"""The network: it embeds islands, and scores each legal move by the islands that it changes."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from small_islands_env import InvalidInput
from small_islands_env._plumbing import checks
from small_islands_env.features import (
    CONTEXT,
    FEATURES_VERSION,
    ISLAND,
    MORE_CONTEXT,
    MORE_ISLAND,
    MORE_MOVE,
    MOVE,
    PRIVILEGED,
    Features,
    width,
)

WIN, MARGIN = range(2)  # the columns of a value
MARGIN_UNIT = 10  # points
SHARPNESS = 6  # good play needs large logits, and small weights are reached sooner
_POINT = 0  # the column `point` of MORE_CONTEXT


@dataclass(frozen=True)
class Shape:
    """The widths and depths of a `Network`, and the version of the features that it reads."""

    island_width: int = 64
    island_layers: int = 2
    position_width: int = 128
    position_layers: int = 2
    move_width: int = 64
    move_layers: int = 2
    features_version: int = 1

    def __post_init__(self) -> None:
        for field in fields(self):
            most = 2048 if field.name.endswith("width") else 8
            most = FEATURES_VERSION if field.name == "features_version" else most
            checks.whole(getattr(self, field.name), field.name, 1, most)

    @classmethod
    def of(cls, weights: Mapping[str, Tensor]) -> "Shape | None":
        """Read off a `Network`'s `state_dict`; None if it is not one."""

        def layers(part: str) -> int:
            return sum(name.startswith(f"{part}.") for name in weights) // 2

        try:
            island, position, move = (
                weights[f"{layer}.bias"].numel()
                for layer in ("island.0", "position.0", "from_position")
            )
            depths = layers("island"), layers("position"), layers("move") + 1
            version = 1 + (weights["shortcut"].numel() > width(MOVE))
            return cls(island, depths[0], position, depths[1], move, depths[2], version)
        except (KeyError, InvalidInput):
            return None


class Output(NamedTuple):
    log_probs: Tensor  # [M]
    values: Tensor  # [B, 2] the final reward, and the margin still to come in tens of points
    privileged_values: Tensor  # [B, 2] the same, knowing the rivals' cards; for training alone


class Network(nn.Module):
    """A policy and its values for any position, player count, mode and component set."""

    def __init__(self, shape: Shape | None = None) -> None:
        super().__init__()
        self.shape = shape = shape or Shape()
        self.features_version = shape.features_version
        context, island, move = (
            width(columns) + width(more) * (shape.features_version > 1)
            for columns, more in ((CONTEXT, MORE_CONTEXT), (ISLAND, MORE_ISLAND), (MOVE, MORE_MOVE))
        )
        self.island = _stack(island, shape.island_width, shape.island_layers)
        self.position = _stack(
            context + shape.island_width, shape.position_width, shape.position_layers
        )
        self.from_position = nn.Linear(shape.position_width, shape.move_width)
        self.from_change = nn.Linear(shape.island_width, shape.move_width, bias=False)
        self.from_move = nn.Linear(move, shape.move_width, bias=False)
        self.move = _stack(shape.move_width, shape.move_width, shape.move_layers - 1)
        self.logit = nn.Linear(shape.move_width, 1, bias=False)
        self.shortcut = nn.Parameter(torch.zeros(move))
        nn.init.normal_(self.logit.weight, std=0.02)
        self.value = nn.Linear(shape.position_width, 2)
        self.critic = nn.Sequential(
            _stack(shape.position_width + width(PRIVILEGED), shape.position_width, 1),
            nn.Linear(shape.position_width, 2),
        )

    def forward(self, features: Features) -> Output:
        if torch.jit.is_tracing() and not isinstance(features.context, Tensor):  # type: ignore[attr-defined, no-untyped-call]
            raise InvalidInput(
                "a trace would keep the example's features as constants, since they are computed "
                "outside torch; use small_islands_agents.network.export_network"
            )
        device = self.shortcut.device

        def tensor(name: str) -> Tensor:
            return torch.as_tensor(getattr(features, name), device=device)

        def columns(name: str) -> Tensor:
            if self.features_version == 1:
                return tensor(name)
            return torch.cat([tensor(name), tensor(f"more_{name}")], dim=1)

        if self.features_version > 1 and not features.more_context.shape[1]:
            raise InvalidInput("this network reads version 2 of the features, and these are 1")
        # `len` would tie an exported program to the sizes of its example.
        size, position, moves = features.context.shape[0], tensor("position"), columns("moves")
        bags = functional.embedding_bag(
            tensor("bag_islands"),
            self.island(columns("islands")),
            tensor("bag_starts"),
            mode="sum",
            per_sample_weights=tensor("bag_signs"),
        )
        board, change = torch.split(bags, [size, position.shape[0]])
        situation = self.position(torch.cat([columns("context"), board / 4], dim=1))
        hidden = self.from_position(situation).index_select(0, position)
        hidden.addmm_(change, self.from_change.weight.T)
        hidden.addmm_(moves, self.from_move.weight.T)
        scores = self.move(hidden.relu_()) @ self.logit.weight[0] + moves @ self.shortcut
        logits = SHARPNESS * scores + tensor("prior")
        values = self.value(situation), self.critic(torch.cat([situation, tensor("privileged")], 1))
        # Margins are learned in typical houses, so that sets with large rewards look like others.
        point = tensor("more_context")[:, _POINT] if self.features_version > 1 else 1
        return Output(log_softmax_by(position, logits, size), *(bounded(v, point) for v in values))


def log_softmax_by(position: Tensor, logits: Tensor, size: int) -> Tensor:
    """[M] Normalized within each position. Illegal moves are absent, so nothing is ever -inf."""
    top = logits.new_zeros(size).scatter_reduce(
        0, position, logits.detach(), "amax", include_self=False
    )
    shifted = logits - top[position]
    totals = logits.new_zeros(size).index_add(0, position, shifted.clamp(min=-60).exp())
    return shifted - totals.clamp(min=1).log().index_select(0, position)


def bounded(values: Tensor, point: Tensor | int = 1) -> Tensor:
    return torch.stack([values[:, WIN].tanh(), values[:, MARGIN] / point], dim=1)


def _stack(inputs: int, outputs: int, layers: int) -> nn.Sequential:
    stack = nn.Sequential()
    for layer in range(layers):
        linear = nn.Linear(outputs if layer else inputs, outputs)
        nn.init.kaiming_uniform_(linear.weight, nonlinearity="linear")
        nn.init.zeros_(linear.bias)
        stack.extend([linear, nn.ReLU(inplace=True)])
    return stack
