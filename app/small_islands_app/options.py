"""Flags that several commands share."""

import argparse
from dataclasses import fields

from small_islands_env import BACKENDS, DIFFICULTIES, MODES, Rules


def add_rules(parser: argparse.ArgumentParser) -> None:
    """A flag for each key of `Rules`. One that is not given is None."""
    group = parser.add_argument_group("rules")
    group.add_argument("--players", type=int, metavar="N", help="1 to 4 (default: 2)")
    group.add_argument("--mode", type=str.lower, choices=MODES, help="(default: normal)")
    group.add_argument(
        "--components",
        metavar="SET",
        help="standard-1 (the default), tiny-1, compact-1, or your own file",
    )
    group.add_argument(
        "--house-spots",
        action=argparse.BooleanOptionalAction,
        help="whether an island's spots limit its houses (default: they do)",
    )
    group.add_argument(
        "--difficulty",
        type=str.lower,
        choices=DIFFICULTIES,
        help="of the solo automaton (default: medium)",
    )
    group.add_argument(
        "--reveal",
        type=_seats,
        metavar="SEATS",
        help="seats that see their rivals' played cards: 0,2 or all (default: none)",
    )
    group.add_argument(
        "--face-up",
        type=_seats,
        metavar="SEATS",
        help="seats whose played cards lie face up, as everybody knows (default: none)",
    )


def _seats(text: str) -> list[int] | str:
    """Anything but a list of numbers is left for `Rules` to judge."""
    words = text.strip("[] ").replace(",", " ").split()
    return [int(word) for word in words] if all(map(str.isdecimal, words)) else text


def given_rules(arguments: argparse.Namespace) -> dict[str, object]:
    """The keys of `Rules` that the command line sets."""
    return {f.name: v for f in fields(Rules) if (v := getattr(arguments, f.name)) is not None}


def rules_from(arguments: argparse.Namespace) -> Rules:
    return Rules(**given_rules(arguments))  # type: ignore[arg-type]


def add_seed(parser: argparse._ActionsContainer, default: int | None = 0) -> None:
    """With None as the default, a command can tell whether the flag was given."""
    note = f" (default: {default or 0})"
    parser.add_argument(
        "--seed", type=int, default=default, metavar="S", help=f"fixes deals and agents{note}"
    )


def add_backend(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--backend",
        type=str.lower,
        choices=BACKENDS,
        default="numpy",
        help="the engine; numba needs the extra 'fast' (default: numpy)",
    )
