"""What Ray workers gain in training, and where the one learner becomes the limit."""

import argparse
import pickle
import time

import numpy as np
import torch

from small_islands_agents.workers import Workers
from small_islands_train.ppo import rollout
from small_islands_train.ppo.samples import Samples
from small_islands_train.ppo.trainer import Learner, split_games
from small_islands_train.ppo.update import update
from small_islands_train.runs.recipe_files import load_recipe
from small_islands_train.runtime.process import keep_freed_memory

ITERATIONS = 3
GIGABIT = 125e6  # bytes a second


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=2)
    workers = parser.parse_args().workers
    keep_freed_memory()
    torch.set_num_threads(1)
    alone, spread = measure(0), measure(workers)
    print(f"{'per step':<22}{'playing':>10}{'learning':>10}")
    for name, found in (("one process", alone), (f"{workers} workers", spread)):
        print(f"{name:<22}{found['play'] * 1e6:>7.0f} us{found['learn'] * 1e6:>7.0f} us")
    total = alone["play"] + alone["learn"]
    print(f"gain in playing: {alone['play'] / spread['play']:.2f}")
    print(f"gain in all: {total / (spread['play'] + spread['learn']):.2f}")
    print(f"to each machine: {alone['weights'] / 1e3:.0f} kB of weights per iteration")
    print(f"to the learner: {alone['bytes']:.0f} bytes per step")
    for link, wait in (("no network delay", 0), ("1 Gbit/s", alone["bytes"] / GIGABIT)):
        serial = alone["learn"] + wait
        print(
            f"with {link}: the learner takes half the time from {alone['play'] / serial:.1f} "
            f"workers on, and no number of them gains more than {total / serial:.1f}"
        )


def measure(count: int) -> dict[str, float]:
    """Seconds and bytes per step of the champion's recipe, at the champion's strength."""
    recipe = load_recipe("champion", {"start_from": "champion", "learning_rate": 1e-5})
    learner, rng, rows = Learner(recipe), np.random.default_rng(0), []
    with Workers(count) as workers:
        for iteration in range(ITERATIONS + 1):
            tasks, began = split_games(recipe.games, iteration, max(count, 1)), time.perf_counter()
            played = workers.map(rollout.play, tasks, recipe, learner.network, None)
            samples = Samples.joined([samples for samples, _, _ in played if samples])
            between = time.perf_counter()
            update(learner.network, learner.optimizer, samples, recipe, 0, rng)
            seconds = (between - began, time.perf_counter() - between)
            rows.append(np.array([*seconds, len(pickle.dumps(samples))]) / len(samples))
    learner.optimizer.zero_grad()
    play, learn, size = np.median(rows[1:], axis=0)  # the first iteration warms up
    return {
        "play": play,
        "learn": learn,
        "bytes": size,
        "weights": len(pickle.dumps(learner.network)),
    }


if __name__ == "__main__":
    main()
