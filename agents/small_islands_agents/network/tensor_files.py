"""Safetensors files with a JSON header. Unlike a pickle, such a file cannot run code."""

import json
from collections.abc import Mapping
from typing import Any

import safetensors
import safetensors.torch
from torch import Tensor, nn

from small_islands_env import InvalidInput
from small_islands_env._plumbing import checks, files

MAX_BYTES = 500_000_000


def write_tensors(
    path: files.PathLike, kind: str, header: Mapping[str, Any], tensors: Mapping[str, Tensor]
) -> None:
    plain = {name: _own_copy(tensor) for name, tensor in tensors.items()}
    content = safetensors.torch.save(plain, {_key(kind): json.dumps(header)})
    if len(content) > _most_bytes(kind):
        raise InvalidInput(f"{path}: would be larger than the limit of {MAX_BYTES // 10**6} MB")
    files.write_whole(path, content)


def read_tensors(path: files.PathLike, kind: str) -> tuple[Mapping[str, Any], dict[str, Tensor]]:
    """The header and the tensors of a file of this kind: "agent", "beliefs" or "checkpoint"."""
    file = files.check_file(path, _most_bytes(kind))
    with files.naming(path):
        try:
            with safetensors.safe_open(file, "pt") as stored:
                header = (stored.metadata() or {}).get(_key(kind))
                if header is None:
                    raise InvalidInput(f"holds tensors, but no Small Islands {kind}")
                tensors = {name: stored.get_tensor(name).clone() for name in list(stored.keys())}
        except (safetensors.SafetensorError, OSError) as error:
            raise InvalidInput(
                f"is not a whole {kind} file in safetensors format ({error})"
            ) from None
        return checks.mapping(files.parse_json(header), "header"), tensors


def fit_tensors(network: nn.Module, weights: Mapping[str, Tensor]) -> None:
    """Give a network the weights from a file, if they are all that it needs."""
    wanted = {name: (w.shape, w.dtype) for name, w in network.state_dict().items()}
    given = {name: (w.shape, w.dtype) for name, w in weights.items()}
    for name in sorted(wanted.keys() | given.keys()):
        if wanted.get(name) != given.get(name):
            raise InvalidInput(f"the tensor {checks.show(name)} does not fit the network's shape")
        if not weights[name].isfinite().all():
            raise InvalidInput(f"the tensor {checks.show(name)} holds a value that is not finite")
    network.load_state_dict(weights, assign=any(w.is_meta for w in network.parameters()))


def _own_copy(tensor: Tensor) -> Tensor:
    """safetensors refuses tensors that share memory, as tied weights do."""
    return tensor.detach().to("cpu", copy=True).contiguous()


def _most_bytes(kind: str) -> int:
    """An optimizer and a league hold many times their network."""
    return 10**13 if kind == "checkpoint" else MAX_BYTES


def _key(kind: str) -> str:
    return f"small_islands_{kind}"
