"""Project the champion's recipe to 16 and 64 workers, from parts that two cores can measure.

1. The CPU time of one worker's share of an iteration.
2. The time of an all-reduce between two processes, and so of a ring of more.
3. The further steps that `quick` needs with a larger batch.
"""

import argparse
import csv
import tempfile
import time
from pathlib import Path

import numpy as np
import torch

from small_islands_train import train
from small_islands_train.parallel.group import Group
from small_islands_train.parallel.team import Team
from small_islands_train.ppo.trainer import Learner
from small_islands_train.runs.recipe_files import load_recipe
from small_islands_train.script import keep_freed_memory

WORKERS, BATCHES = (16, 64), (1, 4)
SHARES = sorted({1, 2, *(workers // batch for workers in WORKERS for batch in BATCHES)})
NETWORK = (50e-6, 1.25e9)  # assumed: seconds for a message, and bytes a second of 10 Gbit/s
TARGET_SCORE, LARGER = 40, 4


class Alone(Group):
    """One member of a group in which all others have as many samples, and answer at once."""

    def __init__(self, rank: int, size: int) -> None:
        self.rank, self.size = rank, size

    def sum(self, tensor: torch.Tensor, *, patient: bool = False) -> torch.Tensor:
        return tensor * self.size

    def copy_from_first(self, tensors: object) -> None:
        pass


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3, help="for the cost of a larger batch")
    seeds = parser.parse_args().seeds
    keep_freed_memory()
    torch.set_num_threads(1)
    recipe = load_recipe("champion", {"start_from": "champion-1", "learning_rate": 1e-5})
    learner = Learner(recipe, {})
    weights = sum(weight.numel() for weight in learner.network.parameters())

    learner.iterate(Alone(0, 64), 0, 0)  # warms up
    measured = {parts: share_time(learner, parts) for parts in SHARES}
    seconds, steps = {parts: found[0] for parts, found in measured.items()}, measured[1][1]
    print(f"measured: an iteration has {steps:,} steps; the CPU time of the slowest share:")
    for parts, time_taken in seconds.items():
        print(f"  1/{parts:<3}{time_taken:6.2f} s")

    with Team(learner, 2) as team:
        empty, full = (team.run(all_reduce_time, size)[0] for size in (1, weights))
    print(f"measured: an all-reduce of two processes takes {empty * 1e3:.2f} ms when empty,")
    print(f"  and {full * 1e3:.2f} ms for the gradient's {4 * weights / 1e3:.0f} kB")

    base, larger = (np.median([steps_to_learn(k, s) for s in range(seeds)]) for k in (1, LARGER))
    print(f"measured: `quick` scores {TARGET_SCORE} after {base:,.0f} steps,")
    print(f"  and after {larger:,.0f} with {LARGER} times the batch (median of {seeds} seeds)")

    print(
        "projected: workers, batch, gain in steps a second, and in learning (loopback, 10 Gbit/s)"
    )
    loopback = empty / 2, 4 * weights / max(full - empty, 1e-6)
    for workers in WORKERS:
        for batch in BATCHES:
            gains = []
            for delay, bandwidth in (loopback, NETWORK):
                ring = 2 * (workers - 1) * (delay + 4 * weights / workers / bandwidth)
                total = seconds[workers // batch] + ring * round(steps / recipe.minibatch)
                gains.append(batch * seconds[1] / total)
            kept = base / larger if batch == LARGER else 1
            figures = [f"{gain:6.1f}" for gain in (*gains, *(gain * kept for gain in gains))]
            print(f"  {workers:>3}{batch:>3}×{''.join(figures)}")


def share_time(learner: Learner, parts: int) -> tuple[float, int]:
    """The longest of a few members' times, as all wait for the slowest; and the last's steps."""
    times = []
    for rank in sorted({0, parts // 3, parts - 1}):
        began = time.process_time()
        steps, _ = learner.iterate(Alone(rank, parts), 1, 0)
        times.append(time.process_time() - began)
    return max(times), steps


def all_reduce_time(_: Learner, group: Group, size: int) -> float:
    tensor, times = torch.zeros(size), []
    for _ in range(200):
        began = time.perf_counter()
        group.sum(tensor)
        times.append(time.perf_counter() - began)
    return float(np.median(times))


def steps_to_learn(batch: int, seed: int) -> float:
    """Until the training games' mean score reaches the target, at a constant learning rate."""
    quick = load_recipe("quick")
    changes = {"games": batch * quick.games, "minibatch": batch * quick.minibatch, "seed": seed}
    changes |= {"final_learning_rate": quick.learning_rate, "final_entropy": quick.entropy}
    changes |= {"evaluations": 0, "final_games": 0, "minutes": 0}
    points = [(0, 0.0)]  # the steps learned from before an iteration, and its score
    with tempfile.TemporaryDirectory() as folder:
        done = 0
        while points[-1][1] < TARGET_SCORE:  # one iteration at a time
            outcome = train("quick", folder, changes | {"steps": done + 1}, resume=True, quiet=True)
            with Path(folder, "curves.csv").open() as curves:
                points.append((done, float(list(csv.DictReader(curves))[-1]["play/score"])))
            done = outcome.steps
    steps, scores = zip(*points[-2:], strict=True)
    return float(np.interp(TARGET_SCORE, scores, steps))


if __name__ == "__main__":
    main()
