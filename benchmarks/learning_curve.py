"""Draw a run's win rate against its rival. It needs matplotlib."""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.ticker import MaxNLocator, PercentFormatter
from scipy.stats import binomtest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from small_islands_train.runs.recipe_files import load_recipe


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("picture", type=Path)
    arguments = parser.parse_args()
    recipe = load_recipe(arguments.run / "recipe.toml")
    events = EventAccumulator(str(arguments.run / "logs")).Reload()
    points = events.Scalars(f"evaluation/win_rate_against_{recipe.rival}")
    steps, shares = np.array([(point.step / 1e6, point.value) for point in points]).T
    games = recipe.evaluation_games
    low, high = np.array([binomtest(round(s * games), games).proportion_ci() for s in shares]).T

    figure, axes = plt.subplots(figsize=(6.4, 3), layout="constrained")
    axes.fill_between(steps, low, high, alpha=0.2, linewidth=0, label="95% binomial interval")
    axes.plot(steps, shares, marker="o", markersize=3, label=f"{games} games")
    axes.set(xlabel="million steps", ylabel=f"wins against {recipe.rival}", xlim=0)
    axes.axhline(0.5, color="grey", linewidth=0.8)
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(arguments.picture, dpi=110)


if __name__ == "__main__":
    main()
