"""The network: it embeds islands, and scores each legal move by the islands that it changes."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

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
from small_islands_env.model import MAX_SEATS
from small_islands_env.typing import Array

WIN, MARGIN = range(2)  # the columns of a value
MARGIN_UNIT = 10  # points
SHARPNESS = 6  # good play needs large logits, and small weights are reached sooner
POINT = 0  # the column `point` of MORE_CONTEXT
_GENERATOR = threading.RLock()
# What a layer reads side by side, with the widths. Version n of the features has the first n.
_ARRAYS = {
    "context": {
        "context": width(CONTEXT),
        "more_context": width(MORE_CONTEXT),
        "starter": MAX_SEATS,
    },
    "islands": {"islands": width(ISLAND), "more_islands": width(MORE_ISLAND)},
    "moves": {"moves": width(MOVE), "more_moves": width(MORE_MOVE)},
}


@dataclass(frozen=True)
class Shape:
    """The widths and depths of a `Network`, and the version of the features that it reads."""

    island_width: int = 64
    island_layers: int = 2
    position_width: int = 128
    position_layers: int = 2
    move_width: int = 64
    move_layers: int = 2
    features_version: int = FEATURES_VERSION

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
            version += weights["position.0.weight"].numel() == position * (
                _width("context", 3) + island
            )
            return cls(island, depths[0], position, depths[1], move, depths[2], version)
        except (KeyError, InvalidInput):
            return None


class _Heads(NamedTuple):
    log_probs: Tensor  # [M]
    values: Tensor  # [B, 2] the final reward, and the margin still to come in tens of points
    privileged_values: Tensor  # [B, 2] the same, knowing the rivals' cards; for training alone


class Output(_Heads):
    """It unpacks as those three. `extras` has whatever else a network offers to a loss."""

    extras: Mapping[str, Tensor]

    def __new__(
        cls,
        log_probs: Tensor,
        values: Tensor,
        privileged_values: Tensor,
        extras: Mapping[str, Tensor] | None = None,
    ) -> Self:
        output = super().__new__(cls, log_probs, values, privileged_values)
        output.extras = extras or {}
        return output

    def _replace(self, **changes: Any) -> "Output":
        return Output(**self._asdict() | vars(self) | changes)


class Network(nn.Module):
    """A policy and its values for any position, player count, mode and component set."""

    def __init__(self, shape: Shape | None = None) -> None:
        super().__init__()
        self.shape = shape = shape or Shape()
        self.features_version = shape.features_version
        context, island, move = (_width(part, shape.features_version) for part in _ARRAYS)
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

        def columns(part: str) -> Tensor:
            arrays = arrays_of(features, part, self.features_version)
            tensors = [torch.as_tensor(array, device=device) for array in arrays]
            return torch.cat(tensors, dim=1) if tensors[1:] else tensors[0]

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
        point = tensor("more_context")[:, POINT] if self.features_version > 1 else 1
        public, privileged = (bounded(value, point) for value in values)
        log_probs = log_softmax_by(position, logits, size)
        return Output(log_probs, public, privileged, {"position": situation})


def arrays_of(features: Features, part: str, version: int) -> list[Array]:
    """Those that describe the "context", the "islands" or the "moves" in this version."""
    arrays = [getattr(features, name) for name in _ARRAYS[part]][:version]
    if not arrays[-1].shape[1]:
        raise InvalidInput(f"this network reads version {version} of the features; these are older")
    return arrays


def _width(part: str, version: int) -> int:
    return sum([*_ARRAYS[part].values()][:version])


def grow(network: Network, shape: Shape, seed: int | None = None) -> Network:
    """New units get random weights. All weights from new units or columns to old units are 0."""
    for key, old in vars(network.shape).items():
        new = getattr(shape, key)
        if new < old or (new > old and key.endswith("layers")):
            rule = "stay" if key.endswith("layers") else "be at least"
            raise InvalidInput(f"{key}: must {rule} {old} to grow that network, not {new}")
    with drawing(seed):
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


@contextmanager
def seeded(seed: int | None) -> Iterator[None]:
    """Lends torch's generator, which all threads share, and then puts it back as it was."""
    with _GENERATOR, torch.random.fork_rng(devices=[]):
        if seed is not None:
            torch.default_generator.manual_seed(seed)
        yield


def drawing(seed: int | None) -> AbstractContextManager[object]:
    """For new weights. Without a seed they come from the generator as it stands, which moves on."""
    return _GENERATOR if seed is None else seeded(seed)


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
