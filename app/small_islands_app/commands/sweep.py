"""Train a recipe with several settings and seeds, and compare them.

  small-islands sweep quick --vary learning_rate=0.003,0.01 --seeds 5 --out runs/rates
  small-islands sweep quick --vary clip=0.1,0.2 --vary games=64,256 --set steps=2e5

It prints a table with intervals across seeds, and writes CSV files and a plot of the curves.
The same command goes on with a sweep that was stopped, and tries failed runs again.
"""

import argparse

from small_islands_app import standings
from small_islands_app.cli import printable
from small_islands_train import script, sweep


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("recipe", metavar="RECIPE", help="as in `small-islands train`")
    vary = "a key and its values; if repeated, every combination is trained"
    add("--vary", action="append", default=[], metavar="KEY=A,B", help=vary)
    add("--seeds", type=int, default=3, metavar="N", help="runs of each setting (default: 3)")
    add("--out", metavar="DIR", help="the sweep's folder (default: runs/RECIPE-sweep)")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="change a key in all runs")
    add("--workers", type=int, metavar="N", help="runs at a time (default: one for each core)")
    add("--address", metavar="HOST:PORT", help="of a Ray cluster whose machines share the folder")
    add("--resume", action="store_true", help="has no effect, as a sweep always resumes")


def run(arguments: argparse.Namespace) -> int:
    vary, changes = script.parse_choices(arguments.vary), script.parse_changes(arguments.set)
    machines = {"workers": arguments.workers, "address": arguments.address}
    script.keep_freed_memory()
    try:
        found = sweep(arguments.recipe, vary, arguments.seeds, arguments.out, changes, **machines)
    except KeyboardInterrupt as interrupt:
        interrupt.add_note("the same command goes on from the last checkpoints")
        raise
    console = standings.terminal()
    console.print("", found)
    console.print(printable(f"The runs, the tables and curves.png are in {found.folder}."))
    return 1 if found.failures else 0
