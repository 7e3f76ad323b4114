"""What the JSON and CSV files of matches, benchmarks and studies have in common."""

import csv
import io
import math
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

from small_islands_agents.reports.intervals import Estimate

RESULT_FORMAT = 1


def heading(kind: str) -> dict[str, Any]:
    return {"format": RESULT_FORMAT, "kind": kind, "release": version("small-islands")}


def flat(key: str, estimate: Estimate) -> dict[str, float | None]:
    """An estimate as three keys. JSON has no infinity, so a missing bound is null."""
    values = {key: estimate.mean, f"{key}_low": estimate.low, f"{key}_high": estimate.high}
    return {k: round(v, 6) + 0.0 if math.isfinite(v) else None for k, v in values.items()}


def csv_text(rows: Sequence[Mapping[str, Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([rows[0], *(map(_inert, row.values()) for row in rows)])
    return text.getvalue()


def _inert(cell: object) -> object:
    """Keep a spreadsheet from running a name as a formula."""
    risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky else cell
