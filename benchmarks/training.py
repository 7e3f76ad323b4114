"""Training side by side with a checkout of release 0.1.0. It wants a quiet machine with two cores.

A time is that of the whole command on the wall clock, with its imports and its evaluations, and
without compiling or the final matches. Finished runs in --out are kept, so it can be resumed.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import mean

import small_islands_agents as agents

TINY = {"steps": 1, "games": 2, "evaluations": 1, "evaluation_games": 2}
FRESH_DEALS = 2026


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path, help="a checkout of commit 5da5ea0")
    parser.add_argument("--out", type=Path, default=Path("runs/training-benchmark"))
    parser.add_argument("--rows", nargs="+", default=["quick", "champion"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--games", type=int, default=2_000, help="of each match")
    parser.add_argument("--steps", type=int, default=400_000, help="of the champion's recipe")
    arguments = parser.parse_args()
    bench = Bench(arguments.out.resolve(), arguments.release.resolve(), arguments.games)
    for released in (False, True):
        bench.train(f"compiling-{released}", "quick", TINY, cores=1, released=released)

    for_each_seed = {"quick": bench.quick, "champion": lambda s: bench.champion(s, arguments.steps)}
    for row in arguments.rows:
        found = []
        for seed in range(arguments.seeds):
            found.append(for_each_seed[row](seed))
            print(f"{row}, seed {seed}: {shown(found[-1])}", flush=True)
        print(f"{row}, mean:   {shown({key: mean(f[key] for f in found) for key in found[0]})}\n")


def shown(figures: dict[str, float]) -> str:
    return "; ".join(f"{name} {value:.3g}" for name, value in figures.items())


class Bench:
    def __init__(self, out: Path, release: Path, games: int) -> None:
        self.out, self.release, self.games = out, release, games
        out.mkdir(parents=True, exist_ok=True)

    def quick(self, seed: int) -> dict[str, float]:
        """The floors: half the time on one core, a third on two, and a win share of 0.47."""
        before = self.train(f"released-{seed}", "quick", {"seed": seed}, cores=1, released=True)
        figures = {"released seconds": before["wall"]}
        for cores in (1, 2):
            now = self.train(f"quick-{cores}-{seed}", "quick", {"seed": seed}, cores=cores)
            figures[f"{cores} core time ratio"] = now["wall"] / before["wall"]
            figures[f"{cores} core win share"] = self.win_share(now, before, seed)
        return figures

    def champion(self, seed: int, steps: int) -> dict[str, float]:
        """The floors: 1.7 times the steps a second, and a win share near 0.5 at equal steps."""
        changes = {"seed": seed, "steps": steps, "evaluations": 0}
        one, two = (
            self.train(f"champion-{n}-{seed}", "champion", changes | {"workers": n}, cores=n)
            for n in (1, 2)
        )
        return {
            "one worker's steps a second": one["speed"],
            "gain of two": two["speed"] / one["speed"],
            "win share of two": self.win_share(two, one, seed),
        }

    def train(
        self, name: str, recipe: str, changes: dict, cores: int, released: bool = False
    ) -> dict:
        from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

        folder, record = self.out / name, self.out / f"{name}.json"
        if not record.exists():
            sets = [
                f"--set={k}={v}" for k, v in (changes | {"final_games": 0, "minutes": 0}).items()
            ]
            command = [sys.executable, "-m", "small_islands_app", "train", recipe, *sets]
            paths = [str(self.release / part) for part in ("", "agents", "train", "app")]
            began = time.monotonic()
            subprocess.run(
                [*command, "--out", folder, "--overwrite"],
                cwd=self.out,
                env=os.environ | ({"PYTHONPATH": os.pathsep.join(paths)} if released else {}),
                preexec_fn=lambda: os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores]),
                check=True,
                capture_output=True,
            )
            wall = time.monotonic() - began
            # From the end of the first iteration on, as a long run would show it.
            points = EventAccumulator(str(folder / "logs")).Reload().Scalars("play/score")
            first, last = points[0], points[-1]
            speed = (last.step - first.step) / max(last.wall_time - first.wall_time, 1e-9)
            record.write_text(json.dumps({"folder": str(folder), "wall": wall, "speed": speed}))
        return json.loads(record.read_text())

    def win_share(self, run: dict, rival: dict, seed: int) -> float:
        pair = [run["folder"], rival["folder"]]
        result = agents.match(pair, games=self.games, seed=FRESH_DEALS + seed, backend="numba")
        return result.standings[0].win_share.mean


if __name__ == "__main__":
    main()
