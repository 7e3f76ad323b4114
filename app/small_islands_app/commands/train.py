"""Train an agent from a recipe, and play it against random and greedy.

  small-islands train quick
  small-islands train quick --set players=4 --out runs/four
  small-islands train quick --out runs/four --resume

docs/training.md describes the recipes and their keys.
"""

import argparse
import re
import shlex
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from small_islands_agents.workers import AUTO, keep_freed_memory
from small_islands_app.cli import printable
from small_islands_env import InvalidInput, Rules
from small_islands_env._plumbing import checks, files

if TYPE_CHECKING:  # `exploit --exact` needs no torch
    from small_islands_train import Outcome

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    from small_islands_train.runs.recipe_files import shipped

    choices = f"a TOML file, or one of: {', '.join(shipped())}"
    parser.add_argument("recipe", metavar="RECIPE", help=choices)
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
        return 128 + int(outcome.stopped_by)
    if outcome.curves and (exact := outcome.curves[-1].get("evaluation/nash_conv")) is not None:
        print(f"\nAt the last evaluation its exact NashConv, with sample=true, was {exact:z.4f}.")
    rival = ["greedy"] * (not outcome.rules.solo)
    match = shlex.join([outcome.agent, *rival, *_flags(outcome.rules)])
    print("\nWhat to try next:")
    print(f"  small-islands arena {match}  # a match of its own")
    print(f"  tensorboard --logdir {shlex.quote(str(outcome.folder))}  # the learning curves")
    print("  small-islands train quick --set players=4  # another set-up; see docs/training.md")
    return 0


def train_with(arguments: argparse.Namespace, recipe: str, keys: Mapping[str, Any]) -> "Outcome":
    """Train with these keys and then those of `--set`, and print what came of it."""
    from small_islands_train.runs.recipe_files import RecipeFile, plain_keys
    from small_islands_train.runs.training import train_from

    keep_freed_memory()
    named, changes = RecipeFile.read(recipe), plain_keys({**keys, **parse_changes(arguments.set)})
    defaults = {"workers": AUTO}  # a command has the machine to itself, unlike a function
    existing = arguments.resume, arguments.overwrite
    outcome = train_from(named, arguments.out, changes, defaults, *existing, quiet=False)
    folder = str(outcome.folder)
    if outcome.stopped_by:
        given = [f"--set={change}" for change in arguments.set]
        words = [str(outcome.folder / "recipe.toml")] if keys else [recipe, *given]
        print(f"Stopped and saved after {outcome.steps:,} steps. To go on:")
        print(f"  small-islands train {shlex.join([*words, '--out', folder, '--resume'])}")
        return outcome
    took = f"{outcome.steps:,} steps in {outcome.seconds:.0f} s"
    print(printable(f"Trained {took}. The bot is in {shlex.quote(folder)}."))
    if outcome.out_of_time:
        print("It stopped at the recipe's time limit; --resume --set minutes=0 goes on.")
    if outcome.matches:
        print("\nOn fresh deals, with 95% intervals:")
    for rival, result in outcome.matches.items():
        mine = result.standings[0]
        share = mine.win_share
        print(
            f"  against {printable(rival):<6}  wins {share.mean:6.1%} ({share.low:.1%} to "
            f"{share.high:.1%}) of {mine.games:,} games, with {mine.score.mean:.1f} points"
        )
    return outcome


def parse_changes(assignments: Iterable[str]) -> dict[str, Any]:
    """From `KEY=VALUE`s."""
    changes = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not key or not equals:
            raise InvalidInput(f"--set: must be KEY=VALUE, not {checks.show(assignment)}")
        changes[key.replace("-", "_")] = parse_value(text)
    return changes


def parse_value(text: str) -> Any:
    """As TOML, or else as a number, a list of words, or plain text."""
    with suppress(InvalidInput):
        value = files.parse_toml(f"value = {text.lower() if text.istitle() else text}")["value"]
        if not re.search(r"(?<!\\)\\[btnfr]", text):  # "runs\best" is a path, with no backspace
            return value
    if text.startswith("[") and text.endswith("]"):  # a shell has eaten the quotes
        return [parse_value(word.strip()) for word in text[1:-1].split(",")]
    if _NUMBER.fullmatch(text):
        return float(text)
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] in "\"'" else text


def _flags(rules: Rules) -> list[str]:
    """How the arena is told these rules. A set of the user's own no longer has a path here."""
    usual, flags = Rules().to_dict(), []
    for key, value in rules.to_dict().items():
        if value is False:
            flags += [f"--no-{key.replace('_', '-')}"]
        elif value != usual.get(key):
            text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
            flags += [
                f"--{key.replace('_', '-')}",
                "YOUR_FILE" if isinstance(value, dict) else text,
            ]
    return flags
