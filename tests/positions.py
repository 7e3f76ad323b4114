"""Positions of whole games, played once for all the tests that read them."""

from functools import cache

import numpy as np

import small_islands_agents as agents
import small_islands_env as si


@cache
def batches(rules, games=2):
    """The unfinished games at every step of greedy and random play. Step only copies of them."""
    batch = si.Batch(rules, games, seed=3, backend="numba")
    player, found = agents.load("greedy,noise=0.3", rules), []
    while not batch.done.all():
        found.append(batch.select(~batch.done))
        batch.step(player.act(batch.observe(), batch.mask()))
    return found


def positions(rules, games=2):
    """Their observations and masks."""
    seen = [(batch.observe(), batch.mask()) for batch in batches(rules, games)]
    return tuple(map(np.concatenate, zip(*seen, strict=True)))


def is_compact(rules):
    """Sets that need the larger arrays are compiled anew, which few tests should wait for."""
    return si.layout(rules).action_size == si.layout(si.Rules()).action_size
