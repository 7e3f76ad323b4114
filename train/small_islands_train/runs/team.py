"""Copies of one learner in the pool's workers, which share their gradients through the first."""

import pickle
import secrets
import socket
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, Protocol, TypeVar

import cloudpickle
import torch
from torch import Tensor, nn

from small_islands_agents.workers import RETRIES, Call, WorkerLost, Workers
from small_islands_env import InvalidInput
from small_islands_env.typing import Array
from small_islands_train.runs.checkpoint import Tensors

_JOINING_SECONDS = 300
_TOKEN_BYTES = 32
_THREADS_BEFORE: list[int] = []  # an entry for each `torch_threads` that is open
_THREADS_LOCK = threading.Lock()

Answer = TypeVar("Answer")


class Learner(Protocol):
    @property
    def network(self) -> nn.Module: ...

    def state(self) -> Tensors:
        """Keys that begin with "worker RANK/" are this member's own; the rest are alike in all."""


class Link:
    """One end of the connection between the first member and another."""

    def __init__(self, connection: socket.socket, call: Call[None] | None = None) -> None:
        connection.settimeout(None)  # an opponent may be very slow
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self._socket, self._reader, self._call = connection, connection.makefile("rb"), call
        if call:  # a machine that dies closes nothing
            call.future.add_done_callback(lambda _: self._hang_up())

    def send(self, message: object) -> None:
        content = cloudpickle.dumps(message)
        with self._watched():
            self._socket.sendall(content)

    def receive(self) -> Any:
        with self._watched():
            return pickle.load(self._reader)

    def send_tensor(self, tensor: Tensor) -> None:
        with self._watched():
            self._socket.sendall(tensor.contiguous().numpy(force=True).data)

    def receive_like(self, tensor: Tensor) -> Tensor:
        """What `send_tensor` sent. Gradients travel often, and pickling would copy them twice."""
        received = torch.empty(tensor.shape, dtype=tensor.dtype)
        with self._watched():
            if self._reader.readinto(received.numpy().data) < received.nbytes:
                raise EOFError
        return received.to(tensor.device)

    def close(self) -> None:
        self._hang_up()
        self._reader.close()
        self._socket.close()

    def _hang_up(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    @contextmanager
    def _watched(self) -> Iterator[None]:
        try:
            yield
        except (OSError, EOFError, pickle.UnpicklingError):
            if self._call and wait([self._call.future], timeout=60).done:
                self._call.result()  # raises the cause
            raise WorkerLost("the connection to a worker broke") from None


class Group:
    """Every member must make the same calls in the same order. A group of one sends nothing."""

    def __init__(self, rank: int = 0, size: int = 1, links: Sequence[Link] = ()) -> None:
        self.rank, self.size, self._links = rank, size, links

    def total(self, *numbers: float) -> list[float]:
        """Their sums over the group."""
        return self.sum(torch.tensor(numbers, dtype=torch.float64)).tolist()

    def sum(self, tensor: Tensor) -> Tensor:
        """It may overwrite `tensor`."""
        for link in self._links:
            if self.rank:
                link.send_tensor(tensor)
            else:
                tensor += link.receive_like(tensor)
        return self._from_first(tensor)

    def copy_from_first(self, tensors: Sequence[Tensor]) -> None:
        """Unlike processors round differently, and the members' weights must not drift apart."""
        if self.size > 1 and (floats := [t for t in tensors if t.is_floating_point()]):
            flat = self._from_first(torch.cat([tensor.flatten() for tensor in floats]))
            parts = torch.split(flat, [tensor.numel() for tensor in floats])
            for tensor, part in zip(floats, parts, strict=True):
                tensor.copy_(part.view_as(tensor))

    def _from_first(self, tensor: Tensor) -> Tensor:
        if self.rank:
            return self._links[0].receive_like(tensor)
        for link in self._links:
            link.send_tensor(tensor)
        return tensor


class Team(Workers):
    """A pool whose `count` members each hold a learner. This process is the first of them."""

    learner: Learner
    state: Tensors  # of all members, after the last call of `each` that succeeded

    def __init__(self, count: int | str, address: str | None) -> None:
        super().__init__(count, address)
        self._calls: list[Call[None]] = []
        self._links: list[Link] = []
        self._is_formed = False

    def form(self, make: Callable[[Group, Tensors], Learner], state: Tensors) -> None:
        self._make, self.state = make, state
        self._retrying(lambda: None)

    def each(self, function: Callable[..., Answer], *arguments: Any) -> list[Answer]:
        """Each member's `function(learner, *arguments)`. If one is lost, all do it again."""

        def attempt() -> list[tuple[Answer, dict[str, Array]]]:
            for rank, link in enumerate(self._links, 1):
                link.send((_take_part, (f"worker {rank}/", function, arguments)))
            own = _take_part(self.learner, "", function, arguments)
            return [own, *(link.receive() for link in self._links)]

        parts = self._retrying(attempt)
        self.state = {key: torch.from_numpy(a) for _, state in parts for key, a in state.items()}
        return [answer for answer, _ in parts]

    def as_completed(
        self, function: Callable[..., Answer], tasks: Iterable[Any], *shared: Any
    ) -> Iterator[tuple[int, Callable[[], Answer]]]:
        """The members share the tasks, from the last: a match's batches grow, so they end even."""
        numbered, answers = list(enumerate(tasks)), dict[int, Answer]()

        def attempt() -> None:
            waiting = iter([pair for pair in reversed(numbered) if pair[0] not in answers])

            def hand_out(link: Link) -> None:
                for number, task in waiting:
                    link.send((lambda _, *given: function(*given), (task, *shared)))
                    answers[number] = link.receive()

            with ThreadPoolExecutor(len(self._links) + 1) as threads, self._disbanding_on_error():
                handing_out = threads.map(hand_out, self._links)
                for number, task in waiting:
                    answers[number] = function(task, *shared)
                list(handing_out)

        self._retrying(attempt)
        yield from ((number, partial(answers.pop, number)) for number, _ in numbered)

    def disband(self) -> None:
        self._is_formed = False
        while self._calls:
            self._calls.pop().stop()
        while self._links:
            self._links.pop().close()

    @contextmanager
    def _disbanding_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.disband()
            raise

    def _retrying(self, attempt: Callable[[], Answer], tries: int = RETRIES) -> Answer:
        try:
            with self._disbanding_on_error():
                if not self._is_formed:
                    self._assemble()
                return attempt()
        except WorkerLost as error:
            if not tries:
                raise
            warnings.warn(f"{error}; new workers repeat its work", stacklevel=2)
        return self._retrying(attempt, tries - 1)

    def _assemble(self) -> None:
        size = max(self.count, 1)
        if size > 1:
            host = (
                sys.modules["ray"].util.get_node_ip_address() if self.cluster_cpus else "127.0.0.1"
            )
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            with socket.create_server((host, 0), family=family, backlog=size) as server:
                tokens = [secrets.token_bytes(_TOKEN_BYTES) for _ in range(1, size)]
                shared = server.getsockname()[:2], size, torch.get_num_threads()
                for seat in enumerate(tokens, 1):
                    self._calls.append(self.start(_serve, seat, *shared, self._make, self.state))
                state = {name: tensor.clone() for name, tensor in self.state.items()}
                self.learner = self._make(Group(0, size, self._links), state)
                self._links += _accept(server, dict(zip(tokens, self._calls, strict=True)))
        else:
            self.learner = self._make(Group(), self.state)
        self._is_formed = True


@contextmanager
def torch_threads(count: int = 1) -> Iterator[None]:
    """Each thread has its own count, but a new thread begins with the one that was set last."""
    with _THREADS_LOCK:
        _THREADS_BEFORE.append(before := (*_THREADS_BEFORE, torch.get_num_threads())[0])
        torch.set_num_threads(count)
    try:
        yield
    finally:
        with _THREADS_LOCK:
            _THREADS_BEFORE.pop()
            torch.set_num_threads(before)


def _accept(server: socket.socket, calls: dict[bytes, Call[None]]) -> list[Link]:
    """A link to each member. Whoever does not know a member's token is turned away unheard."""
    links, deadline = dict[bytes, Link](), time.monotonic() + _JOINING_SECONDS
    server.settimeout(0.2)
    while len(links) < len(calls):
        for call in calls.values():
            if call.future.done():
                call.result()  # raises the cause
        if time.monotonic() > deadline:
            raise InvalidInput("workers: one of them did not join; has the cluster a free CPU?")
        with suppress(OSError), server.accept()[0] as connection:
            connection.settimeout(5)
            with connection.makefile("rb") as reader:
                if (token := reader.read(_TOKEN_BYTES)) in calls.keys() - links:
                    links[token] = Link(connection.dup(), calls[token])
    return [links[token] for token in calls]


def _serve(
    seat: tuple[int, bytes],
    address: tuple[str, int],
    size: int,
    threads: int,
    make: Callable[[Group, Tensors], Learner],
    state: Tensors,
) -> None:
    """The life of a member other than the first: one long task of the pool."""
    (rank, token), links = seat, list[Link]()
    torch.set_num_threads(threads)
    learner = make(Group(rank, size, links), state)
    with socket.create_connection(address) as connection:
        connection.sendall(token)
        links.append(link := Link(connection))
        while True:
            function, arguments = link.receive()
            link.send(function(learner, *arguments))


def _take_part(
    learner: Learner, prefix: str, function: Callable[..., Answer], arguments: tuple[Any, ...]
) -> tuple[Answer, dict[str, Array]]:
    """With a copy of its state in arrays, which are pickled far sooner than tensors."""
    answer, state = function(learner, *arguments), learner.state().items()
    return answer, {key: t.numpy(force=True).copy() for key, t in state if key.startswith(prefix)}
