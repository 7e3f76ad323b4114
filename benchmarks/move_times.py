"""The CPU time of a move, in batches of 64 and alone: `python benchmarks/move_times.py SPEC…`.

The positions are drawn evenly from games of champion-2. Run it under two releases for a ratio.
"""

import sys
import time

import numpy as np

import small_islands_agents as agents
import small_islands_env as si
from small_islands_env.typing import Array

RULES = si.Rules()


def positions() -> tuple[Array, Array]:
    batch, champion, seen = si.Batch(RULES, 32, seed=1), agents.load("champion-2", RULES), []
    while not batch.done.all():
        batch = batch.select(~batch.done)
        seen.append((batch.observe(), batch.mask()))
        batch.step(champion.act(*seen[-1]))
    observations, masks = map(np.concatenate, zip(*seen, strict=True))
    order = np.random.default_rng(0).permutation(len(masks))
    return observations[order], masks[order]


def main() -> None:
    observations, masks = positions()
    for spec in sys.argv[1:]:
        agent, slow = agents.load(spec, RULES), spec.startswith(("search", "ismcts"))
        agent.act(observations[:8], masks[:8])  # it may compile
        for size, moves in ((64, 256), (1, 48)) if slow else ((64, 4096), (1, 1024)):
            began = time.process_time()
            for first in range(0, moves, size):
                agent.act(observations[first : first + size], masks[first : first + size])
            print(f"{spec}, {size} at once: {(time.process_time() - began) / moves * 1e6:,.0f} µs")


if __name__ == "__main__":
    main()
