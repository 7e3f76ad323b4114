"""Learner steps per CPU second of a vector environment with the menu, beside `quick`'s training."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import gymnasium
import numpy as np

import small_islands_env  # noqa: F401  (registers the environment)

# In a process of its own, so that it can be another checkout's. The first run loads and warms up.
QUICK = """
import time, torch
from small_islands_train import train
torch.set_num_threads(1)
for steps in (1_000, 30_000):
    began = time.process_time()
    changes = {"steps": steps, "evaluations": 0, "final_games": 0, "minutes": 60}
    outcome = train("quick", f"run-{steps}", changes, quiet=True)
print(outcome.steps / (time.process_time() - began))
"""


def quick_rate(checkout):
    folders = [str(checkout.resolve() / part) for part in ("", "agents", "train")]
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(folders), "OMP_NUM_THREADS": "1"}
    with tempfile.TemporaryDirectory() as folder:
        printed = subprocess.check_output([sys.executable, "-c", QUICK], cwd=folder, env=variables)
    return float(printed.split()[-1])


def menu_rate(size, backend, steps=120):
    """Of about two whole games in each environment, with a random slot for each step."""
    envs = gymnasium.make_vec(
        "SmallIslands-v0", size, view="menu", backend=backend, autoreset_mode="SameStep"
    )
    envs.reset(seed=0)
    choices = np.random.default_rng(0).integers(envs.single_action_space.n, size=(steps + 1, size))
    envs.step(choices[0])
    began = time.process_time()
    for actions in choices[1:]:
        envs.step(actions)
    return size * steps / (time.process_time() - began)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    here = Path(__file__).parents[1]
    parser.add_argument("--quick-from", type=Path, default=here, metavar="CHECKOUT")
    parser.add_argument("--envs", type=int, default=512)
    options = parser.parse_args()
    quick = quick_rate(options.quick_from)
    print(f"quick trains at {quick:,.0f} steps per CPU second", flush=True)
    for backend in ("numba", "numpy"):
        rate = menu_rate(options.envs, backend)
        print(f"menu, {backend}: {rate:,.0f}, or {rate / quick:.1f} times as many", flush=True)


if __name__ == "__main__":
    main()
