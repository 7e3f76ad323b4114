"""The one style of all charts. They need matplotlib, from the extra `train`."""

import io
import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import astuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from small_islands_agents.reports.intervals import Estimate, Percentage
from small_islands_env.typing import Array

COLOURS = ("#1f6f8b", "#e07b39", "#5a9e4b", "#8e5ea2", "#c44e52", "#937860", "#d17fb5", "#b5a528")
GREY = "#777777"
Row = Mapping[str, object]  # of a table, by column


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def panels(*titles: str, height: float = 3.6, width: float = 4.2) -> tuple[Figure, list[Axes]]:
    """Side by side, each so many inches wide."""
    figure = Figure(figsize=(width * len(titles), height), layout="constrained")
    row = list(figure.subplots(1, len(titles), squeeze=False)[0])
    for axes, title in zip(row, titles, strict=True):
        axes.set_title(title, loc="left", fontsize=11)
        axes.spines[["top", "right"]].set_visible(False)
    return figure, row


def band(
    axes: Axes, x: Sequence[float], estimates: Sequence[Estimate], number: int = 0, label: str = ""
) -> None:
    """A line with its interval, in the colour of that number."""
    mean, (below, above) = reaches(estimates)
    axes.plot(x, mean, ".-", color=colour(number), label=plain(label))
    axes.fill_between(x, mean - below, mean + above, color=colour(number), alpha=0.2, linewidth=0)
    axes.grid(axis="y", alpha=0.25)


def dots(axes: Axes, rows: Sequence[Row], *columns: str, even: float | None = None) -> None:
    """A line for each row, named by its first cell, with a dot and an interval for each column."""
    if not rows:
        return
    for at, column in enumerate(columns):
        means, errors = _numbers(rows, column)
        heights = np.arange(len(rows)) + 0.25 * (at - (len(columns) - 1) / 2)
        axes.errorbar(means, heights, xerr=errors, fmt="o", ms=4, color=COLOURS[at], label=column)
    axes.set_yticks(range(len(rows)), _labels(rows))
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.grid(axis="x", alpha=0.25)
    if even is not None:
        axes.axvline(even, color=GREY, linewidth=1, linestyle="--")
    if _in_percent(rows, columns[0]):
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.locator_params(axis="x", nbins=5)
    if len(columns) > 1:
        axes.legend(frameon=False, ncols=3, loc="upper center", bbox_to_anchor=(0.5, -0.08))
    else:
        axes.set_xlabel(columns[0])


def lines(axes: Axes, rows: Sequence[Row], *columns: str) -> None:
    """Each column against the rows' first cells."""
    for column, colour in zip(columns, COLOURS, strict=False):
        means, errors = _numbers(rows, column)
        axes.errorbar(range(len(rows)), means, errors, fmt="o-", ms=4, color=colour, label=column)
    axes.set_xticks(range(len(rows)), _labels(rows), fontsize=9)
    axes.set_xlabel(next(iter(rows[0])))
    axes.grid(axis="y", alpha=0.25)
    if _in_percent(rows, columns[0]):
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.set_ylim(0, 1)
    if len(columns) > 1:
        axes.legend(frameon=False)
    else:
        axes.set_ylabel(columns[0])


def reaches(estimates: Sequence[Estimate]) -> tuple[Array, Array]:
    """Means [N], and how far their intervals reach down and up [2, N]; 0 without a bound."""
    mean, low, high = np.reshape([astuple(each) for each in estimates], (-1, 3)).T
    return mean, np.nan_to_num([mean - low, high - mean], posinf=0).clip(0)


def plain(text: str, letters: int = 40) -> str:
    """A user's text as a label. Its end is kept, since that is where runs and options differ."""
    shown = "".join(letter if letter.isprintable() else " " for letter in text)
    shown = shown if len(shown) <= letters else "…" + shown[1 - letters :]
    return ("\u200b" * shown.startswith("_") + shown).replace("$", r"\$")  # `_` hides a label


def png(figure: Figure) -> bytes:
    content = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # it is drawn as a box
        figure.savefig(content, format="png", dpi=100, metadata={"Software": None})
    return content.getvalue()


def _numbers(rows: Sequence[Row], column: str) -> tuple[Array, Array]:
    """Means [N], and how far their intervals reach down and up [2, N]."""
    cells, nothing = [row[column] for row in rows], Estimate(math.nan, math.nan, math.nan)
    return reaches([cell if isinstance(cell, Estimate) else nothing for cell in cells])


def _labels(rows: Sequence[Row]) -> list[str]:
    return [str(next(iter(row.values()))) for row in rows]


def _in_percent(rows: Sequence[Row], column: str) -> bool:
    return any(isinstance(row[column], Percentage) for row in rows)
