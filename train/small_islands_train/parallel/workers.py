"""Processes that call functions for this one: children of it, or actors of a Ray cluster."""

import os
import pickle
import subprocess
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, cast

import cloudpickle

from small_islands_agents.workers import Workers
from small_islands_env import InvalidInput
from small_islands_train.process import keep_freed_memory

_PLACEMENT_SECONDS = 300


class WorkerLost(InvalidInput):
    """A worker's process ended, or its connection broke."""


class Worker:
    """A child process. Each `submit` is followed by one `result`."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("serve.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"OMP_NUM_THREADS": "1", **os.environ},
            process_group=0 if os.name == "posix" else None,  # Ctrl-C is the parent's to handle
        )
        self._send(sys.path)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> None:
        """cloudpickle also sends classes that a script or a notebook defines."""
        self._send(cloudpickle.dumps((function, arguments)))

    def result(self) -> Any:
        """What the function returned; or raise what it raised."""
        error, answer = pickle.loads(self._receive())
        if error:
            raise error
        return answer

    def stop(self) -> None:
        self._process.kill()
        with suppress(OSError), self._process:  # closes the pipes, and waits
            pass

    def _send(self, message: object) -> None:
        with suppress(OSError):  # `result` reports a dead worker
            pickle.dump(message, requests := cast(IO[bytes], self._process.stdin))
            requests.flush()

    def _receive(self) -> bytes:
        try:
            return cast(bytes, pickle.load(cast(IO[bytes], self._process.stdout)))
        except (EOFError, ValueError, pickle.UnpicklingError):
            raise WorkerLost(f"a worker ended with status {self._process.wait()}") from None


class RayWorker(Worker):
    """An actor. Ray ends it when this process ends."""

    def __init__(self, cpus: float) -> None:
        import ray

        self._actor = cast(Any, ray.remote(num_cpus=cpus)(_Actor)).remote()
        self._placed, self._reply = self._actor.settle.remote(os.getcwd(), sys.path), None

    def stop(self) -> None:
        import ray

        ray.kill(self._actor)

    def _send(self, message: object) -> None:
        self._reply = self._actor.execute.remote(message)

    def _receive(self) -> bytes:
        import ray

        try:
            ray.get(self._placed, timeout=_PLACEMENT_SECONDS)
            return cast(bytes, ray.get(cast(Any, self._reply)))
        except ray.exceptions.GetTimeoutError:
            raise InvalidInput("workers: the cluster has no free CPU for one of them") from None
        except ray.exceptions.RayError as error:
            raise WorkerLost(str(error).strip().partition("\n")[0]) from None


class _Actor:
    def settle(self, folder: str, import_path: list[str]) -> None:
        """Paths and modules mean what they do for the caller, if its folders are here too."""
        with suppress(OSError):
            os.chdir(folder)
        sys.path += [entry for entry in import_path if entry not in sys.path]

    def execute(self, request: bytes) -> bytes:
        return execute(request)


@contextmanager
def cluster(count: int, address: str) -> Iterator[int]:
    """The CPUs of the cluster at `address`, or of one that the program has joined; else 0."""
    ray = sys.modules.get("ray")
    if address or (count > 1 and ray and ray.is_initialized()):
        with Workers(0, address or "auto") as joined:
            yield joined.count
    else:
        yield 0


def start_worker(count: int, cluster_cpus: int) -> Worker:
    """One of `count`. They must all run at once, so on a small cluster they share CPUs."""
    return RayWorker(min(1, 100 * cluster_cpus // count / 100)) if cluster_cpus else Worker()


def execute(request: bytes) -> bytes:
    """In a worker. Its warnings are those that the parent gives too."""
    keep_freed_memory()
    try:
        with warnings.catch_warnings(action="ignore"):
            function, arguments = pickle.loads(request)
            return cast(bytes, cloudpickle.dumps((None, function(*arguments))))
    except Exception as error:
        # As text, since not every exception survives pickling.
        if isinstance(error, InvalidInput | OSError):
            kind = WorkerLost if isinstance(error, WorkerLost) else InvalidInput
            return pickle.dumps((kind(str(error)), None))
        return pickle.dumps((RuntimeError(f"in a worker:\n{traceback.format_exc()}"), None))
