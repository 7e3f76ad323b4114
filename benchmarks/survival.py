"""Kill a training run at random moments, and compare its end with that of a run left alone.

With several workers, the command and one of its workers are killed in turn.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import torch

from small_islands_agents.network.files import load_network, read_tensors

# Small iterations and a checkpoint after each, so that kills also fall into the writing of one.
CHANGES = ["games=4", "checkpoint_seconds=0", "evaluations=0", "final_games=0", "minutes=0"]
CHANGES += ["opponents=[past]", "snapshot_every=5"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=10)
    parser.add_argument("--steps", type=int, default=20_000)
    parser.add_argument("--workers", type=int, default=2)
    arguments = parser.parse_args()
    changes = [*CHANGES, f"steps={arguments.steps}", f"workers={arguments.workers}"]
    with tempfile.TemporaryDirectory() as scratch:
        alone, killed = Path(scratch, "alone"), Path(scratch, "killed")
        finish(start(alone, changes))
        process = start(killed, changes)
        for kill in range(1, arguments.kills + 1):
            wait_for_progress(killed, process)
            children = psutil.Process(process.pid).children()
            workers = [child for child in children if "--process-name" in child.cmdline()]
            if workers and kill % 2 == 0:
                victim = "a worker"
                random.choice(workers).kill()
            else:
                victim = "the command"
                process.kill()
                process.wait()
                check_gone(children)
                process = start(killed, changes)
            print(f"killed {victim}: the checkpoint has {saved_steps(killed):,} steps", flush=True)
        finish(process)
        weights = (load_network(run).state_dict().values() for run in (alone, killed))
        if not all(torch.equal(*pair) for pair in zip(*weights, strict=True)):
            sys.exit("The weights differ.")
    print("The weights are identical, and no worker outlived its command.")


def start(folder: Path, changes: list[str]) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "small_islands_app", "train", "quick", f"--out={folder}"]
    command += ["--resume"] * folder.exists()
    flags = [f"--set={change}" for change in changes]
    return subprocess.Popen(command + flags, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def finish(process: subprocess.Popen[bytes]) -> None:
    if process.wait():
        sys.exit(f"A run ended with status {process.returncode}.")


def wait_for_progress(folder: Path, process: subprocess.Popen[bytes]) -> None:
    for _ in range(2):  # the first new checkpoint may be from before the last kill
        before = saved_steps(folder)
        while saved_steps(folder) == before and process.poll() is None:
            time.sleep(0.2)
    time.sleep(random.uniform(0, 1))
    if process.poll() is not None:
        sys.exit(f"The run ended with status {process.returncode} before it could be killed.")


def check_gone(workers: list[psutil.Process]) -> None:
    for worker in psutil.wait_procs(workers, timeout=5)[1]:
        with suppress(psutil.NoSuchProcess):
            if worker.status() != psutil.STATUS_ZOMBIE:
                sys.exit("A worker outlived its command.")


def saved_steps(folder: Path) -> int:
    file = folder / "checkpoint.safetensors"
    return int(read_tensors(file, "checkpoint")[0]["steps"]) if file.exists() else 0


if __name__ == "__main__":
    main()
