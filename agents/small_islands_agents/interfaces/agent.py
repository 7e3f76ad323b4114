"""What an agent is."""

import hashlib
from functools import lru_cache
from typing import Any, Protocol, cast, runtime_checkable

import numpy as np

from small_islands_env import InvalidInput, Rules, layout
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


def checked(
    observations: Any, masks: Any, rules: Rules | None = None, *, to_move: bool = True
) -> tuple[Bytes, Bools]:
    """An agent's arguments as arrays, from tensors or lists too, if they belong together."""
    masks = to_numpy(masks, "masks")
    width = _action_size(rules) if rules else None
    if masks.ndim != 2 or masks.dtype.kind not in "buif" or width not in (None, masks.shape[1]):
        raise InvalidInput(
            f"masks: must be booleans of shape [B, {width or 'A'}], "
            f"not {masks.dtype} of shape {list(masks.shape)}"
        )
    if observations is not None:  # an agent that reads only masks needs none
        observations = np.atleast_2d(to_numpy(observations, "observations"))
        if len(observations) != len(masks):
            raise InvalidInput(
                f"masks: there are {len(masks)} for {len(observations)} observations"
            )
    masks = masks.astype(np.bool_, copy=False)
    if to_move and not (allows := masks.any(axis=1)).all():
        raise InvalidInput(
            f"masks: row {allows.argmin()} allows no action; its seat is not to move"
        )
    return observations, masks


def to_numpy(values: Any, entry: str) -> Array:
    try:
        return np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)
    except (ValueError, TypeError):
        raise InvalidInput(f"{entry}: must be an array, not {checks.show(values)}") from None


def needed(memory: Array | None, name: str) -> Array:
    if memory is None:
        raise InvalidInput(f"agent {checks.show(name)} has memory: act needs its rows of it")
    return memory


@lru_cache(maxsize=64)
def _action_size(rules: Rules) -> int:
    return layout(rules).action_size


def derive_seed(*parts: int | str) -> int:
    """A seed below 2**32, which every library takes, that is unrelated to its parts."""
    digest = hashlib.blake2b(" ".join(map(str, parts)).encode(), digest_size=4).digest()
    return int.from_bytes(digest)
