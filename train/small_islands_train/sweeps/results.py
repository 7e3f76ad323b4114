"""What a sweep found. One seed is one sample: intervals are across seeds, not across games."""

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

from small_islands_agents.reports import export
from small_islands_agents.reports.intervals import Estimate, student
from small_islands_env._plumbing import checks, files
from small_islands_train.runs.folder import unless_unwritable
from small_islands_train.sweeps.plan import SWEEP_FORMAT

LEAST_SEEDS, ENOUGH_SEEDS = 3, 5
_MOST_PAIRS_SHOWN, _MOST_LABELS = 10, 16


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
    nash_conv: float = math.nan  # at the last evaluation, in a game that is small enough
    rival: str = ""  # its resolved name
    rival_fingerprint: str = ""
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
        """The probability of improvement; None with too few seeds.

        Of all pairs of a run of each, it is the share in which the first has the higher win share.
        """
        chance: float | None = self._comparison(setting, other)["chance"]
        return chance

    def write(self) -> None:
        listed = ["setting", "seed", "win_share", "games", "nash_conv", "seconds", "failure"]
        listed += ["rival", "rival_fingerprint"]
        tables: dict[str, list[dict[str, Any]]] = {
            "summary": [
                {"setting": name, "seeds": len(self._measured(name))}
                | export.flat("win_share", self.win_share(name))
                | export.flat("nash_conv", self._nash_conv(name))
                for name in self.settings
            ],
            "runs": [
                {key: getattr(run, key) for key in listed} | {"folder": str(run.folder)}
                for run in self.runs
            ],
            "chances": [
                {"setting": one, "beats": other, **self._comparison(one, other)}
                for one, other in itertools.permutations(self.settings, 2)
            ],
            "curves": [
                {"setting": name, "steps": steps, "curve": self._curve_name, "seeds": seeds}
                | export.flat("mean", estimate)
                for name in self.settings
                for steps, seeds, estimate in self._curve(name)
            ],
        }
        contents: dict[str, str | bytes] = {"curves.png": self._plot()}
        for name, table in tables.items():
            rows = [{"format": SWEEP_FORMAT} | _without_nan(row) for row in table]
            contents[f"{name}.csv"] = export.csv_text(rows) if rows else ""
        for name, content in contents.items():
            with unless_unwritable("the same sweep, run again, writes it"):
                files.write_whole(self.folder / name, content)

    def __rich_console__(self, *_: object) -> Iterator[RenderableType]:
        ranked = sorted(self.settings, key=lambda s: -np.nan_to_num(self.win_share(s).mean, nan=-1))
        is_exact = any(math.isfinite(run.nash_conv) for run in self.runs)
        titles = ("seeds", "win share", "95% interval", *["NashConv", "95% interval"] * is_exact)
        table = Table("setting", *(Column(title, justify="right") for title in titles), box=None)
        for name in ranked:
            cells = _cells(self.win_share(name), ".1%")
            cells += _cells(self._nash_conv(name), ".3f") * is_exact
            table.add_row(_plain(name), str(len(self._measured(name))), *cells)
        yield table
        lines = self._comparisons(ranked) + self._cautions()
        lines += [f"{r.setting}, seed {r.seed} failed: {r.failure}" for r in self.failures]
        yield from map(_plain, [""] * bool(lines) + lines)

    def _comparison(self, setting: str, other: str) -> dict[str, Any]:
        from scipy.stats import mannwhitneyu  # slow to import

        ours, theirs = ([run.win_share for run in self._measured(s)] for s in (setting, other))
        if min(len(ours), len(theirs)) < LEAST_SEEDS:
            return {"chance": None, "p_value": None}
        wins, p_value = mannwhitneyu(ours, theirs)
        p_value = np.nan_to_num(p_value, nan=1)  # all runs are tied
        return {"chance": float(wins) / len(ours) / len(theirs), "p_value": float(p_value)}

    def _comparisons(self, ranked: Sequence[str]) -> list[str]:
        enough = [name for name in ranked if len(self._measured(name)) >= LEAST_SEEDS]
        lines = [
            "{} beats {} in {chance:.0%} of the pairs of their runs (p = {p_value:.2g}).".format(
                *pair, **self._comparison(*pair)
            )
            for pair in itertools.islice(itertools.combinations(enough, 2), _MOST_PAIRS_SHOWN)
        ]
        key = (
            "That is the probability of improvement; p is how often equal settings differ as much."
        )
        return lines + [key] * bool(lines)

    def _cautions(self) -> list[str]:
        fewest = min(len(self._measured(name)) for name in self.settings)
        if any(not run.failure and math.isnan(run.win_share) for run in self.runs):
            return ["No win share was measured, as `final_games` and `evaluations` are both 0."]
        if fewest < LEAST_SEEDS:
            return [
                f"Too few seeds: an interval or a comparison needs {LEAST_SEEDS} finished runs."
            ]
        rough = f"With {fewest} seeds these figures are rough; {ENOUGH_SEEDS} are better."
        return [rough] * (fewest < ENOUGH_SEEDS)

    def _measured(self, setting: str) -> list[SweepRun]:
        checks.one_of(setting, "setting", self.settings)
        return [r for r in self.runs if r.setting == setting and not math.isnan(r.win_share)]

    def _nash_conv(self, setting: str) -> Estimate:
        return _estimate([run.nash_conv for run in self._measured(setting)], most=2)

    @property
    def _curve_name(self) -> str:
        return "win_shares" if any(run.win_shares for run in self.runs) else "scores"

    def _curve(self, setting: str) -> list[tuple[int, int, Estimate]]:
        """Steps, the number of seeds that reached them, and their mean."""
        name, points = self._curve_name, dict[int, list[float]]()
        runs, is_share = [r for r in self.runs if r.setting == setting], name == "win_shares"
        games, most = (max(r.evaluation_games for r in runs), 1) if is_share else (0, math.inf)
        for run in runs:
            for steps, value in getattr(run, name).items():
                points.setdefault(steps, []).append(value)
        return [(at, len(v), _estimate(v, games, most)) for at, v in sorted(points.items())]

    def _plot(self) -> bytes:
        from matplotlib.ticker import EngFormatter, PercentFormatter

        from small_islands_agents.reports import charts

        enough = any(len(self._measured(name)) >= LEAST_SEEDS for name in self.settings)
        bands = "with 95% intervals" if enough else "too few for intervals"
        figure, (axes,) = charts.panels(f"Mean across seeds, {bands}", height=4, width=8)
        for number, name in enumerate(self.settings):
            if curve := self._curve(name):
                steps, _, estimates = zip(*curve, strict=True)
                charts.band(axes, steps, estimates, number, name)
        axes.set(xlabel="steps", ylabel="score in training games", xlim=(0, None))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        if self._curve_name == "win_shares":
            axes.set_ylabel("win share against the rival")
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        if 0 < len(axes.lines) <= _MOST_LABELS:
            figure.legend(frameon=False, loc="outside right center", fontsize=9)
        return charts.png(figure)


def _estimate(values: Sequence[float], games: int = 0, most: float = 1) -> Estimate:
    """A few seeds may agree by luck, but their win shares are no surer than `games` make them."""
    seeds, mean = len(values), float(np.mean(values)) if values else math.nan
    if seeds < LEAST_SEEDS:
        return Estimate(mean, math.nan, math.nan)
    smoothed = (mean * games + 1) / (games + 2)
    variance = max(float(np.var(values, ddof=1)), games and smoothed * (1 - smoothed) / games)
    interval = student(mean, math.sqrt(variance / seeds), seeds, least=LEAST_SEEDS)
    return Estimate(*np.clip(astuple(interval), 0, most).tolist())


def _cells(estimate: Estimate, form: str) -> list[str]:
    mean, low, high = (f"{number:{form}}" * math.isfinite(number) for number in astuple(estimate))
    return [mean, low and f"{low} to {high}"]


def _without_nan(row: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value if value == value else None for key, value in row.items()}


def _plain(text: str) -> Text:
    return Text("".join(c if c.isprintable() else repr(c)[1:-1] for c in text))
