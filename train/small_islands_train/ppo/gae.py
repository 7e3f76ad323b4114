"""Generalized advantage estimation (GAE), for each seat separately."""

from collections.abc import Sequence

import numpy as np

from small_islands_env.typing import Array, Index


def advantages(
    players: Sequence[Index],
    values: Sequence[Array],
    outcomes: Array,
    gae_lambda: float,
    costs: Sequence[Array] | None = None,
) -> Array:
    """[N, …] Generalized advantages, without discount, along each player's own decisions.

    A player is one seat of one game. At step t, `players[t]` [n] decided and expected `values[t]`
    [n, …] of their final `outcomes` [players, …]. The successor of a decision is the same player's
    next one, whether it follows at once or after rivals' moves, so no sign ever has to be flipped.
    `costs[t]` [n, …] are paid at once, and values predict the outcomes less the costs to come.
    """
    next_value, next_advantage = outcomes.copy(), np.zeros_like(outcomes)
    backwards = []
    for step in reversed(range(len(players))):
        player, value = players[step], values[step]
        advantage = next_value[player] - value + gae_lambda * next_advantage[player]
        if costs is not None:
            advantage -= costs[step]
        next_value[player], next_advantage[player] = value, advantage
        backwards.append(advantage)
    return np.concatenate(backwards[::-1])
