"""The command line of training, for `small-islands train` and for `python -m`."""

import argparse
import shlex
import sys

from rich.console import Console

from small_islands_env import InvalidInput
from small_islands_train.folder import RunFolder
from small_islands_train.recipe_files import load_recipe, parse_changes, shipped
from small_islands_train.training import Outcome, train


def add_arguments(parser: argparse.ArgumentParser, default: str | None = None) -> None:
    parser.add_argument(
        "recipe",
        metavar="RECIPE",
        nargs="?" if default else None,
        default=default,
        help=f"a TOML file, or one of: {', '.join(shipped())}",
    )
    parser.add_argument("--out", metavar="DIR", help="the run folder (default: a new one in runs/)")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="change a key of the recipe, as in --set players=4; may be repeated",
    )
    existing = parser.add_mutually_exclusive_group()
    existing.add_argument("--resume", action="store_true", help="go on from the last checkpoint")
    existing.add_argument("--overwrite", action="store_true", help="replace the run in the folder")


def run(arguments: argparse.Namespace) -> int:
    outcome = train(
        arguments.recipe,
        arguments.out,
        parse_changes(arguments.set),
        resume=arguments.resume,
        overwrite=arguments.overwrite,
    )
    say = Console(markup=False, emoji=False, highlight=False, soft_wrap=True).print
    folder = shlex.quote(str(outcome.folder))
    if outcome.stopped_by:
        say(f"Stopped and saved after {outcome.steps:,} steps. To go on:")
        say(f"  small-islands train {shlex.quote(arguments.recipe)} --out {folder} --resume")
        return 128 + outcome.stopped_by
    say(_report(outcome, folder))
    return 0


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


def _report(outcome: Outcome, folder: str) -> str:
    lines = [f"Trained {outcome.steps:,} steps in {outcome.seconds:.0f} s. The bot is in {folder}."]
    if outcome.matches:
        lines.append("\nOn fresh deals, with 95% intervals:")
    for rival, result in outcome.matches.items():
        mine = result.standings[0]
        share = mine.win_share
        lines.append(
            f"  against {rival:<6}  wins {share.mean:6.1%} ({share.low:.1%} to {share.high:.1%})"
            f" of {mine.games:,} games, with {mine.score.mean:.1f} points"
        )
    players = load_recipe(RunFolder(outcome.folder).recipe).players[0]
    seats = "" if players == 2 else f" --players {players}"
    return "\n".join(
        [
            *lines,
            "\nWhat to try next:",
            f"  tensorboard --logdir {folder}  # the learning curves",
            f"  small-islands arena {folder} greedy{seats} --records games  # a match to replay",
            "  small-islands train quick --set players=4  # another set-up; see docs/training.md",
        ]
    )
