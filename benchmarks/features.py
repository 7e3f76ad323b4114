"""The time of a position's features, as a network reads them. Compare two checkouts by it."""

from time import process_time

import numpy as np

import small_islands_agents as agents
import small_islands_env as si
from small_islands_env.features import extract_distinct

RULES = si.Rules()


def positions(games=24):
    """Observations and masks of the champion's games against itself, shuffled."""
    batch, champion, steps = si.Batch(RULES, games), agents.load("champion-2", RULES), []
    while not batch.done.all():
        observations, masks = batch.observe(), batch.mask()
        steps.append((observations[~batch.done], masks[~batch.done]))
        batch.step(champion.act(observations, masks))
    observations, masks = map(np.concatenate, zip(*steps, strict=True))
    order = np.random.default_rng(0).permutation(len(masks))[:2048]
    return observations[order], masks[order]


def microseconds(observations, masks, size):
    starts, times = range(0, len(masks), size), []
    calls = [(observations[n : n + size], *masks[n : n + size].nonzero()) for n in starts]
    for _ in range(5):
        began = process_time()
        for call in calls:
            extract_distinct(RULES, *call)
        times.append(process_time() - began)
    return min(times) / len(masks) * 1e6


if __name__ == "__main__":
    observations, masks = positions()
    print(f"in batches of 128: {microseconds(observations, masks, 128):.1f} µs")
    print(f"without moves: {microseconds(observations, masks & False, 128):.1f} µs")
    print(f"alone: {microseconds(observations[:512], masks[:512], 1):.1f} µs")
