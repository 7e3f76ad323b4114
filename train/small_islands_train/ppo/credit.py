"""Credit for each seat's decisions."""

from collections.abc import Sequence

import numpy as np

from small_islands_env.engine.constants import Array, Index


def advantages(
    players: Sequence[Index], values: Sequence[Array], outcomes: Array, decay: float
) -> Array:
    """[N, …] Generalized advantages, without discount, along each player's own decisions.

    A player is one seat of one game. At step t, `players[t]` [n] decided and expected `values[t]`
    [n, …] of their final `outcomes` [players, …]. The successor of a decision is the same player's
    next one, whether it follows at once or after rivals' moves, so no sign ever has to be flipped.
    """
    next_value, next_advantage = outcomes.copy(), np.zeros_like(outcomes)
    backwards = []
    for player, value in zip(players[::-1], values[::-1], strict=True):
        advantage = next_value[player] - value + decay * next_advantage[player]
        next_value[player], next_advantage[player] = value, advantage
        backwards.append(advantage)
    return np.concatenate(backwards[::-1])
