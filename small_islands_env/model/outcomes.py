"""The end of a game, and what scores […, seats] come to for each seat."""

import numpy as np

from small_islands_env.observation import Observation
from small_islands_env.typing import Array, Bools


def is_last_round(seen: Observation) -> Bools:
    """[B] Whether the game is sure to end with this round's scoring."""
    numbers = seen.rules.numbers
    last: Bools = (seen.round == numbers.rounds - 1) | (seen.pile_size < numbers.navigation)
    last |= seen.ending > 0
    return last


def margins(scores: Array) -> Array:
    """Each seat's score less the mean of its rivals'."""
    seats = scores.shape[-1]
    margin: Array = (scores * seats - scores.sum(axis=-1, keepdims=True)) / (seats - 1)
    return margin


def leads(scores: Array) -> Array:
    """Each seat's score less that of its best rival."""
    ranked = np.sort(scores, axis=-1)
    second, first = ranked[..., -2:-1], ranked[..., -1:]
    lead: Array = scores - np.where(scores == first, second, first)
    return lead
