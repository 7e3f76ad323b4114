"""What a study found: tables of estimates, as text and as files."""

import io
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from rich import box
from rich.console import Console, Group
from rich.table import Table
from rich.text import Text

from small_islands_agents.reports import export
from small_islands_agents.reports.intervals import (
    Estimate,
    Percentage,
    mean_estimate,
    share_estimate,
)
from small_islands_env import InvalidInput, Rules
from small_islands_env._plumbing import checks, files
from small_islands_env.typing import Array, Bools, Index

if TYPE_CHECKING:
    from matplotlib.figure import Figure

STUDY_FORMAT = 2
_RENAMED = {"lead_in_points": "margin_in_points", "lead_when_dealt": "margin_when_dealt"}  # since 1


Cell = str | int | Estimate | None  # None where nothing was seen
Row = Mapping[str, Cell]
Tables = Mapping[str, Sequence[Row]]


def mean(values: Array, games: Index, among: Bools | slice = slice(None)) -> Estimate | None:
    """Of the values [N] from these games [N]. Values that are all the same bound nothing."""
    if not len(values := values[among]):
        return None
    found = mean_estimate(values, games[among])
    return found if found.high - found.low > 1e-9 else Estimate(found.mean, -math.inf, math.inf)


def share(values: Array, games: Index, among: Bools | slice = slice(None)) -> Percentage | None:
    """Like `mean`, for values from 0 to 1. The interval is honest at 0% and at 100% too."""
    return percentage(share_estimate(values[among], games[among])) if len(games[among]) else None


def percentage(estimate: Estimate | None, least: float = -1) -> Percentage | None:
    """With bounds that a share, or by default a change in one, can have."""
    if estimate is None:
        return None
    centre, low, high = astuple(estimate)
    if math.isfinite(low):
        low, high = min(max(low, least), centre), max(min(high, 1), centre)
    return Percentage(centre, low, high)


def outcome(games: Mapping[str, Array]) -> Row:
    """Of a table with a row for each game."""
    return {
        "games": len(games["game"]),
        "win share": share(games["win_share"], games["game"]),
        "margin in points": mean(games["margin"], games["game"]),
    }


class Findings(NamedTuple):
    """What a study hands in."""

    tables: Tables
    figure: "Figure"
    moves: Mapping[str, Array]
    examples: Sequence[tuple[bytes, dict[str, Any]]] = ()


