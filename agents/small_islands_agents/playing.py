"""The loop that plays a batch of games."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from small_islands_agents.factories import describe
from small_islands_agents.loading import Spec, load, name_of
from small_islands_env import Batch, InvalidInput, Rules
from small_islands_env.envs import Entrant, Lineup
from small_islands_env.toolkit import checks
from small_islands_env.typing import Array, Index


def enter(spec: Spec, rules: Rules, seed: int) -> Entrant:
    return Entrant(name_of(spec), load(spec, rules, seed))


def steps(batch: Batch, *agents: Entrant) -> Iterator[Index]:
    """Play to the end, yielding the actions [B] before each step. One agent, or one a seat."""
    seats = np.resize([agents.index(agent) for agent in agents], (len(batch), batch.rules.players))
    with naming_failures():
        yield from Lineup(agents, seats).steps(batch)


def play_out(batch: Batch, *agents: Entrant) -> Array:
    """[B, seats] The final scores."""
    list(steps(batch, *agents))
    return batch.scores


@contextmanager
def naming_failures() -> Iterator[None]:
    """Turn whatever an agent of a `Lineup` raises into one line that names it."""
    try:
        yield
    except (Exception, SystemExit) as error:
        if (entrant := getattr(error, "entrant", None)) is None:
            raise
        cause = error if hasattr(error, "row") else f"it raised {describe(error)}"
        raise InvalidInput(f"agent {checks.show(entrant.name)} failed: {cause}") from error
