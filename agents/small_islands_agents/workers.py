"""The one pool of workers: processes on this machine, by loky, or the CPUs of a Ray cluster."""

import ctypes
import itertools
import logging
import os
import pickle
import platform
import signal
import socket
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

import cloudpickle
import loky
import psutil

from small_islands_env import InvalidInput
from small_islands_env._plumbing import checks, extras

AUTO = "auto"
MAX_WORKERS = 1_024
RETRIES = 5
WORKER_BYTES = 435 * 10**6  # with torch and the compiled rules loaded
_ENVIRONMENT = {"OMP_NUM_THREADS": "1", "PYTHONSAFEPATH": "1", "PYTHONUNBUFFERED": "1"}

Answer = TypeVar("Answer")


class WorkerLost(InvalidInput):
    """A worker's process ended, or its connection broke."""


@dataclass(frozen=True)
class Call(Generic[Answer]):
    """A function at work in a worker."""

    future: Future[bytes]
    stop: Callable[[], object]

    def result(self) -> Answer:
        """Wait for it, give its warnings, and return or raise what it did."""
        if loss := self.future.exception():
            cause = "it was killed or crashed" if isinstance(loss, BrokenExecutor) else loss
            raise WorkerLost(f"a worker was lost: {_first_line(cause)}") from loss
        answer: Answer
        answer, error, trace, warned = pickle.loads(self.future.result())
        for message, category in warned:
            warnings.warn(message, category, stacklevel=2)
        if error is not None:
            raise error from RuntimeError(f"in a worker:\n{trace}")
        return answer