@dataclass(frozen=True)
class Report:
    """`print` shows its tables, and a notebook shows its figure.

    tables: by name, a list of rows. A row maps headings to text, counts, `Estimate`s or None.
    figure: a PNG file's content.
    moves: the table behind the averages, as arrays by column; `pandas.DataFrame` takes it.
    examples: of bluffs, each a PNG file's content and the game's record.
    rival: the agent in the other seats, if there was one.
    identities: by role, the resolved name and the fingerprint of each agent and belief model.
    status: "finished", "out of time", "interrupted" or "failed".
    cut_short: the stages that met the time limit, and how far they came.
    """

    study: str
    agent: str
    rules: Rules
    seed: int
    tables: Tables = field(default_factory=dict, repr=False)
    figure: bytes = field(default=b"", repr=False)
    moves: Mapping[str, Array] = field(default_factory=dict, repr=False, compare=False)
    examples: Sequence[tuple[bytes, dict[str, Any]]] = field(default=(), repr=False)
    rival: str | None = None
    identities: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    status: str = "finished"
    cut_short: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return {
            **export.heading("study", STUDY_FORMAT),
            "study": self.study,
            "status": self.status,
            "agent": self.agent,
            "rival": self.rival,
            "identities": self.identities,
            "rules": self.rules.to_dict(),
            "seed": self.seed,
            "cut_short": list(self.cut_short),
            "notes": list(self.notes),
            "tables": {name: _flat(rows) for name, rows in self.tables.items()},
        }

    def save(self, folder: files.PathLike, *, moves: bool = False) -> None:
        """STUDY.json, STUDY.png, STUDY-TABLE.csv for each table, and the examples.

        moves: STUDY-moves.csv too.
        """
        content, folder = self.to_dict(), Path(folder).expanduser()
        label = {f"{r}_{k}": v for r, known in self.identities.items() for k, v in known.items()}
        label["status"] = self.status
        tables = content["tables"] | ({"moves": _rows(self.moves)} if moves and self.moves else {})
        ends: dict[str, str | bytes] = {".png": self.figure} if self.figure else {}
        for name, rows in tables.items():
            ends[f"-{name}.csv"] = export.csv_text([row | label for row in rows])
        for number, (picture, record) in enumerate(self.examples, 1):
            ends[f"-example-{number}.png"] = picture
            ends[f"-example-{number}.json"] = json.dumps(record) + "\n"
        ends[".json"] = json.dumps(content, indent=1) + "\n"

        written = {folder / f"{self.study}{end}": data for end, data in ends.items()}
        for file in written:
            files.check_writable(file)
        for file, data in written.items():
            files.write_whole(file, data)
        for end in (".partial.json", "-moves.csv", "-example-[0-9].png", "-example-[0-9].json"):
            for of_another_run in set(folder.glob(self.study + end)) - written.keys():
                of_another_run.unlink()

    @classmethod
    def load(cls, path: files.PathLike) -> Self:
        """The tables of a STUDY.json. Shares are plain estimates from 0 to 1."""
        content = files.read_json(path)
        with files.naming(path):
            checks.version(checks.mapping(content, "file").get("format"), "format", STUDY_FORMAT)
            given = {k: content[k] for k in ("rival", "identities", "status") if k in content}
            try:
                given |= {key: tuple(content.get(key, ())) for key in ("cut_short", "notes")}
                tables = {name: list(map(_whole, rows)) for name, rows in content["tables"].items()}
                rules = Rules.from_dict(content["rules"])
                return cls(
                    content["study"], content["agent"], rules, content["seed"], tables, **given
                )
            except (KeyError, TypeError, AttributeError):
                raise InvalidInput("is no report of a study") from None

    def __rich__(self) -> Group:
        parts: list[Table | Text | str] = []
        for rows in self.tables.values():
            table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
            for at, heading in enumerate(rows[0]):
                table.add_column(Text(heading), justify="right" if at else "left", overflow="fold")
            for row in rows:
                table.add_row(*(Text(_written(cell)) for cell in row.values()))
            parts += [table, ""]
        notes = ["In brackets: 95% intervals over games, where they can be told."]
        notes += [f"The time limit cut short the {stage}." for stage in self.cut_short]
        return Group(*parts, *map(Text, [*notes, *self.notes]))

    def __str__(self) -> str:
        text = io.StringIO()
        Console(file=text, width=200, color_system=None, force_jupyter=False).print(self)
        return text.getvalue().rstrip()

    def _repr_png_(self) -> bytes:
        return self.figure


def _flat(rows: Sequence[Row]) -> list[dict[str, Any]]:
    """An estimate becomes three keys, and so does an empty cell in a column of estimates."""
    estimated = {
        key for row in rows for key, cell in row.items() if isinstance(cell, Estimate | None)
    }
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


def _whole(flat: Mapping[str, Any]) -> Row:
    row = {}
    for key, cell in flat.items():
        if key.endswith(("_low", "_high")):
            continue
        if cell is not None and f"{key}_low" in flat:
            low, high = flat[f"{key}_low"], flat[f"{key}_high"]
            cell = Estimate(cell, *((-math.inf, math.inf) if low is None else (low, high)))
        row[_RENAMED.get(key, key).replace("_", " ")] = cell
    return row


def _rows(columns: Mapping[str, Array]) -> list[dict[str, Any]]:
    cells = [
        np.where(np.isnan(c), None, c.astype(float).round(6)) if c.dtype.kind == "f" else c  # type: ignore[call-overload]
        for c in columns.values()
    ]
    return [dict(zip(columns, row, strict=True)) for row in zip(*map(list, cells), strict=True)]


def _written(cell: Cell) -> str:
    if not isinstance(cell, Estimate):
        return "" if cell is None else f"{cell:,}" if isinstance(cell, int) else cell
    width = cell.high - cell.low
    if isinstance(cell, Percentage):
        digits = 2 if 1e-5 < abs(cell.mean) < 0.01 else 1
        centre, low, high = (f"{100 * value:z.{digits}f}" for value in astuple(cell))
        centre += "%"
    else:
        centre, low, high = (f"{value:z.{3 if width < 0.03 else 2}f}" for value in astuple(cell))
    return f"{centre} ({low} to {high})" if 0 < width < math.inf else centre
