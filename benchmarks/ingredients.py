"""What each ingredient of the second champion is worth, in short runs from random weights."""

import argparse
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

import small_islands_agents as agents
import small_islands_env as si
from small_islands_env.components import generate_components
from small_islands_train import sweep

# Each is added to those above it.
INGREDIENTS: dict[str, dict[str, Any]] = {
    "none": {},
    "features": {"features_version": 2},
    "generated-sets": {"generated": "mixed", "generated_share": 0.45},
    "width": {"island_width": 80, "position_width": 256, "move_width": 80},
}
FAMILIES = ("new-objectives", "large-rewards", "30-tiles", "17-tiles", "new-all")
SETS, DEALS = 3, 32  # for each family, and for each set


def held_out_share(run: Path) -> float:
    """Against greedy. Training draws its sets from seeds of 2**63 and more."""
    shares = []
    for seed, family in enumerate(FAMILIES * SETS, start=1001):
        rules = si.Rules(components=generate_components(seed, family))
        result = agents.match([run, "greedy"], rules, games=2 * DEALS, seed=seed, backend="numba")
        shares.append(result.standings[0].win_share.mean)
    return float(np.mean(shares))


def across_seeds(shares: list[float]) -> str:
    low, high = stats.ttest_1samp(shares, 0).confidence_interval()
    return f"{np.mean(shares):.1%} ({100 * low:.1f} to {100 * high:.1f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/ingredients"))
    parser.add_argument("--steps", type=int, default=250_000)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--workers", type=int, help="runs at a time (default: one for each core)")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", ".*trained on other components")
    changes = {"steps": arguments.steps, "minutes": 0, "evaluations": 0, "final_games": 1_000}
    print("| added | standard set | held-out sets |\n|---|---|---|")
    for name, keys in INGREDIENTS.items():
        changes |= keys
        out, workers = arguments.out / name, arguments.workers
        runs = sweep("quick", None, arguments.seeds, out, changes, workers=workers, quiet=True).runs
        if failures := [run.failure for run in runs if run.failure]:
            raise SystemExit(f"{name}: {failures[0]}")
        standard = across_seeds([run.win_share for run in runs])
        held_out = across_seeds([held_out_share(run.folder) for run in runs])
        print(f"| {name} | {standard} | {held_out} |", flush=True)


if __name__ == "__main__":
    main()
