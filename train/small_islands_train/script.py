"""The command line of training, for `small-islands train` and for `python -m`."""

import argparse
import shlex
import sys
from collections.abc import Mapping
from typing import Any

from small_islands_env import InvalidInput, Rules
from small_islands_train.process import keep_freed_memory
from small_islands_train.runs.recipe_files import parse_changes, parse_choices, shipped
from small_islands_train.runs.training import Outcome, train_with_defaults

__all__ = [
    "add_arguments",
    "add_run_flags",
    "keep_freed_memory",
    "parse_changes",
    "parse_choices",
    "run",
    "train_with",
]


def add_arguments(parser: argparse.ArgumentParser, default: str | None = None) -> None:
    choices, nargs = f"a TOML file, or one of: {', '.join(shipped())}", "?" if default else None
    parser.add_argument("recipe", metavar="RECIPE", nargs=nargs, default=default, help=choices)
    add_run_flags(parser)


def add_run_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", metavar="DIR", help="the run folder (default: a new one in runs/)")
    change = "change a key of the recipe, as in --set players=4; may be repeated"
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help=change)
    existing = parser.add_mutually_exclusive_group()
    existing.add_argument("--resume", action="store_true", help="go on from the last checkpoint")
    existing.add_argument("--overwrite", action="store_true", help="replace the run in the folder")


def run(arguments: argparse.Namespace) -> int:
    outcome = train_with(arguments, arguments.recipe, {})
    if outcome.stopped_by:
        return 128 + outcome.stopped_by
    folder, rival = shlex.quote(str(outcome.folder)), ["greedy"] * (not outcome.rules.solo)
    match = " ".join([shlex.quote(outcome.agent), *rival, *_flags(outcome.rules)])
    print("\nWhat to try next:")
    print(f"  small-islands arena {match}  # a match of its own")
    print(f"  tensorboard --logdir {folder}  # the learning curves")
    print("  small-islands train quick --set players=4  # another set-up; see docs/training.md")
    return 0


def _flags(rules: Rules) -> list[str]:
    """How the arena is told these rules. A set of the user's own no longer has a path here."""
    usual = Rules()
    keys = ("players", "mode", "difficulty")
    flags = [f"--{k} {getattr(rules, k)}" for k in keys if getattr(rules, k) != getattr(usual, k)]
    flags += ["--no-house-spots"] * (not rules.house_spots)
    flags += [f"--reveal {','.join(map(str, rules.reveal))}"] * bool(rules.reveal)
    return flags + ["--components YOUR_FILE"] * (rules.components != usual.components)


def train_with(arguments: argparse.Namespace, recipe: str, changes: Mapping[str, Any]) -> Outcome:
    """Train with these changes and then those of `--set`, and print what came of it."""
    keep_freed_memory()
    changes = {**changes, **parse_changes(arguments.set)}
    flags = {"resume": arguments.resume, "overwrite": arguments.overwrite}
    defaults = {"workers": "auto"}  # a command has the machine to itself, unlike a function
    outcome = train_with_defaults(recipe, arguments.out, changes, defaults, **flags, quiet=False)
    folder = shlex.quote(str(outcome.folder))
    if outcome.stopped_by:
        print(f"Stopped and saved after {outcome.steps:,} steps. To go on:")
        print(f"  small-islands train {shlex.quote(recipe)} --out {folder} --resume")
        return outcome
    print(f"Trained {outcome.steps:,} steps in {outcome.seconds:.0f} s. The bot is in {folder}.")
    if outcome.out_of_time:
        print("It stopped at the recipe's time limit; --resume --set minutes=0 goes on.")
    if outcome.matches:
        print("\nOn fresh deals, with 95% intervals:")
    for rival, result in outcome.matches.items():
        mine = result.standings[0]
        share = mine.win_share
        print(
            f"  against {rival:<6}  wins {share.mean:6.1%} ({share.low:.1%} to {share.high:.1%})"
            f" of {mine.games:,} games, with {mine.score.mean:.1f} points"
        )
    return outcome


def main(default: str) -> None:
    """For `python -m`."""
    parser = argparse.ArgumentParser(description="Train an agent for Small Islands from a recipe.")
    add_arguments(parser, default)
    try:
        sys.exit(run(parser.parse_args()))
    except (InvalidInput, OSError) as error:
        parser.exit(2, f"error: {error}\n")
    except KeyboardInterrupt:
        parser.exit(130, "interrupted\n")
