"""What an agent is."""

import hashlib
from typing import Any, Protocol, cast, runtime_checkable

import numpy as np

from small_islands_env import InvalidInput, Rules
from small_islands_env._plumbing import checks
from small_islands_env.typing import Array, Bools, Bytes, Index

# Once it has freed so large a block, glibc keeps smaller ones. Otherwise it hands every batch's
# arrays back to the system, and getting them again takes a third of a move's time.
np.empty(30_000_000, np.uint8)


@runtime_checkable
class Agent(Protocol):
    """Anything that picks moves. Rows are any mix of seats and games, and each stands alone.

    One that has `new_memory` gets its rows of memory as well; see `envs.SeatedAgents`.
    One that has `probabilities(observations, masks)` says how likely `act` is to play each move.
    """

    def act(self, observations: Bytes, masks: Bools, /) -> Index:
        """[B, O], [B, A] -> [B]. A mask may allow less than the rules do."""


@runtime_checkable
class Policy(Agent, Protocol):
    """An agent that can also say what it thinks."""

    def evaluate(self, observations: Bytes, masks: Bools, /) -> tuple[Array, Array]:
        """Log-probabilities [B, A], and values [B] on the scale of the default reward."""


def fitted(agent: Any, rules: Rules) -> Agent:
    """The agent for these rules. One that was made for others would misread its observations."""
    own = getattr(agent, "rules", None)
    if not isinstance(own, Rules) or own == rules:
        return cast(Agent, agent)
    if hasattr(agent, "for_rules"):
        return cast(Agent, agent.for_rules(rules))
    for key in ("component_set", "players", "mode", "house_spots"):
        if getattr(own, key) != getattr(rules, key):
            raise InvalidInput(
                f"was made for other rules than these: `{key.replace('_set', 's')}` differs; "
                "give its name, its class or its factory, which is then passed the rules"
            )
    return cast(Agent, agent)


def draw(chances: Array, rng: np.random.Generator) -> Index:
    """[B] A choice from each row of probabilities [B, K]."""
    sums = chances.cumsum(axis=1, dtype=np.float64)
    chosen: Index = (sums > rng.random((len(sums), 1)) * sums[:, -1:]).argmax(axis=1)
    return chosen


def needed(memory: Array | None, name: str) -> Array:
    if memory is None:
        raise InvalidInput(f"agent {checks.show(name)} has memory: act needs its rows of it")
    return memory


def derive_seed(*parts: int | str) -> int:
    """A seed below 2**32, which every library takes, that is unrelated to its parts."""
    digest = hashlib.blake2b(" ".join(map(str, parts)).encode(), digest_size=4).digest()
    return int.from_bytes(digest)
