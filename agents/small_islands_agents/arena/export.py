"""Results as JSON and CSV."""

import csv
import io
import math
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from small_islands_agents.arena.intervals import Estimate

if TYPE_CHECKING:
    from small_islands_agents.arena.results import Result

RESULT_FORMAT = 1


def as_dict(result: "Result") -> dict[str, Any]:
    agents = [
        {
            "name": standing.name,
            "games": standing.games,
            **flat("win_share", standing.win_share),
            **flat("score", standing.score),
            **flat("margin", standing.margin),
            **flat("rating", rating),
            "by_seat": [cell and flat("win_share", cell) for cell in standing.by_seat],
            "against": [cell and flat("ahead", cell) for cell in row],
        }
        for standing, rating, row in zip(
            result.standings, result.ratings, result.cross_table, strict=True
        )
    ]
    return {
        **heading("match"),
        "rules": result.rules.to_dict(),
        "seed": result.seed,
        "status": result.status,
        "games": result.games,
        "deals": result.deals,
        "intervals": "anytime" if result.anytime else "fixed",
        "agents": agents,
        "cycles": [list(cycle) for cycle in result.cycles],
        # Apart from the rest, as the only figures that differ from run to run.
        "seconds_per_move": [standing.seconds_per_move for standing in result.standings],
    }


def as_csv(result: "Result") -> str:
    content, rows = as_dict(result), []
    for row, seconds in zip(content["agents"], content["seconds_per_move"], strict=True):
        for seat, cell in enumerate(row.pop("by_seat")):
            row[f"win_share_seat_{seat}"] = cell and cell["win_share"]
        for rival, cell in zip(result.names, row.pop("against"), strict=True):
            row[f"ahead_of_{rival}"] = cell and cell["ahead"]
        rows.append({**row, "seconds_per_move": seconds})
    return csv_text(rows)


def heading(kind: str) -> dict[str, Any]:
    return {"format": RESULT_FORMAT, "kind": kind, "release": version("small-islands")}


def flat(key: str, estimate: Estimate) -> dict[str, float | None]:
    """An estimate as three keys. JSON has no infinity, so a missing bound is null."""
    values = {key: estimate.mean, f"{key}_low": estimate.low, f"{key}_high": estimate.high}
    return {k: round(v, 6) + 0.0 if math.isfinite(v) else None for k, v in values.items()}


def csv_text(rows: Sequence[Mapping[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(rows[0])
    writer.writerows([_inert(cell) for cell in row.values()] for row in rows)
    return text.getvalue()


def _inert(cell: object) -> object:
    """Keep a spreadsheet from running a name as a formula."""
    risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky else cell
