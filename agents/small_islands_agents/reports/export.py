"""What the JSON and CSV files of matches, benchmarks and studies have in common."""

import csv
import io
import math
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from small_islands_agents.reports.intervals import Estimate


def heading(kind: str, format: int = 1) -> dict[str, Any]:
    return {"format": format, "kind": kind, "release": version("small-islands")}


def flat(key: str, estimate: Estimate) -> dict[str, float | None]:
    """An estimate as three keys. JSON has no infinity, so a missing bound is null."""
    values = {key: estimate.mean, f"{key}_low": estimate.low, f"{key}_high": estimate.high}
    return {k: round(v, 6) + 0.0 if math.isfinite(v) else None for k, v in values.items()}


def csv_text(rows: Sequence[Mapping[str, Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_inert, row) for row in [rows[0], *(r.values() for r in rows)])
    return text.getvalue()


def beside_finished(file: Path, stop: BaseException | None) -> Path:
    """Where a result goes. If its work was stopped, it must not replace what is there."""
    if stop is None or not file.exists():
        return file
    beside = file.with_stem(f"{file.stem}.partial")
    stop.add_note(f"{file.name} is kept, and the results so far are in {beside.name}")
    return beside


def _inert(cell: object) -> object:
    """Keep a spreadsheet from running a name as a formula."""
    risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky else cell
