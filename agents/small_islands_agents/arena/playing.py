"""The loop that plays a batch of games."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from small_islands_agents.arena.checkpoints import Tape, TapedLineup
from small_islands_agents.factories import describe, place_of
from small_islands_agents.interfaces.agent import derive_seed
from small_islands_agents.loading import Spec, load, name_of
from small_islands_env import Batch, InvalidInput, Rules
from small_islands_env._plumbing import checks
from small_islands_env.envs import NamedAgent
from small_islands_env.typing import Array, Index


def enter(spec: Spec, rules: Rules, seed: int) -> NamedAgent:
    return NamedAgent(name_of(spec), load(spec, rules, seed))


def steps(
    batch: Batch,
    *agents: NamedAgent,
    seating: Index | None = None,
    seed: int | None = None,
    tape: Tape | None = None,
) -> Iterator[Index]:
    """Play to the end, yielding the actions [B] before each step.

    seating: [B, seats] Positions in `agents`. By default, give one agent, or one for each seat.
    seed: reseeds the agents, and seeds their memory.
    tape: of a `Checkpoint`.
    """
    if seating is None:
        seats = [[other is agent for other in agents].index(True) for agent in agents]
        seating = np.resize(seats, (len(batch), batch.rules.players))
    seeds = np.random.default_rng(seed or 0).integers(2**62, size=len(batch))
    with naming_failures():
        for number in () if seed is None else np.unique(seating).tolist():
            reseed(agents[number], derive_seed(seed or 0, number))
        yield from TapedLineup(agents, seating, seeds, tape).steps(batch)


def play_out(batch: Batch, *agents: NamedAgent, **options: Any) -> Array:
    """[B, seats] The final scores of `steps`."""
    list(steps(batch, *agents, **options))
    return batch.scores


def reseed(entrant: NamedAgent, seed: int) -> None:
    if hasattr(entrant.agent, "reseed"):
        with entrant.blamed():
            entrant.agent.reseed(seed)


@contextmanager
def naming_failures() -> Iterator[None]:
    """Turn what a `NamedAgent` raises, also as an opponent, into one line that names it."""
    try:
        yield
    except (Exception, SystemExit) as error:
        if not hasattr(error, "failed_agent"):
            raise
        name = checks.show(error.failed_agent)
        raise InvalidInput(f"agent {name} failed: {cause_of(error)}") from error


def cause_of(error: BaseException) -> str:
    """Our own checks speak for themselves; for anything else, the place in the user's code."""
    is_ours = isinstance(error, InvalidInput) and not place_of(error)
    return str(error) if is_ours else f"it raised {describe(error)}"
