"""Sums and broadcasts among the workers of one run, through `torch.distributed`."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import torch
from torch import Tensor, distributed

from small_islands_train.parallel.workers import WorkerLost

LOOPBACK = "127.0.0.1"
_CONNECTING, _WAITING = timedelta(seconds=60), timedelta(days=1)  # an opponent may be very slow


class Group:
    """Every member must make the same calls in the same order. A group of one sends nothing."""

    def __init__(self) -> None:
        self.rank, self.size = 0, 1
        self._gloo: Any = None

    def connect(self, store: Any, rank: int, size: int, host: str) -> None:
        """A group of its own, so that the program's default process group is left alone."""
        gloo: Any = distributed.ProcessGroupGloo
        options = gloo._Options()  # by default, gloo listens where the host's name points
        options._devices, options._timeout = [gloo.create_device(hostname=host)], _CONNECTING
        self.rank, self.size, self._store = rank, size, store
        with _connection():
            self._gloo = gloo(store, rank, size, options)

    def leave(self) -> None:
        """Closes the connections, so that no member goes on waiting for this one."""
        self.rank, self.size, self._gloo = 0, 1, None

    def total(self, *numbers: float) -> list[float]:
        """Their sums over the group. Signals are handled while it waits for the slowest member."""
        return self.sum(torch.tensor(numbers, dtype=torch.float64), patient=True).tolist()

    def sum(self, tensor: Tensor, *, patient: bool = False) -> Tensor:
        """It may overwrite `tensor`."""
        if self.size == 1:
            return tensor
        options, shared = distributed.AllreduceOptions(), tensor.cpu()
        options.timeout = _WAITING
        with _connection():
            work = self._gloo.allreduce([shared], options)
            while patient and not work.is_completed():
                time.sleep(0.001)
            work.wait()
        return shared.to(tensor.device)

    def copy_from_first(self, tensors: Sequence[Tensor]) -> None:
        """Unlike processors round differently, and the members' weights must not drift apart."""
        if self.size > 1:
            floats = [tensor for tensor in tensors if tensor.is_floating_point()]
            flat = self.sum(torch.cat([t.flatten() for t in floats]) * (self.rank == 0))
            parts = torch.split(flat, [tensor.numel() for tensor in floats])
            for tensor, part in zip(floats, parts, strict=True):
                tensor.copy_(part.view_as(tensor))


@contextmanager
def _connection() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        cause = str(error).partition("\n")[0]
        raise WorkerLost(f"the connection to a worker broke: {cause}") from None


class Board:
    """A Ray actor at which members leave their addresses, so that no port opens for that."""

    def __init__(self) -> None:
        self._entries: dict[str, bytes] = {}

    def set(self, key: str, value: bytes) -> None:
        self._entries[key] = value

    def get(self, key: str) -> bytes | None:
        return self._entries.get(key)


class BoardStore(distributed.Store):  # type: ignore[name-defined, misc]
    def __init__(self, board: Any) -> None:
        super().__init__()
        self._board = board

    def set(self, key: str, value: Any) -> None:
        self._board.set.remote(key, value)

    def get(self, key: str) -> bytes:
        import ray

        deadline = time.monotonic() + _CONNECTING.total_seconds()
        while time.monotonic() < deadline:
            with _connection():
                try:
                    value: bytes | None = ray.get(self._board.get.remote(key))
                except ray.exceptions.RayError as error:
                    raise RuntimeError(error) from None
            if value is not None:
                return value
            time.sleep(0.02)
        raise WorkerLost("a worker did not connect")

    def wait(self, keys: list[str], timeout: timedelta | None = None) -> None:
        for key in keys:
            self.get(key)
