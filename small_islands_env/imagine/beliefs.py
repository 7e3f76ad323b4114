"""Drawing the rivals' played cards by given probabilities."""

import numpy as np
from numpy.typing import ArrayLike

from small_islands_env._plumbing.checks import InvalidInput
from small_islands_env.observation import Observation
from small_islands_env.typing import Array, Bools

_TRIES = 64  # to give the rivals different cards by independent draws


def check_beliefs(seen: Observation, beliefs: ArrayLike) -> Array:
    shape = (len(seen), seen.rules.players - 1, len(seen.lookup.cards.names))
    try:
        given = np.asarray(beliefs, np.float64)
    except (TypeError, ValueError):
        raise InvalidInput(f"beliefs: must be numbers of shape {list(shape)}") from None
    if given.shape != shape:
        raise InvalidInput(
            f"beliefs: must have shape {list(shape)}, for observations, rivals and card numbers, "
            f"not {list(given.shape)}"
        )
    if not (np.isfinite(given) & (given >= 0)).all():
        raise InvalidInput("beliefs: must be finite, and not negative")
    return given


def draw_played(beliefs: Array, free: Bools, wanted: Bools, rng: np.random.Generator) -> Array:
    """[B, rivals] Different `free` [B, cards] cards for the `wanted` [B, rivals], and else 0.

    The chance of an outcome is in proportion to the product of its beliefs [B, rivals, cards].
    """
    weights, rivals = beliefs * free[:, None], wanted.shape[1]
    if (hopeless := wanted & ~weights.any(axis=2)).any():
        row, rival = np.argwhere(hopeless)[0]
        raise InvalidInput(f"beliefs: row {row} gives rival {rival + 1} no card that it may hold")
    weights /= np.maximum(weights.max(axis=2, keepdims=True), np.finfo(float).tiny)
    cards, rows = np.zeros(wanted.shape, np.uint8), np.arange(len(wanted))
    for _ in range(_TRIES):
        cards[rows] = weighted_choice(weights[rows], rng) * wanted[rows]
        ordered = np.sort(cards[rows], axis=1)
        rows = rows[((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] > 0)).any(axis=1)]
        if not rows.size:
            return cards
    # Rivals who are all but sure to hold the same card take turns, in a random order.
    left, orders = free[rows], rng.permuted(np.tile(np.arange(rivals), (len(rows), 1)), axis=1)
    for rival in orders.T:
        drawn = weighted_choice((weights[rows, rival] + 1e-100) * left, rng) * wanted[rows, rival]
        cards[rows, rival], left[np.arange(len(rows)), drawn] = drawn, False
    return cards


def weighted_choice(weights: Array, rng: np.random.Generator) -> Array:
    """A position along the last axis, drawn in proportion to its weight."""
    total = weights.cumsum(axis=-1)
    choice: Array = (total > rng.random(total.shape[:-1])[..., None] * total[..., -1:]).argmax(-1)
    return choice
