"""What an agent is."""

import hashlib
from typing import Protocol, runtime_checkable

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


def derive_seed(*parts: int | str) -> int:
    """A seed below 2**32, which every library takes, that is unrelated to its parts."""
    digest = hashlib.blake2b(" ".join(map(str, parts)).encode(), digest_size=4).digest()
    return int.from_bytes(digest)
