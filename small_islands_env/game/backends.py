"""What computes the rules: the NumPy engine, or the compiled one."""

from collections.abc import Sequence
from math import ceil

import numpy as np

from small_islands_env import engine
from small_islands_env._plumbing import checks, extras
from small_islands_env._plumbing.checks import InvalidInput, show
from small_islands_env.engine import legal
from small_islands_env.engine.actions import WAIT
from small_islands_env.engine.constants import MAX_SEATS, OVER
from small_islands_env.engine.indexing import where_rare
from small_islands_env.engine.state import State
from small_islands_env.typing import Array, Bools, Bytes, Index

BACKENDS = ("numpy", "numba")
MAX_THREADS = 1_024
GAMES_PER_RUN = 8_192
_ALL = (slice(None),)

# What `advance` says of a game. A back end may note in `stamp` what it wrote, to write less.
OUTCOME = np.dtype(
    [
        ("rewards", np.float32, MAX_SEATS),
        ("scores", np.int32, MAX_SEATS),
        ("seat", np.intp),
        ("stamp", np.uint64),
        ("done", np.bool_),
    ],
    align=True,
)


class Backend:
    """The NumPy engine. The compiled back end overrides each operation, to the same effect."""

    name = "numpy"

    def __init__(self, threads: int) -> None:
        self.threads = threads

    def start(self, state: State, games: Index, seed: int) -> None:
        for run in runs(len(games)):
            engine.start(state, games[run], seed)

    def first_illegal(self, state: State, actions: Index, moving: Bools) -> int:
        """The first moving game whose action is masked or out of range, or -1."""
        in_range = actions.view(np.uintp) < state.legal.shape[1]
        allowed = state.legal[state.games, actions * in_range] & in_range | ~moving
        first = int(allowed.argmin())
        return -1 if allowed[first] else first

    def step(self, state: State, actions: Index) -> None:
        for run in runs(len(actions)):
            engine.step(state.part(run), actions[run])

    def advance(
        self, state: State, actions: Index, outcomes: Array, seen: Bytes, seed: int, reset: bool
    ) -> None:
        """Step the games that do not `WAIT`, note the outcomes, deal anew, and observe."""
        moving = actions != WAIT
        if moving.all():
            self.step(state, actions)
        elif moving.any():
            part = state.select(moving.nonzero()[0])
            self.step(part, actions[moving])
            state.rows[moving], state.legal[moving] = part.rows, part.legal
        outcomes["rewards"] = np.where(moving[:, None], state.rewards, 0)
        outcomes["scores"] = state.score
        outcomes["done"] = done = moving & (state.phase == OVER)
        if reset and done.any():
            state.resets[done] += 1
            self.start(state, done.nonzero()[0], seed)
        outcomes["seat"] = state.seat
        self.observe(state, None, seen)

    def observe(self, state: State, observers: Index | None, seen: Bytes) -> None:
        """Fill `seen` [B, O] for these seats, or for those to move."""
        observers = state.seat if observers is None else observers
        for run in runs(len(seen)):
            engine.observe(state.part(run), observers[run], seen[run])

    def legal_actions(self, state: State) -> tuple[Index, Index]:
        rows, actions = np.divmod(where_rare(state.legal), state.legal.shape[1])
        return rows, actions

    def pick(self, masks: Bools, shares: Array) -> Index:
        if len(masks) <= GAMES_PER_RUN:
            return legal.pick(masks, shares)
        return np.concatenate([legal.pick(masks[run], shares[run]) for run in runs(len(masks))])


def runs(size: int) -> Sequence[slice]:
    """A large batch in even parts, so that NumPy's temporary arrays stay small."""
    if size <= GAMES_PER_RUN:
        return _ALL
    length = ceil(size / ceil(size / GAMES_PER_RUN))
    return [slice(start, start + length) for start in range(0, size, length)]


def backend_named(name: str, threads: int = 1) -> Backend:
    name = checks.one_of(name, "backend", BACKENDS)
    threads = checks.whole(threads, "threads", 1, MAX_THREADS)
    if name == "numpy":
        if threads > 1:
            raise InvalidInput("threads: more than one needs backend='numba'")
        return Backend(threads)
    extras.require("fast", "backend='numba'", "numba")
    from small_islands_env.game.numba_backend import NumbaBackend

    return NumbaBackend(threads)


def random_actions(masks: Array, rng: np.random.Generator, *, backend: str = "numpy") -> Index:
    """[B] For each mask [B, A], one of its legal actions, all equally likely."""
    masks = np.asarray(masks, np.bool_)
    if masks.ndim != 2:
        raise InvalidInput(f"masks: must have shape [B, A], not {list(masks.shape)}")
    if not isinstance(rng, np.random.Generator | np.random.RandomState):
        raise InvalidInput(f"rng: must be as from numpy.random.default_rng(), not {show(rng)}")
    actions = backend_named(backend).pick(masks, rng.random(len(masks)))
    if actions.min(initial=0) < 0:
        raise InvalidInput(
            f"masks: row {actions.argmin()} allows no action; its seat is not to move"
        )
    return actions
