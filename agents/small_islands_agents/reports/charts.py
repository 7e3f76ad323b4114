"""The one style of all charts. They need matplotlib, from the extra `train`."""

import io
import warnings
from collections.abc import Sequence
from dataclasses import astuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from small_islands_agents.reports.intervals import Estimate
from small_islands_env.typing import Array

COLOURS = ("#1f6f8b", "#e07b39", "#5a9e4b", "#8e5ea2", "#c44e52", "#937860", "#d17fb5", "#b5a528")
GREY = "#777777"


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