class Workers:
    """A context in which up to `count` tasks run at a time. Leaving it ends the workers.

    With neither a count nor an address, tasks run in this process. With an address, or if the
    program has joined a Ray cluster, they run there, by default one for each of its CPUs.
    """

    def __init__(self, count: int | str = 0, address: str | None = None) -> None:
        if count == AUTO:
            count = 0 if address else usable_workers()
        self.count, self._address = checks.whole(count, "workers", 0, MAX_WORKERS), address
        self.cluster_cpus = 0
        self._latest: dict[Any, Future[bytes]] = {}  # each local worker's latest call
        self._cleanups: list[ExitStack] = []  # one for each `with`, as they may be nested
        if address:
            extras.require("ray", "Using a cluster", "ray")

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            joined = (ray := sys.modules.get("ray")) and ray.is_initialized()
            if self._address and not joined:
                cleanup.enter_context(_joining(self._address))
            if self._address or (self.count and joined):
                self.cluster_cpus = int(sys.modules["ray"].cluster_resources().get("CPU", 0))
                if not self.cluster_cpus:
                    raise InvalidInput("address: the cluster has no CPU to run tasks on")
                self.count = self.count or self.cluster_cpus
            self._cleanups.append(cleanup.pop_all())
        return self

    def __exit__(self, *_: object) -> None:
        with self._cleanups.pop():
            while self._latest and not self._cleanups:
                self._latest.popitem()[0].shutdown(kill_workers=True)

    def map(
        self, function: Callable[..., Answer], tasks: Iterable[Any], *shared: Any
    ) -> Iterator[Answer]:
        """`function(task, *shared)` for each task, in order.

        A task whose worker dies is run again, so its answer should depend on its arguments alone.
        """
        finished, wanted = {}, 0
        for number, result in self.as_completed(function, tasks, *shared):
            finished[number] = result
            while wanted in finished:
                yield finished.pop(wanted)()
                wanted += 1

    def as_completed(
        self, function: Callable[..., Answer], tasks: Iterable[Any], *shared: Any
    ) -> Iterator[tuple[int, Callable[[], Answer]]]:
        """As each task ends: its number, and a function that returns its answer or raises."""
        waiting = enumerate(tasks)
        if not self.count:
            yield from ((number, partial(function, task, *shared)) for number, task in waiting)
            return
        request = self._request(function, shared)
        running: dict[Future[bytes], tuple[Call[Answer], int, Any, int]] = {}

        def start(number: int, task: Any, tries: int = 0) -> None:
            call = self._start(request, task, cpus=1)
            running[call.future] = call, number, task, tries

        try:
            while True:
                for number, task in itertools.islice(waiting, self.count - len(running)):
                    start(number, task)
                if not running:
                    return
                for done in wait(running, return_when=FIRST_COMPLETED).done:
                    call, number, task, tries = running.pop(done)
                    if done.exception() and tries < RETRIES:
                        start(number, task, tries + 1)
                    else:
                        yield number, call.result
        finally:
            for call, *_ in running.values():
                call.stop()

    def start(self, function: Callable[..., Answer], task: Any, *shared: Any) -> Call[Answer]:
        """One of `count` tasks that must run at once, so on a small cluster they share CPUs."""
        cpus = min(1, 100 * self.cluster_cpus // self.count / 100)
        return self._start(self._request(function, shared), task, cpus)

    def _request(self, function: Callable[..., Any], shared: tuple[Any, ...]) -> Any:
        """cloudpickle also sends classes that a script or a notebook defines."""
        request = os.getcwd(), list(sys.path), cloudpickle.dumps((function, shared))
        return sys.modules["ray"].put(request) if self.cluster_cpus else request

    def _start(self, request: Any, task: Any, cpus: float) -> Call[Any]:
        arguments = request, cloudpickle.dumps(task)
        if self.cluster_cpus:
            ray = sys.modules["ray"]
            job = ray.remote(num_cpus=cpus, max_retries=0)(_serve).remote(*arguments)
            return Call(job.future(), lambda: ray.is_initialized() and ray.cancel(job, force=True))
        while True:
            idle = (worker for worker, latest in self._latest.items() if latest.done())
            worker = next(idle, None) or _local_worker()
            self._latest.pop(worker, None)
            with suppress(BrokenExecutor, loky.process_executor.ShutdownExecutorError):
                self._latest[worker] = worker.submit(_serve, *arguments)
                return Call(self._latest[worker], partial(worker.shutdown, kill_workers=True))


def usable_workers() -> int:
    """How many there are cores and memory for, within a container's or a job's limits."""
    limits = [psutil.virtual_memory().total]
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controller, name = line.split(":", 2)
            file = "memory.limit_in_bytes" if controller else "memory.max"  # cgroups 1, or 2
            for group in (own := Path(name.lstrip("/")), *own.parents):
                with suppress(OSError, ValueError):
                    limits.append(int(Path("/sys/fs/cgroup", controller, group, file).read_text()))
    return max(min(int(loky.cpu_count()), int(min(limits)) // WORKER_BYTES), 1)


@cache
def keep_freed_memory() -> None:
    """Stop glibc from returning large arrays to the system, only to fault their pages in again.

    It cannot be undone, so only commands and workers call it.
    """
    if platform.libc_ver()[0] == "glibc":
        mmap_max, trim_threshold, library = -4, -1, ctypes.CDLL(None)
        library.mallopt(mmap_max, 0)
        library.mallopt(trim_threshold, 2**30)


def _local_worker() -> Any:
    """An executor of one process, so that its death breaks no other task."""
    parent = os.getpid()

    # Nested functions are sent whole, so these run before the worker's slow imports.
    def end_with_parent() -> None:
        with suppress(psutil.Error):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    def settle() -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
        threading.Thread(target=end_with_parent, daemon=True).start()

    return loky.ProcessPoolExecutor(1, initializer=settle, env={**_ENVIRONMENT, **os.environ})


def _serve(request: tuple[str, list[str], bytes], task: bytes) -> bytes:
    """Paths and modules mean what they do for the caller, if its folders are here too."""
    folder, import_path, call = request
    with suppress(OSError):
        os.chdir(folder)
    sys.path[:] = dict.fromkeys([*import_path, *sys.path])
    keep_freed_memory()
    answer, error, trace = None, None, ""
    with warnings.catch_warnings(record=True) as warned:
        try:
            function, shared = pickle.loads(call)
            answer = function(pickle.loads(task), *shared)
        except BaseException as raised:
            error, trace = RuntimeError(repr(raised)), traceback.format_exc()
            with suppress(Exception):  # not every exception survives pickling
                error = pickle.loads(cloudpickle.dumps(raised))
    reply = answer, error, trace, [(str(each.message), each.category) for each in warned]
    return bytes(cloudpickle.dumps(reply))


@contextmanager
def _joining(address: str) -> Iterator[None]:
    import ray

    if address != AUTO:
        host, _, port = address.rpartition(":")
        if not host or "/" in host or not port.isdecimal() or not 0 < int(port) < 2**16:
            raise InvalidInput(f"address: must be HOST:PORT or auto, not {checks.show(address)}")
        try:  # Ray itself would try for many minutes
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        except (OSError, UnicodeError) as error:
            raise InvalidInput(f"address: no cluster answers at {address}: {error}") from None
    handler = signal.getsignal(signal.SIGTERM)
    try:
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except (ConnectionError, RuntimeError, ValueError) as error:
            raise InvalidInput(f"address: Ray could not join: {_first_line(error)}") from error
        with suppress(ValueError, TypeError):  # off the main thread, Ray has left it alone too
            signal.signal(signal.SIGTERM, handler)  # Ray's would exit before a run has saved
        yield
    finally:
        ray.shutdown()


def _first_line(error: object) -> str:
    return str(error).strip().partition("\n")[0]


@contextmanager
def private_cluster() -> Iterator[None]:
    """A Ray cluster that is started in here listens on loopback and contacts no other host."""
    from unittest.mock import patch

    from ray._private import node, ray_constants

    # Despite its name, the first setting keeps Ray on loopback on Linux too. Even with statistics
    # and dashboard off, the API server asks the clouds' metadata addresses where it is running.
    # A name that Ray has dropped fails here, before anything starts.
    with (
        patch.dict(os.environ, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_USAGE_STATS_ENABLED="0"),
        patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        patch.object(node.Node, "start_api_server", lambda *_, **__: None),
    ):
        yield
