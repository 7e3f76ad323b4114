"""A run's learning curves. They are written with each checkpoint, so they end where it does."""

import csv
import io
import math
import os
import time
from collections.abc import Mapping

import torch
from torch import Tensor

from small_islands_env._plumbing import files
from small_islands_train.runs.checkpoint import Tensors
from small_islands_train.runs.folder import RunFolder, unless_unwritable

CURVES_FORMAT = 1
PREFIX = "curves/"  # of the columns in a checkpoint
_FIRST = ("format", "steps", "actual_steps", "seconds")


class Curves:
    """TensorBoard gets every iteration. The rows of curves.csv are at steps fixed in advance."""

    def __init__(self, folder: RunFolder, checkpoint: Tensors) -> None:
        self._folder = folder
        self._events = folder.logs / f"events.out.tfevents.{time.time():.6f}.{os.getpid()}"
        self._unwritten: list[tuple[float, int, Mapping[str, float]]] = []
        columns = {k[len(PREFIX) :]: t for k, t in checkpoint.items() if k.startswith(PREFIX)}
        rows = zip(*(column.flatten().tolist() for column in columns.values()), strict=False)
        self.rows = [dict(zip(columns, row, strict=True)) for row in rows]

    def add_point(self, steps: int, values: Mapping[str, float]) -> None:
        self._unwritten.append((time.time(), steps, values))

    def add_row(self, values: Mapping[str, float]) -> None:
        self.rows.append({"format": CURVES_FORMAT, **values})

    def state(self) -> dict[str, Tensor]:
        columns = self._columns().items()
        return {PREFIX + name: torch.tensor(cells, dtype=torch.float64) for name, cells in columns}

    def write(self) -> None:
        """The checkpoint has the rows too, so a file that Excel holds open need not end the run."""
        columns, text = self._columns(), io.StringIO()
        cells = ([f"{v:.15g}" if math.isfinite(v) else "" for v in c] for c in columns.values())
        csv.writer(text, lineterminator="\n").writerows([columns, *zip(*cells, strict=True)])
        with unless_unwritable("the next checkpoint, or --resume, writes it"):
            files.write_whole(self._folder.curves, text.getvalue())
        if self._unwritten:
            with unless_unwritable("the run goes on"):
                self._write_events()

    def _write_events(self) -> None:
        """Without a `SummaryWriter`, which is slow to import and writes from a thread."""
        from tensorboard.compat.proto.event_pb2 import Event, SessionLog
        from tensorboard.summary.writer.record_writer import RecordWriter

        events = []
        if not self._events.exists():  # a start hides what a killed run wrote after this step
            now, first, _ = self._unwritten[0]
            start = SessionLog(status=SessionLog.START)
            events += [Event(wall_time=now, file_version="brain.Event:2")]
            events += [Event(wall_time=now, step=first, session_log=start)]
        for now, steps, values in self._unwritten:
            points = [{"tag": k, "simple_value": v} for k, v in values.items() if math.isfinite(v)]
            events.append(Event(wall_time=now, step=steps, summary={"value": points}))
        self._unwritten.clear()
        self._events.parent.mkdir(exist_ok=True)
        with self._events.open("ab") as file:
            for event in events:
                RecordWriter(file).write(event.SerializeToString())

    def _columns(self) -> dict[str, list[float]]:
        names = [*_FIRST, *sorted({name for row in self.rows for name in row} - {*_FIRST})]
        return {name: [row.get(name, math.nan) for row in self.rows] for name in names}
