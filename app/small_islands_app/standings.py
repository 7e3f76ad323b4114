"""Results in the terminal, and as a picture."""

import math
from collections.abc import Sequence

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from small_islands_agents import Result
from small_islands_agents.arena.benchmarks import Benchmark, Transfer
from small_islands_agents.arena.ladders import Ladder
from small_islands_agents.reports.intervals import Estimate
from small_islands_app.cli import printable
from small_islands_env import render

_WIDTH_OF_A_FILE, _MOST_COLUMNS, _MOST_CYCLES = 1_000, 12, 5
# Orange, white, blue: colour-blind readers can tell them apart.
_SHADES = np.transpose([(230, 130, 50), (247, 247, 247), (70, 145, 205)])
_ENDINGS = {
    "decided": "Stopped early: the order is decided, at an error rate of 5%.",
    "failed": "These are the deals that were finished before the failure.",
    "interrupted": "These are the deals that were finished before the interruption.",
}


def show(found: Result | Benchmark | Transfer, console: Console) -> None:
    if isinstance(found, Benchmark):
        _show_benchmark(found, console)
    elif isinstance(found, Transfer):
        _show_transfer(found, console)
    elif found.games:
        _show_match(found, console)
    else:
        console.print(printable(f"{found.names[0]} is alone on the ladder; add another agent."))
    if found.status in _ENDINGS:
        console.print(_ENDINGS[found.status])


def _show_match(result: Result, console: Console) -> None:
    """The standings and the seats; for a tournament, also ratings and the cross-table."""
    tournament = len(result.names) > 2 or isinstance(result, Ladder)
    order = result.ranking if tournament else range(len(result.names))
    console.print(
        f"{printable(result.rules.summary())}: {_count(result.games, 'game')} "
        f"on {_count(result.deals, 'deal')}, seed {result.seed}"
    )
    table = _table("agent", *["rating"] * tournament, "win share", "score", "per move")
    for agent in order:
        standing = result.standings[agent]
        table.add_row(
            _name(str(result.who[agent])),
            *([_rating(result.ratings[agent])] if tournament else []),
            share(standing.win_share),
            _points(standing.score),
            _duration(standing.seconds_per_move),
        )
    console.print("", table)
    if not result.rules.solo:
        console.print("", _seats(result, order))
    if 2 < len(result.names) <= _MOST_COLUMNS and not result.rules.solo:
        console.print("", _cross_table(result))
    console.print()
    for note in _notes(result):
        console.print(printable(note))


def _show_benchmark(found: Benchmark, console: Console) -> None:
    console.print(printable(f"{found.label}: {found.who}"))
    rated = bool(found.ladder_ratings)
    table = _table("against", *["its rating"] * rated, "games", "win share", "score")
    for rung, result in found.matches.items():
        mine = result.standings[0]
        rating = [f"{found.ladder_ratings[rung].mean:+.0f}"] if rated else []
        table.add_row(
            rung, *rating, f"{result.games:,}", share(mine.win_share), _points(mine.score)
        )
    console.print("", table)
    console.print("\nTies are shared. In brackets: 95% intervals over deals.")
    if found.mean_win_share:
        console.print(f"Mean win share: {share(found.mean_win_share)}")
    if found.rating:
        console.print(f"Rating, with greedy at 0: {_rating(found.rating)}")


def _show_transfer(found: Transfer, console: Console) -> None:
    summary, shares = found.to_dict(), found.win_shares
    console.print(printable(f"{found.label}: {found.who} against {summary['against']}"))
    table = _table("family", "sets", "games", "win share")
    for row in summary["families"]:
        table.add_row(
            row["family"], str(row["sets"]), f"{row['games']:,}", share(shares[row["family"]])
        )
    console.print("", table)
    console.print("\nTies are shared. In brackets: 95% intervals over sets.")


