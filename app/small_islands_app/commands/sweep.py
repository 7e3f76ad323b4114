"""Train a recipe with several settings and seeds, and compare them.

  small-islands sweep quick --vary learning_rate=0.003,0.01 --seeds 5 --out runs/rates
  small-islands sweep quick --vary clip=0.1,0.2 --vary games=64,256 --set steps=2e5

It prints a table with intervals across seeds, and writes CSV files and a plot of the curves.
The same command goes on with a sweep that was stopped, and tries failed runs again.
"""

import argparse
import re
from collections.abc import Iterable
from typing import Any

from small_islands_agents.workers import keep_freed_memory
from small_islands_app import standings
from small_islands_app.cli import printable
from small_islands_app.commands.train import parse_changes, parse_value
from small_islands_env import InvalidInput
from small_islands_env._plumbing import checks
from small_islands_train import sweep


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
    vary, changes = parse_choices(arguments.vary), parse_changes(arguments.set)
    machines = {"workers": arguments.workers, "address": arguments.address}
    keep_freed_memory()
    try:
        found = sweep(arguments.recipe, vary, arguments.seeds, arguments.out, changes, **machines)
    except KeyboardInterrupt as interrupt:
        interrupt.add_note("the same command goes on from the last checkpoints")
        raise
    console = standings.terminal()
    console.print("", found)
    console.print(printable(f"The runs, the tables and curves.png are in {found.folder}."))
    return 1 if found.failures else 0


def parse_choices(assignments: Iterable[str]) -> dict[str, list[Any]]:
    """From `KEY=A,B`s. A comma within brackets or quotes belongs to its value."""
    choices: dict[str, list[Any]] = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not key or not equals or not text:
            raise InvalidInput(f"--vary: must be KEY=A,B, not {checks.show(assignment)}")
        if (key := key.replace("-", "_")) in choices:
            raise InvalidInput(f"--vary: {checks.show(key)} appears twice")
        values, depth = [""], 0
        for token in re.findall(r""""[^"]*"|'[^']*'|.""", text):
            depth += (token in "[{") - (token in "]}")
            if token == "," and not depth:
                values.append("")
            else:
                values[-1] += token
        choices[key] = [parse_value(value.strip()) for value in values if value.strip()]
    return choices
