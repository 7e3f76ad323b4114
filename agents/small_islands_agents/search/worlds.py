"""What both searches need of imagined games."""

from importlib.util import find_spec

import numpy as np

from small_islands_env import Batch, Rules
from small_islands_env.typing import Array, Bytes

MAX_ROLLOUTS = 100_000
GAMES_AT_ONCE = 2_048  # bounds the memory, whatever the budget and the number of positions


def imagine(
    rules: Rules, observations: Bytes, rng: np.random.Generator, beliefs: Array | None = None
) -> Batch:
    """The back ends give the same games, so the faster one is taken where it is installed."""
    backend = "numba" if find_spec("numba") else "numpy"
    seed = int(rng.integers(2**62))
    return Batch.imagine(rules, observations, seed, beliefs=beliefs, backend=backend)
