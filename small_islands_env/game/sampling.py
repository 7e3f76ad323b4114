"""Random legal play."""

import numpy as np

from small_islands_env._plumbing.checks import InvalidInput, show
from small_islands_env.game.backends import backend_named
from small_islands_env.typing import Array, Index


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
