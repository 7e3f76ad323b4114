"""What a sweep found. One seed is one sample: intervals are across seeds, not across games."""

import io
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import RenderableType
from rich.table import Column, Table
from rich.text import Text
from scipy.special import stdtr, stdtrit

from small_islands_agents import Estimate
from small_islands_agents.reports import export
from small_islands_agents.reports.intervals import ERROR_RATE
from small_islands_env._plumbing import checks, files
from small_islands_train.sweeps.plan import SWEEP_FORMAT

LEAST_SEEDS, ENOUGH_SEEDS = 3, 5
_MOST_PAIRS_SHOWN = 10


@dataclass(frozen=True)
class SweepRun:
    setting: str
    seed: int
    folder: Path
    win_share: float = math.nan  # in the final match against `rival`, or else the last evaluation
    games: int = 0  # of that match
    seconds: float = math.nan
    win_shares: Mapping[int, float] = field(default_factory=dict)  # the curve, by steps
    scores: Mapping[int, float] = field(default_factory=dict)  # in the training games, by steps
    evaluation_games: int = 0  # behind each of `win_shares`
    failure: str = ""


@dataclass(frozen=True)
class Sweep:
    """Its settings are named as in "clip=0.1, games=32". `rich.print` shows its tables."""

    folder: Path
    runs: tuple[SweepRun, ...]

    @property
    def settings(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(run.setting for run in self.runs))

    @property
    def failures(self) -> tuple[SweepRun, ...]:
        return tuple(run for run in self.runs if run.failure)

    def win_share(self, setting: str) -> Estimate:
        """The mean over its seeds. With too few, the interval's ends are NaN."""
        runs = self._measured(setting)
        return _estimate([run.win_share for run in runs], min((r.games for r in runs), default=0))

    def chance(self, setting: str, other: str) -> float | None:
        """That the first's mean over all seeds is the higher, by Welch's t; None with too few."""
        sides = [self._measured(name) for name in (setting, other)]
        if min(map(len, sides)) < LEAST_SEEDS:
            return None
        counts = np.array([len(runs) for runs in sides])
        errors = np.array([_variance([r.win_share for r in s], s[0].games) for s in sides]) / counts
        freedom = errors.sum() ** 2 / (errors**2 / (counts - 1)).sum()
        gap = self.win_share(setting).mean - self.win_share(other).mean
        return float(stdtr(freedom, gap / math.sqrt(errors.sum())))

    def write(self) -> None:
        rows: dict[str, list[dict[str, Any]]] = {
            "summary": [
                {"setting": name, "seeds": len(self._measured(name))}
                | export.flat("win_share", self.win_share(name))
                for name in self.settings
            ],
            "runs": [
                {key: getattr(run, key) for key in ("setting", "seed", "win_share", "games")}
                | {"seconds": run.seconds, "folder": str(run.folder), "failure": run.failure}
                for run in self.runs
            ],
            "chances": [
                {"setting": one, "beats": other, "chance": self.chance(one, other)}
                for one, other in itertools.permutations(self.settings, 2)
            ],
            "curves": [
                {"setting": name, "steps": steps, "curve": self._curve_name, "seeds": seeds}
                | export.flat("mean", estimate)
                for name in self.settings
                for steps, seeds, estimate in self._curve(name)
            ],
        }
        for name, table in rows.items():
            cells = [
                {"format": SWEEP_FORMAT} | {k: None if v != v else v for k, v in row.items()}
                for row in table
            ]
            files.write_whole(self.folder / f"{name}.csv", export.csv_text(cells) if cells else "")
        files.write_whole(self.folder / "curves.png", self._plot())

    def __rich_console__(self, *_: object) -> Iterator[RenderableType]:
        ranked = sorted(self.settings, key=lambda s: -np.nan_to_num(self.win_share(s).mean, nan=-1))
        numbers = ("seeds", "win share", "95% interval across seeds")
        table = Table("setting", *(Column(title, justify="right") for title in numbers), box=None)
        for name in ranked:
            mean, low, high = astuple(self.win_share(name))
            cells = _percent(mean), "" if math.isnan(low) else f"{low:.1%} to {high:.1%}"
            table.add_row(_plain(name), str(len(self._measured(name))), *cells)
        yield table
        pairs = ((a, b, self.chance(a, b)) for a, b in itertools.combinations(ranked, 2))
        chances = [pair for pair in pairs if pair[2] is not None][:_MOST_PAIRS_SHOWN]
        lines = [f"The chance that {a} beats {b} is {_odds(c or 0)}." for a, b, c in chances]
        lines += self._cautions()
        lines += [f"{r.setting}, seed {r.seed} failed: {r.failure}" for r in self.failures]
        yield from map(_plain, [""] * bool(lines) + lines)

    def _cautions(self) -> list[str]:
        fewest = min(len(self._measured(name)) for name in self.settings)
        if any(not run.failure and math.isnan(run.win_share) for run in self.runs):
            return ["No win share was measured, as `final_games` and `evaluations` are both 0."]
        if fewest < LEAST_SEEDS:
            return [f"Too few seeds: an interval or a chance needs {LEAST_SEEDS} finished runs."]
        rough = f"With {fewest} seeds, intervals and chances are rough; {ENOUGH_SEEDS} are better."
        return [rough] * (fewest < ENOUGH_SEEDS)

    def _measured(self, setting: str) -> list[SweepRun]:
        checks.one_of(setting, "setting", self.settings)
        return [r for r in self.runs if r.setting == setting and not math.isnan(r.win_share)]

    @property
    def _curve_name(self) -> str:
        shares = (share for run in self.runs for share in run.win_shares.values())
        return "win_shares" if any(map(math.isfinite, shares)) else "scores"

    def _curve(self, setting: str) -> list[tuple[int, int, Estimate]]:
        """Steps, the number of seeds that reached them, and their mean."""
        name, points = self._curve_name, dict[int, list[float]]()
        runs, is_share = [r for r in self.runs if r.setting == setting], name == "win_shares"
        games = is_share * max(run.evaluation_games for run in runs)
        for run in runs:
            for steps, value in getattr(run, name).items():
                points.setdefault(steps, []).extend([value] * math.isfinite(value))
        return [
            (steps, len(values), _estimate(values, games, share=is_share))
            for steps, values in sorted(points.items())
            if values
        ]

    def _plot(self) -> bytes:
        from matplotlib.figure import Figure
        from matplotlib.ticker import EngFormatter, PercentFormatter

        figure, picture = Figure(figsize=(8, 4), layout="constrained"), io.BytesIO()
        axes, banded = figure.subplots(), False
        for name in self.settings:
            if curve := [(steps, *astuple(estimate)) for steps, _, estimate in self._curve(name)]:
                steps, mean, low, high = np.array(curve).T
                label = name[:60].replace("$", r"\$")
                (line,) = axes.plot(steps, mean, marker="o", markersize=3, label=label)
                axes.fill_between(steps, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
                banded |= bool(np.isfinite(low).any())
        bands = "with 95% intervals" if banded else "too few for intervals"
        axes.set_title(f"Mean across seeds, {bands}", loc="left", fontsize=11)
        axes.set(xlabel="steps", ylabel="score in training games", xlim=(0, None))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        if self._curve_name == "win_shares":
            axes.set_ylabel("win share against the rival")
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", alpha=0.25)
        if 0 < len(axes.lines) <= 16:
            figure.legend(frameon=False, loc="outside right center", fontsize=9)
        figure.savefig(picture, format="png", dpi=120)
        return picture.getvalue()


def _variance(values: Sequence[float], games: int) -> float:
    """A few seeds may agree by luck, but they are no surer than their matches."""
    smoothed = (np.mean(values) * games + 1) / (games + 2)
    return float(max(np.var(values, ddof=1), smoothed * (1 - smoothed) / games if games else 0))


def _estimate(values: Sequence[float], games: int = 0, *, share: bool = True) -> Estimate:
    """Student's interval."""
    count, mean = len(values), float(np.mean(values)) if values else math.nan
    if count < LEAST_SEEDS:
        return Estimate(mean, math.nan, math.nan)
    reach = stdtrit(count - 1, 1 - ERROR_RATE / 2) * math.sqrt(_variance(values, games) / count)
    low, high = np.clip([mean - reach, mean + reach], 0, 1 if share else None).tolist()
    return Estimate(mean, low, high)


def _percent(share: float) -> str:
    return "" if math.isnan(share) else f"{share:.1%}"


def _odds(chance: float) -> str:
    return "over 99%" if chance > 0.99 else f"{chance:.0%}"


def _plain(text: str) -> Text:
    return Text("".join(c if c.isprintable() else repr(c)[1:-1] for c in text))
