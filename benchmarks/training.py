"""Training side by side with a checkout of commit df1c619. It wants a quiet machine with two cores.

That commit needs joblib. Runs alternate, with a warm cache. Finished runs in --out are kept.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from statistics import mean

import psutil

import small_islands_agents as agents
import small_islands_env as si

ROWS = ("quick", "workers", "tiny", "compact", "skills", "memory")
TINY = {"steps": 1, "games": 16, "evaluations": 1, "evaluation_games": 2, "final_games": 5}
UNMEASURED = {"evaluations": 0, "final_games": 0}
FRESH_DEALS = 2026


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path, help="a checkout of commit df1c619")
    parser.add_argument("--out", type=Path, default=Path("runs/training-benchmark"))
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--minutes", type=float, default=30, help="of each run on compact-1")
    arguments = parser.parse_args()
    bench = Bench(arguments.out.resolve(), arguments.release.resolve(), arguments.minutes)
    for released in (False, True):
        bench.train(f"compiling-{released}", "quick", TINY, released=released)
    for row in arguments.rows:
        found = []
        for seed in range(arguments.seeds):
            found.append(getattr(bench, row)(seed))
            print(f"{row}, seed {seed}: {shown(found[-1])}", flush=True)
        print(f"{row}, mean:   {shown({key: mean(f[key] for f in found) for key in found[0]})}\n")


def shown(figures: dict[str, float]) -> str:
    return "; ".join(f"{name} {value:.3g}" for name, value in figures.items())


class Bench:
    def __init__(self, out: Path, release: Path, minutes: float) -> None:
        self.out, self.release, self.minutes = out, release, minutes
        out.mkdir(parents=True, exist_ok=True)

    def quick(self, seed: int) -> dict[str, float]:
        """The whole command. The floors: 0.6 of the time, and a win share of 0.48."""
        before = self.train(f"released-{seed}", "quick", {"seed": seed}, released=True)
        now = self.train(f"quick-{seed}", "quick", {"seed": seed})
        return {
            "released seconds": before["wall"],
            "seconds": now["wall"],
            "time ratio": now["wall"] / before["wall"],
            "win share": win_share(now["folder"], before["folder"], 2_000, seed),
        }

    def workers(self, seed: int) -> dict[str, float]:
        """The floor: 1.7 times the steps a second."""
        changes = {"seed": seed, **UNMEASURED}
        one, two = (self.train(f"{n}-{seed}", "quick", changes | {"workers": n}) for n in (1, 2))
        return {"one worker's steps a second": one["speed"], "gain": two["speed"] / one["speed"]}

    def tiny(self, seed: int) -> dict[str, float]:
        """The floor: a NashConv of 0.1 within five minutes."""
        run = self.train(f"tiny-{seed}", "nash", {"seed": seed})
        return {"seconds": run["wall"], "NashConv": nash_conv(run, "tiny-1")}

    def compact(self, seed: int) -> dict[str, float]:
        """The floor: half the NashConv of `quick` in the same time."""
        changes = {"seed": seed, "components": "compact-1", "steps": 0, "minutes": self.minutes}
        runs = {
            r: self.train(f"compact-{r}-{seed}", r, changes | UNMEASURED) for r in ("nash", "quick")
        }
        figures = {recipe: nash_conv(run, "compact-1") for recipe, run in runs.items()}
        return figures | {"ratio": figures["nash"] / figures["quick"]}

    def skills(self, seed: int) -> dict[str, float]:
        """Greedy with one learned skill against greedy, now and in the release."""
        figures, changes = {}, {"seed": seed, **UNMEASURED}
        for skill in ("placement", "resources", "ship-timing"):
            for name, released in ((f"released {skill}", True), (skill, False)):
                run = self.train(f"{name}-{seed}", skill, changes, released=released)
                figures[name] = win_share(run["folder"], "greedy", 10_000, seed)
        return figures

    def memory(self, seed: int) -> dict[str, float]:
        """Of one worker with ten times the usual games, in each quarter of a run."""
        changes = {"seed": seed, "games": 5_120, "steps": 2_600_000, "workers": 1, "minutes": 0}
        sizes = self.train(f"memory-{seed}", "quick", changes | UNMEASURED)["megabytes"]
        quarters = (sizes[len(sizes) * q // 4 : len(sizes) * (q + 1) // 4] for q in range(4))
        return {f"MB in quarter {q}": max(part) for q, part in enumerate(quarters, 1)}

    def train(self, name: str, recipe: str, changes: dict, released: bool = False) -> dict:
        folder, record = self.out / name, self.out / f"{name}.json"
        if not record.exists():
            sets = [f"--set={key}={value}" for key, value in changes.items()]
            command = [sys.executable, "-m", "small_islands_app", "train", recipe, *sets]
            paths = [str(self.release / part) for part in ("", "agents", "train", "app")]
            began, sizes = time.monotonic(), []
            process = psutil.Popen(
                [*command, "--out", folder, "--overwrite"],
                cwd=self.out,
                env=os.environ | ({"PYTHONPATH": os.pathsep.join(paths)} if released else {}),
                preexec_fn=lambda: os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2]),
                stdout=subprocess.DEVNULL,
            )
            while process.poll() is None:
                with suppress(psutil.Error):
                    sizes.append(process.memory_info().rss / 1e6)
                time.sleep(0.1)
            if process.returncode:
                sys.exit(f"{name} ended with status {process.returncode}")
            figures = {"wall": time.monotonic() - began, "speed": speed(folder), "megabytes": sizes}
            record.write_text(json.dumps({"folder": str(folder), **figures}))
        return json.loads(record.read_text())


def speed(folder: Path) -> float:
    """Steps a second after the first row of the curves, as a long run would show them."""
    rows = list(csv.DictReader((folder / "curves.csv").read_text().splitlines()))
    steps, seconds = (
        float(rows[-1][key]) - float(rows[0][key]) for key in ("actual_steps", "seconds")
    )
    return steps / max(seconds, 1e-9)


def win_share(agent: str, rival: str, games: int, seed: int) -> float:
    result = agents.match([agent, rival], games=games, seed=FRESH_DEALS + seed, backend="numba")
    return result.standings[0].win_share.mean


def nash_conv(run: dict, components: str) -> float:
    return agents.nash_conv(f"{run['folder']},sample=true", si.Rules(components=components))


if __name__ == "__main__":
    main()
