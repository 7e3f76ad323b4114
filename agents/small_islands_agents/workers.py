"""Running tasks here, on local Ray workers, or on a Ray cluster."""

import itertools
import logging
import os
import signal
import socket
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, Self, TypeVar

from small_islands_env import InvalidInput
from small_islands_env._plumbing import checks, extras

MAX_WORKERS = 1_024
RETRIES = 5
_STORE_BYTES_PER_WORKER = 200_000_000

Answer = TypeVar("Answer")


class Workers:
    """A context in which `map` runs up to `count` tasks at a time.

    With neither a count nor an address, tasks run in this process and Ray is not imported.
    With a count alone, a cluster is started on loopback, unless this process has joined one.
    With an address alone, there is a worker for each CPU of that cluster.
    """

    def __init__(self, count: int = 0, address: str | None = None) -> None:
        self.count = checks.whole(count, "workers", 0, MAX_WORKERS)
        self._address, self._remote = address, bool(count or address)
        self._cleanups: list[ExitStack] = []  # one for each `with`, as they may be nested
        if self._remote:
            extras.require("ray", "Using workers", "ray")

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            if self._remote:
                self._connect(cleanup)
            self._cleanups.append(cleanup.pop_all())
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanups.pop().close()

    def _connect(self, cleanup: ExitStack) -> None:
        import ray

        if not ray.is_initialized():
            cleanup.enter_context(_join(self._address) if self._address else _start(self.count))
        cpus = int(ray.cluster_resources().get("CPU", 0))
        if not cpus:
            raise InvalidInput("address: the cluster has no CPU to run tasks on")
        self.count = self.count or cpus

    def map(
        self, function: Callable[..., Answer], tasks: Iterable[Any], *shared: Any
    ) -> Iterator[Answer]:
        """`function(task, *shared)` for each task, in order. `shared` is sent once to each machine.

        A task whose worker dies is run again, so its answer should depend on its arguments alone.
        """
        if not self._remote:
            yield from (function(task, *shared) for task in tasks)
            return
        import ray

        run: Any = ray.remote(num_cpus=1, max_retries=RETRIES)(_run_in)
        common = [ray.put(value) for value in (os.getcwd(), function, *shared)]
        waiting = enumerate(tasks)
        running: dict[Any, int] = {}
        finished: dict[int, Any] = {}
        try:
            for wanted in itertools.count():
                while wanted not in finished:
                    for number, task in itertools.islice(waiting, self.count - len(running)):
                        running[run.remote(task, *common)] = number
                    if not running:
                        return
                    (done,), _ = ray.wait(list(running))
                    finished[running.pop(done)] = done
                yield ray.get(finished.pop(wanted))
        except ray.exceptions.RayTaskError as error:
            raise error.cause from error
        except ray.exceptions.RayError as error:
            raise InvalidInput(f"workers: {_first_line(error)}") from error
        finally:
            if ray.is_initialized():
                for unfinished in running:
                    ray.cancel(unfinished, force=True)


@contextmanager
def _start(count: int) -> Iterator[None]:
    memory = min(count, 8) * _STORE_BYTES_PER_WORKER
    options = {"num_cpus": count, "num_gpus": 0, "object_store_memory": memory}
    with private_cluster(), _session("local", include_dashboard=False, **options):
        yield


@contextmanager
def _join(address: str) -> Iterator[None]:
    if address != "auto":
        host, _, port = address.rpartition(":")
        if not host or "/" in host or not port.isdecimal() or not 0 < int(port) < 2**16:
            raise InvalidInput(f"address: must be HOST:PORT or auto, not {checks.show(address)}")
        try:  # Ray itself would try for many minutes
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        except (OSError, UnicodeError) as error:
            raise InvalidInput(f"address: no cluster answers at {address}: {error}") from None
    with _session(address):
        yield


@contextmanager
def _session(address: str, **options: Any) -> Iterator[None]:
    import ray

    handler = signal.getsignal(signal.SIGTERM)
    try:
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)
        except (ConnectionError, RuntimeError, ValueError) as error:
            raise InvalidInput(f"Ray could not start: {_first_line(error)}") from error
        with suppress(ValueError, TypeError):  # off the main thread, Ray has left it alone too
            signal.signal(signal.SIGTERM, handler)  # Ray's would exit before a run has saved
        yield
    finally:
        ray.shutdown()


def _run_in(task: Any, folder: str, function: Callable[..., Any], *shared: Any) -> Any:
    """Relative paths and modules mean what they do for the caller, if its folder is here too."""
    with suppress(OSError):
        os.chdir(folder)
    return function(task, *shared)


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


# Despite its name, the first setting keeps Ray on loopback on Linux too.
_SETTINGS = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}


@contextmanager
def private_cluster() -> Iterator[None]:
    """A Ray cluster that is started in here listens on loopback and contacts no other host."""
    from ray._private import node, ray_constants

    # Even with statistics and dashboard off, the API server asks the clouds' metadata addresses
    # where it is running. Tasks do not need it.
    patches = [
        (node.Node, "start_api_server", lambda *_, **__: None),
        (ray_constants, "ENABLE_RAY_CLUSTER", False),
    ]
    with ExitStack() as undo:
        # A name that Ray has dropped fails here, before anything starts.
        for owner, name, value in patches:
            undo.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, value)
        undo.callback(os.environ.update, {k: v for k, v in os.environ.items() if k in _SETTINGS})
        for key, setting in _SETTINGS.items():
            undo.callback(os.environ.pop, key, None)
            os.environ[key] = setting
        yield
