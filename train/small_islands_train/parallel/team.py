"""Copies of one learner in several processes, which all do the same work on their own share."""

import tempfile
import warnings
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar, cast

import torch
from torch import Tensor, distributed

from small_islands_train.parallel.group import LOOPBACK, Board, BoardStore, Group
from small_islands_train.parallel.workers import Worker, WorkerLost, start_worker

RETRIES = 5

Answer = TypeVar("Answer")


class Restorable(Protocol):
    def state(self) -> Mapping[str, Tensor]: ...
    def restore(self, state: Mapping[str, Tensor]) -> None: ...


class Team:
    """This process is the first of `size` members. The others start when they are needed."""

    def __init__(self, learner: Restorable, size: int, cluster_cpus: int = 0) -> None:
        self._learner, self._size, self._cluster_cpus = learner, size, cluster_cpus
        self._group, self._workers = Group(), list[Worker]()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def run(self, function: Callable[..., Answer], *arguments: Any) -> list[Answer]:
        """Each member's `function(learner, group, *arguments)`: all of it, or none.

        After a failure the learner is as it was. If a worker was lost, new ones try again.
        """
        before = {name: tensor.clone() for name, tensor in self._learner.state().items()}
        losses = 0
        while True:
            try:
                return self._attempt(function, arguments)
            except BaseException as error:
                self._stop()
                self._learner.restore(before)
                if not isinstance(error, WorkerLost):
                    raise
                if (losses := losses + 1) > RETRIES:
                    raise WorkerLost(f"workers: {losses} tries in a row failed: {error}") from None
                warnings.warn(f"{error}; new workers repeat the iteration", stacklevel=2)

    def _attempt(self, function: Callable[..., Answer], arguments: tuple[Any, ...]) -> list[Answer]:
        if self._size > 1 and not self._workers:
            self._start()
        for worker in self._workers:
            worker.submit(_take_part, function, arguments)
        try:
            own = function(self._learner, self._group, *arguments)
        except WorkerLost:  # the cause may be an error in a worker, which would only recur
            self._group.leave()
            self._answers()
            raise
        return [own, *self._answers()]

    def _answers(self) -> list[Any]:
        answers, lost = [], None
        for worker in self._workers:
            try:
                answers.append(worker.result())
            except WorkerLost as error:
                lost = lost or error
        if lost:
            raise lost
        return answers

    def _start(self) -> None:
        for _ in range(1, self._size):
            self._workers.append(start_worker(self._size, self._cluster_cpus))
        for worker in self._workers:
            worker.submit(_receive, self._learner, torch.get_num_threads())
        self._answers()
        with ExitStack() as meeting:
            place: Any
            if self._cluster_cpus:
                import ray

                place = cast(Any, ray.remote(num_cpus=0)(Board)).remote()
                meeting.callback(ray.kill, place)
            else:
                place = Path(meeting.enter_context(tempfile.TemporaryDirectory()), "addresses")
            for rank, worker in enumerate(self._workers, 1):
                worker.submit(_connect, place, rank, self._size)
            _connect(place, 0, self._size, self._group)
            self._answers()

    def _stop(self) -> None:
        while self._workers:
            self._workers.pop().stop()
        self._group.leave()


# The rest runs in a worker, whose process serves one team.
_learner: Any = None
_group = Group()


def _receive(learner: Restorable, threads: int) -> None:
    global _learner
    _learner = learner
    torch.set_num_threads(threads)


def _connect(place: Any, rank: int, size: int, group: Group = _group) -> None:
    if isinstance(place, Path):
        group.connect(cast(Any, distributed).FileStore(str(place), -1), rank, size, LOOPBACK)
    else:
        import ray

        group.connect(BoardStore(place), rank, size, cast(Any, ray.util).get_node_ip_address())


def _take_part(function: Callable[..., Answer], arguments: tuple[Any, ...]) -> Answer:
    try:
        return function(_learner, _group, *arguments)
    except BaseException:
        _group.leave()
        raise
