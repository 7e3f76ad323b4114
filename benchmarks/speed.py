"""Time Small Islands beside its peers, on one core. docs/results.md gives the method."""

import argparse
import json
import sys
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from loops import OpenSpielGo, OurBatch, PgxBatch, our_aec, pettingzoo_connect_four
from rich import box
from rich.console import Console
from rich.table import Table
from timing import Rate, keep_to_one_core, machine, race

SIZES = (128, 256, 1024, 4096)
CHART_SIZES = (1, 4, 16, 64, 256, 1024, 4096, 16384)
BATCHES = {
    "Batch, Numba": partial(OurBatch, "numba"),
    "Batch, Numba, fresh arrays": partial(OurBatch, "numba", keep=False),
    "Batch, NumPy": partial(OurBatch, "numpy"),
    "Pgx Connect Four": partial(PgxBatch, "connect_four"),
    "Pgx Othello": partial(PgxBatch, "othello"),
}
LARGER_GAMES = {"Pgx 9x9 Go": partial(PgxBatch, "go_9x9"), "Pgx chess": partial(PgxBatch, "chess")}
SINGLES = {
    "AEC loop, NumPy": partial(our_aec, "numpy"),
    "AEC loop, Numba": partial(our_aec, "numba"),
    "PettingZoo Connect Four": pettingzoo_connect_four,
    "OpenSpiel 9x9 Go": OpenSpielGo,
}
ROWS = [  # ours, and the peer
    ("Batch, NumPy", "Pgx Othello"),
    ("Batch, Numba", "Pgx Connect Four"),
    ("Batch, Numba, fresh arrays", "Pgx Connect Four"),
    ("AEC loop, NumPy", "PettingZoo Connect Four"),
    ("AEC loop, Numba", "OpenSpiel 9x9 Go"),
    *((ours, peer) for peer in LARGER_GAMES for ours in ("Batch, NumPy", "Batch, Numba")),
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only the main ratios, and no chart")
    parser.add_argument("--chart", type=Path, default=Path("speed.png"))
    parser.add_argument("--json", type=Path, help="also write every rate to this file")
    arguments = parser.parse_args()
    missing = [
        n for n in ("numba", "pgx", "open_spiel", "pygame", "matplotlib") if not find_spec(n)
    ]
    if missing:
        sys.exit(
            f'{missing[0]} is missing: run pip install ".[fast]" -r benchmarks/requirements.txt'
        )
    keep_to_one_core()
    console = Console(highlight=False)
    about = machine("numpy", "numba", "jax", "pgx", "pettingzoo", "open_spiel")
    console.print(about)

    with console.status("compiling and timing the table"):
        rates = best_of_sizes(BATCHES, rounds=9)
        rates |= race({name: make() for name, make in SINGLES.items()}, rounds=9, seconds=0.15)
        if not arguments.quick:
            rates |= best_of_sizes(LARGER_GAMES, rounds=3, sizes=SIZES[2:])
    console.print(table(rates))
    results = {"machine": about, "rates": {name: rate._asdict() for name, rate in rates.items()}}
    if not arguments.quick:
        with console.status("timing other batch sizes"):
            results["by_size"] = by_size()
        draw(results["by_size"], arguments.chart)
        console.print(f"Rate against batch size: {arguments.chart}", markup=False)
    if arguments.json:
        arguments.json.write_text(json.dumps(results, indent=2) + "\n")


def best_of_sizes(makers, rounds, sizes=SIZES):
    loops = {(name, size): make(size) for name, make in makers.items() for size in sizes}
    rates = race(loops, rounds, seconds=0.15)
    return {name: Rate(*map(max, *(rates[name, size] for size in sizes))) for name in makers}


def by_size():
    curves = {name: {} for name in BATCHES}
    for size in CHART_SIZES:
        loops = {
            name: make(size, alone=False) if make.func is PgxBatch else make(size)
            for name, make in BATCHES.items()
        }
        for name, rate in race(loops, rounds=3, seconds=0.1).items():
            curves[name][size] = rate.choosing
    return curves


def draw(curves, path):
    """`curves` maps a name to {size: steps per second}."""
    from small_islands_agents.reports import charts

    title = "Random legal play on one core, choice of actions included"
    figure, (axes,) = charts.panels(title, height=4.4, width=7.5)
    for number, (name, rates) in enumerate(curves.items()):
        line = "o--" if name.startswith("Pgx") else "o-"
        axes.loglog(
            *zip(*rates.items(), strict=True), line, color=charts.colour(number), label=name
        )
    axes.set_xticks(CHART_SIZES, [f"{size:,}" for size in CHART_SIZES])
    axes.minorticks_off()
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.set(xlabel="games in the batch", ylabel="steps per second")
    axes.grid(alpha=0.25)
    axes.legend(frameon=False, loc="lower right")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(charts.png(figure))


def table(rates):
    shown = Table(box=box.MARKDOWN, caption="ratio+ has the choice of actions inside the clock")
    for heading in ("ours", "steps/s", "beside", "steps/s", "ratio", "ratio+"):
        shown.add_column(heading, justify="left" if heading in ("ours", "beside") else "right")
    for ours, peer in ROWS:
        if peer in rates:
            ratios = [f"{a / b:.2f}×" for a, b in zip(rates[ours], rates[peer], strict=True)]
            figures = [f"{float(f'{rates[name].alone:.3g}'):,.0f}" for name in (ours, peer)]
            shown.add_row(ours, figures[0], peer, figures[1], *ratios)
    return shown


if __name__ == "__main__":
    main()
