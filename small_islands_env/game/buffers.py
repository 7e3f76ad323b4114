"""The arrays that a batch writes for its caller: fresh ones, the caller's, and its own."""

import weakref
from collections import deque
from math import prod
from typing import NamedTuple

import numpy as np

from small_islands_env._plumbing.checks import InvalidInput
from small_islands_env.engine.state import State
from small_islands_env.game.backends import OUTCOME
from small_islands_env.typing import Array, Bools, Bytes, Index

_SMALL = 2**18  # bytes; the allocator recycles less than this by itself


class Step(NamedTuple):
    """What `Batch.advance` gives: the positions to come, then what the move did."""

    observations: Bytes  # [B, O]
    masks: Bools  # [B, A]
    seat: Index  # [B]
    rewards: Array  # [B, seats]
    done: Bools  # [B]
    scores: Array  # [B, seats] public totals, and so the final ones where `done`


class StepBuffers:
    """The memory behind a batch's `Step`. Its masks are the engine's own, so none is copied."""

    def __init__(self, state: State, observation_size: int) -> None:
        size, seats = len(state.rows), state.rules.seats
        self.seen = np.empty((size, observation_size), np.uint8)
        self.outcomes = outcomes = np.zeros(size, OUTCOME)
        rewards, scores = outcomes["rewards"][:, :seats], outcomes["scores"][:, :seats]
        position = self.seen[:], state.legal[:], outcomes["seat"]
        self.step = Step(*position, rewards, outcomes["done"], scores)
        for array in self.step:
            array.flags.writeable = False


class Recycler:
    """Gives out arrays of one shape without fresh pages, which the system would have to clear.

    An array's memory returns once it and all its views are gone.
    """

    def __init__(self, *shape: int) -> None:
        self._shape, self._size = shape, prod(shape)
        self._spare: deque[Bytes] = deque(maxlen=1)

    def empty(self) -> Bytes:
        if self._size < _SMALL:
            return np.empty(self._shape, np.uint8)
        try:
            memory = self._spare.pop()
        except IndexError:
            memory = np.empty(self._size, np.uint8)
        loan = np.frombuffer(memory.data, np.uint8)  # every view keeps this one alive as its base
        weakref.finalize(loan, self._spare.append, memory)
        return loan.reshape(self._shape)


def as_bytes(out: object, shape: tuple[int, ...], *dtypes: type) -> Bytes:
    """An array that the caller gave to be filled."""
    if not isinstance(out, np.ndarray):
        found = type(out).__name__
    elif out.shape != shape or out.dtype.type not in dtypes:
        found = f"{out.dtype} of shape {list(out.shape)}"
    elif not (out.flags.c_contiguous and out.flags.writeable):
        found = "one that is read-only or not contiguous"
    else:
        return out.view(np.uint8)
    wanted = f"{' or '.join(kind.__name__ for kind in dtypes)} of shape {list(shape)}"
    raise InvalidInput(f"out: must be a NumPy array of {wanted}, not {found}")
