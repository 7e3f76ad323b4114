"""What an agent is."""

import hashlib
from typing import Protocol, runtime_checkable

import numpy as np

from small_islands_env import IllegalMove
from small_islands_env.typing import Array, Bools, Bytes, Index


@runtime_checkable
class Agent(Protocol):
    """Anything that picks moves. Rows are any mix of seats and games, and each stands alone."""

    def act(self, observations: Bytes, masks: Bools, /) -> Index:
        """[B, O], [B, A] -> [B]. A mask may allow less than the rules do."""


@runtime_checkable
class Policy(Agent, Protocol):
    """An agent that can also say what it thinks."""

    def evaluate(self, observations: Bytes, masks: Bools, /) -> tuple[Array, Array]:
        """Log-probabilities [B, A], and values [B] on the scale of the default reward."""


@runtime_checkable
class Reseedable(Protocol):
    """An agent whose chance can be restarted, which makes matches with that object repeatable."""

    def reseed(self, seed: int, /) -> None: ...


class IllegalAction(IllegalMove):
    """An agent's answer that its masks do not allow, and the first row at fault."""

    def __init__(self, message: str, row: int = 0) -> None:
        super().__init__(message)
        self.row = row


def ask(agent: Agent, observations: Bytes, masks: Bools) -> Index:
    """[B] The agent's actions, checked against the masks."""
    given = np.asarray(agent.act(observations, masks.copy()))  # it may write on its copy
    if given.shape != (len(masks),) or given.dtype.kind not in "iu":
        raise IllegalAction(
            f"act must return whole numbers of shape [{len(masks)}], "
            f"not {given.dtype} of shape {list(given.shape)}"
        )
    actions = given.astype(np.intp)
    in_range = (actions >= 0) & (actions < masks.shape[1])
    allowed = in_range & (masks[np.arange(len(masks)), actions * in_range] != 0)
    if not allowed.all():
        row = int(allowed.argmin())
        raise IllegalAction(
            f"action {given[row]} is {'masked' if in_range[row] else 'out of range'}", row
        )
    return actions


def derive_seed(*parts: int | str) -> int:
    """A seed below 2**32, which every library takes, that is unrelated to its parts."""
    digest = hashlib.blake2b(" ".join(map(str, parts)).encode(), digest_size=4).digest()
    return int.from_bytes(digest)
