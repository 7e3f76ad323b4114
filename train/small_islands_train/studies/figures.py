"""What a study hands in, and charts of its tables."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from small_islands_agents.reports.charts import COLOURS, GREY, reaches
from small_islands_agents.reports.intervals import Estimate
from small_islands_env.typing import Array
from small_islands_train.studies.report import Percentage, Row, Tables


class Findings(NamedTuple):
    tables: Tables
    figure: Figure
    moves: Mapping[str, Array]
    examples: Sequence[tuple[bytes, dict[str, Any]]] = ()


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


def _numbers(rows: Sequence[Row], column: str) -> tuple[Array, Array]:
    """Means [N], and how far their intervals reach down and up [2, N]."""
    cells, nothing = [row[column] for row in rows], Estimate(math.nan, math.nan, math.nan)
    return reaches([cell if isinstance(cell, Estimate) else nothing for cell in cells])


def _labels(rows: Sequence[Row]) -> list[str]:
    return [str(next(iter(row.values()))) for row in rows]


def _in_percent(rows: Sequence[Row], column: str) -> bool:
    return any(isinstance(row[column], Percentage) for row in rows)