def heat_map(result: Result) -> str:
    """SVG, with the agents in the order of their ratings, so that a cycle breaks the pattern."""
    rows = [[result.cross_table[a][b] for b in result.ranking] for a in result.ranking]
    return render.heat_map(
        "How often the row scores more than the column",
        f"{result.rules.summary()}, {result.games:,} games, {result.status}. 95% intervals.",
        [str(result.who[agent]).replace(".safetensors", "") for agent in result.ranking],
        [[(_colour(c.mean), f"{c.mean:.1%}", _bounds(c)) if c else None for c in r] for r in rows],
    )


def terminal(*, stderr: bool = False) -> Console:
    """A console that takes all text as text, and wraps nothing that goes to a file."""
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = _WIDTH_OF_A_FILE
    return console


def share(estimate: Estimate) -> str:
    return f"{estimate.mean:.1%} ({_bounds(estimate)})"


def _bounds(estimate: Estimate) -> str:
    return f"{100 * estimate.low:.1f} to {100 * estimate.high:.1f}"


def _colour(share: float) -> str:
    return "#" + "".join(f"{round(np.interp(share, [0, 0.5, 1], s)):02x}" for s in _SHADES)


def _seats(result: Result, order: Sequence[int]) -> Table:
    table = _table("win share in", *(f"seat {seat}" for seat in range(result.rules.seats)))
    for agent in order:
        standing = result.standings[agent]
        table.add_row(_name(standing.name), *(f"{s.mean:.1%}" for s in standing.by_seat if s))
    return table


def _cross_table(result: Result) -> Table:
    order = result.ranking
    table = _table("scores more than", *(str(place + 1) for place in range(len(order))))
    for place, agent in enumerate(order, 1):
        cells = [result.cross_table[agent][rival] for rival in order]
        shaded = [Text(f"{c.mean:.1%}", f"black on {_colour(c.mean)}") if c else "" for c in cells]
        table.add_row(_name(f"{place} {result.names[agent]}"), *shaded)
    return table


def _notes(result: Result) -> list[str]:
    players, names = result.rules.players, result.names
    notes = [
        f"A cycle: {a} beats {b}, which beats {c}, which beats {a}."
        for a, b, c in result.cycles[:_MOST_CYCLES]
    ]
    if isinstance(result, Ladder):
        if weights := [f"{w:.1%} {name}" for name, w in (result.mixture or {}).items() if w]:
            notes.append(f"The Nash mixture: {', '.join(weights)}.")
    elif players > 2 and len(names) == 2:
        notes.append(f"{names[1]} has {players - 1} seats, and its figures are per seat.")
    for standing in (s for s in result.standings if s.replaced_moves):
        moves = _count(standing.replaced_moves, "move")
        notes.append(f"{standing.name} gave no legal reply for {moves}; random ones were played.")
    even = f"An even share is {1 / players:.1%}. " if players > 2 else ""
    kind = "95% intervals over deals" + ", valid at any stopping time" * result.anytime
    notes.append(f"{even}Ties are shared. In brackets: {kind}.")
    if result.anytime and result.status == "finished":
        notes.append("The order is not decided.")
    return notes


def _table(first: str, *others: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column(first, overflow="fold")
    for heading in others:
        table.add_column(heading, justify="right", overflow="fold")
    return table


def _name(name: str) -> Text:
    return Text(printable(name))


def _count(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'s' * (number != 1)}"


def _rating(estimate: Estimate) -> str:
    bounds = f" ({estimate.low:+z.0f} to {estimate.high:+z.0f})"
    return f"{estimate.mean:+z.0f}" + bounds * (0 < estimate.high - estimate.low < math.inf)


def _points(estimate: Estimate) -> str:
    reach = estimate.high - estimate.mean
    return f"{estimate.mean:.1f}" + (f" ± {reach:.1f}" if 0 < reach < math.inf else "")


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds:.2f} s" if seconds >= 0.1 else f"{seconds * 1e3:.2f} ms"
