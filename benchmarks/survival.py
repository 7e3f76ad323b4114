"""Kill a training run at random moments, and compare its end with that of a run left alone."""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch

from small_islands_agents.network import load_network
from small_islands_agents.network.tensor_files import read_tensors

# Small iterations and a checkpoint after each, so that kills also fall into the writing of one.
CHANGES = ["games=4", "checkpoint_seconds=0", "evaluations=0", "final_games=0", "minutes=0"]
CHANGES += ["opponents=[past]", "snapshot_every=5"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=10)
    parser.add_argument("--steps", type=int, default=60_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        alone, killed = Path(scratch, "alone"), Path(scratch, "killed")
        subprocess.run(command(alone, arguments.steps), check=True, capture_output=True)
        for kill in range(1, arguments.kills + 1):
            kill_while_training(killed, arguments.steps)
            print(f"kill {kill}: the checkpoint holds {saved_steps(killed):,} steps", flush=True)
        subprocess.run(command(killed, arguments.steps), check=True, capture_output=True)
        weights = (load_network(run).state_dict().values() for run in (alone, killed))
        if not all(torch.equal(*pair) for pair in zip(*weights, strict=True)):
            sys.exit("The weights differ.")
    print("The weights are identical.")


def command(folder: Path, steps: int) -> list[str]:
    start = [sys.executable, "-m", "small_islands_train", "quick", "--resume", f"--out={folder}"]
    return [*start, *(f"--set={change}" for change in (*CHANGES, f"steps={steps}"))]


def kill_while_training(folder: Path, steps: int) -> None:
    before = saved_steps(folder)
    with subprocess.Popen(command(folder, steps), stderr=subprocess.DEVNULL) as process:
        while saved_steps(folder) == before and process.poll() is None:
            time.sleep(0.2)
        time.sleep(random.uniform(0, 1))
        if process.poll() is not None:
            sys.exit(f"The run ended with status {process.returncode} before it could be killed.")
        process.kill()


def saved_steps(folder: Path) -> int:
    file = folder / "checkpoint.safetensors"
    return int(read_tensors(file, "checkpoint")[0]["steps"]) if file.exists() else 0


if __name__ == "__main__":
    main()
