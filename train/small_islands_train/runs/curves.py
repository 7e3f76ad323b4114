"""A run's learning curves. They are written with each checkpoint, so they end where it does."""

import csv
import io
import math
import time
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from small_islands_env._plumbing import files
from small_islands_train.runs.folder import RunFolder

CURVES_FORMAT = 1
_PREFIX = "curves/"  # of the columns in a checkpoint
_FIRST = ("format", "steps", "actual_steps", "seconds")


class Curves:
    """TensorBoard gets every iteration. The rows of curves.csv are at steps fixed in advance."""

    def __init__(self, folder: RunFolder, checkpoint: Mapping[str, Tensor]) -> None:
        self._folder = folder
        self._unwritten: list[tuple[str, float, int, float]] = []
        self._events: Any = None
        columns = {k[len(_PREFIX) :]: t for k, t in checkpoint.items() if k.startswith(_PREFIX)}
        rows = zip(*(column.flatten().tolist() for column in columns.values()), strict=False)
        self._rows = [dict(zip(columns, row, strict=True)) for row in rows]

    def add(self, steps: int, values: Mapping[str, float]) -> None:
        now = time.time()
        self._unwritten += [(name, v, steps, now) for name, v in values.items() if math.isfinite(v)]

    def add_row(self, values: Mapping[str, float]) -> None:
        self._rows.append({"format": CURVES_FORMAT, **values})

    def state(self) -> dict[str, Tensor]:
        return {
            _PREFIX + name: torch.tensor(column, dtype=torch.float64)
            for name, column in self._columns().items()
        }

    def write(self) -> None:
        columns, text = self._columns(), io.StringIO()
        cells = ([f"{v:.15g}" if math.isfinite(v) else "" for v in c] for c in columns.values())
        csv.writer(text, lineterminator="\n").writerows([columns, *zip(*cells, strict=True)])
        files.write_whole(self._folder.curves, text.getvalue())
        if self._unwritten:
            from torch.utils.tensorboard import SummaryWriter  # slow, and of no use to workers

            first = self._unwritten[0][2]
            self._events = self._events or SummaryWriter(str(self._folder.logs), purge_step=first)
            for point in self._unwritten:
                self._events.add_scalar(*point)
            self._events.flush()
            self._unwritten.clear()

    def close(self) -> None:
        if self._events:
            self._events.close()

    def _columns(self) -> dict[str, list[float]]:
        names = [*_FIRST, *sorted({name for row in self._rows for name in row} - {*_FIRST})]
        return {name: [row.get(name, math.nan) for row in self._rows] for name in names}
