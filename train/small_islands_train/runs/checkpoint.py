"""A checkpoint: all that a run needs to go on, besides its recipe."""

from collections.abc import Mapping, MutableSequence
from copy import deepcopy
from pathlib import Path
from typing import Any, Self

from pydantic import Field
from torch import Tensor, nn
from torch.optim import Optimizer

from small_islands_agents.network.files import read_tensors, write_tensors
from small_islands_env import InvalidInput
from small_islands_env._plumbing import checks, files
from small_islands_env._plumbing.validation import Table, validate

CHECKPOINT_FORMAT = 2

Tensors = Mapping[str, Tensor]
Part = nn.Module | Optimizer | MutableSequence[Any] | dict[str, Tensor]


class Header(Table):
    format: int = CHECKPOINT_FORMAT
    iteration: int = Field(default=0, ge=0, lt=2**31)
    steps: int = Field(default=0, ge=0, lt=2**62)
    seconds: float = Field(default=0, ge=0, le=1e12)
    origin: dict[str, Any] = Field(default={})  # of the recipe that the user named
    agents: dict[str, list[dict[str, str]]] = Field(default={})  # by key: names and fingerprints

    @classmethod
    def read(cls, file: Path) -> tuple[Self, Tensors]:
        header, tensors = read_tensors(file, "checkpoint")
        with files.naming(file):
            checks.version(header.get("format"), "format", CHECKPOINT_FORMAT)
            return validate(cls, {**header, "format": CHECKPOINT_FORMAT}, "header"), tensors

    def write(self, file: Path, tensors: Tensors) -> None:
        write_tensors(file, "checkpoint", self.model_dump(), tensors)


def tensors_of(parts: Mapping[str, Part]) -> dict[str, Tensor]:
    groups: dict[str, Tensors] = {}
    for name, part in parts.items():
        if isinstance(part, Optimizer):
            groups |= {f"{name} {at}": state for at, state in part.state_dict()["state"].items()}
        elif isinstance(part, MutableSequence):
            groups |= {f"{name} {at}": network.state_dict() for at, network in enumerate(part)}
        else:
            groups[name] = part.state_dict() if isinstance(part, nn.Module) else part
    return {f"{group}/{key}": t for group, held in groups.items() for key, t in held.items()}


def restore(parts: Mapping[str, Part], tensors: Tensors) -> None:
    """A list is refilled with copies of the part "network"."""
    groups: dict[str, dict[str, Tensor]] = {}
    for key, tensor in tensors.items():
        group, _, name = key.partition("/")
        groups.setdefault(group, {})[name] = tensor
    try:
        for name, part in parts.items():
            numbered = (group.partition(" ") for group in groups)
            items = {
                int(at): groups[f"{name} {at}"] for own, _, at in numbered if own == name and at
            }
            if isinstance(part, Optimizer):
                part.load_state_dict(part.state_dict() | {"state": items})
            elif isinstance(part, MutableSequence):
                part.clear()
                for at in sorted(items):
                    part.append(deepcopy(parts["network"]))
                    part[-1].load_state_dict(items[at])
            elif isinstance(part, nn.Module):
                part.load_state_dict(groups.get(name, {}))
            else:
                part.update(groups.get(name, {}))
    except (KeyError, RuntimeError, ValueError):
        raise InvalidInput("checkpoint: its tensors do not fit the run's recipe") from None
