"""What a study found: tables and a figure, as text and as files."""

import io
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console, Group
from rich.table import Table
from rich.text import Text

from small_islands_agents import Estimate
from small_islands_agents.reports import export
from small_islands_env import Rules
from small_islands_env._plumbing import files
from small_islands_train.studies.estimates import Cell, Share

STUDY_FORMAT = 1

Row = Mapping[str, Cell]
Tables = Mapping[str, Sequence[Row]]
Findings = tuple[Tables, bytes]  # and the figure


@dataclass(frozen=True)
class Report:
    """`print` shows its tables, and a notebook shows its figure.

    tables: by name, a list of rows. A row maps headings to text, counts, `Estimate`s or None.
    figure: a PNG file's content.
    cut_short: the stages that met the time limit, and how far they came.
    rival: the agent in the other seats, if there was one.
    """

    study: str
    agent: str
    rules: Rules
    seed: int
    tables: Tables = field(repr=False)
    figure: bytes = field(repr=False)
    cut_short: tuple[str, ...]
    rival: str | None = None
    notes: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return {
            **export.heading("study"),
            "format": STUDY_FORMAT,
            "study": self.study,
            "agent": self.agent,
            "rival": self.rival,
            "rules": self.rules.to_dict(),
            "seed": self.seed,
            "cut_short": list(self.cut_short),
            "notes": list(self.notes),
            "tables": {name: _flat(rows) for name, rows in self.tables.items()},
        }

    def save(self, folder: files.PathLike) -> None:
        """STUDY.json, STUDY.png, and STUDY-TABLE.csv for each table."""
        content, stem = self.to_dict(), Path(folder).expanduser() / self.study
        files.write_whole(f"{stem}.json", json.dumps(content, indent=1) + "\n")
        files.write_whole(f"{stem}.png", self.figure)
        for name, rows in content["tables"].items():
            files.write_whole(f"{stem}-{name}.csv", export.csv_text(rows))

    def __rich__(self) -> Group:
        parts: list[Table | Text | str] = []
        for rows in self.tables.values():
            table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
            for at, heading in enumerate(rows[0]):
                table.add_column(Text(heading), justify="right" if at else "left", overflow="fold")
            for row in rows:
                table.add_row(*(Text(_written(cell)) for cell in row.values()))
            parts += [table, ""]
        notes = [f"The time limit cut short the {stage}." for stage in self.cut_short]
        notes += self.notes
        return Group(
            *parts,
            *map(Text, ["In brackets: 95% intervals over games, where they can be told.", *notes]),
        )

    def __str__(self) -> str:
        text = io.StringIO()
        Console(file=text, width=200, color_system=None, force_jupyter=False).print(self)
        return text.getvalue().rstrip()

    def _repr_png_(self) -> bytes:
        return self.figure


def _flat(rows: Sequence[Row]) -> list[dict[str, Any]]:
    """An estimate becomes three keys, and so does an empty cell in a column of estimates."""
    estimated = {key for row in rows for key, cell in row.items() if isinstance(cell, Estimate)}
    nothing, flat = Estimate(math.nan, math.nan, math.nan), []
    for row in rows:
        entry: dict[str, Any] = {}
        for heading, cell in row.items():
            key = heading.replace(" ", "_")
            if heading in estimated:
                entry |= export.flat(key, cell if isinstance(cell, Estimate) else nothing)
            else:
                entry[key] = cell
        flat.append(entry)
    return flat


def _written(cell: Cell) -> str:
    if isinstance(cell, Estimate) and math.isinf(cell.high):
        return f"{cell.mean:z.1%}" if isinstance(cell, Share) else f"{cell.mean:z.2f}"
    if isinstance(cell, Share):
        mean, low, high = (100 * value for value in (cell.mean, cell.low, cell.high))
        return f"{mean:z.1f}% ({low:z.1f} to {high:z.1f})"
    if isinstance(cell, Estimate):
        digits = 3 if cell.high - cell.low < 0.03 else 2
        return f"{cell.mean:z.{digits}f} ({cell.low:z.{digits}f} to {cell.high:z.{digits}f})"
    return "" if cell is None else f"{cell:,}" if isinstance(cell, int) else cell
