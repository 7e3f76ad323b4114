"""Rank the moves in a position of a record, from the mover's knowledge alone.

The order is the agent's. Each move's figures come from playing out imagined worlds: games
that look the same to the mover, with the secrets drawn afresh.
"""

import argparse
import json
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import Any

from rich.console import Console
from rich.table import Table

from small_islands_app import advice, outputs, standings
from small_islands_app.advice import Choice, Prospect
from small_islands_app.chronicle import Chronicle
from small_islands_app.cli import printable
from small_islands_env import InvalidInput, render
from small_islands_env._plumbing import checks
from small_islands_env._plumbing.progress import progress_bar

FORMAT = 2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("record", metavar="RECORD", help="a game record (JSON)")
    parser.add_argument(
        "--move",
        type=int,
        metavar="N",
        help="the move to ask about, from 1 as in a review (default: the one after the last)",
    )
    parser.add_argument("--agent", help=f"whom to ask ({advice.ADVISER_HELP})")
    parser.add_argument(
        "--top", type=int, default=5, metavar="N", help="moves to list (default: %(default)s)"
    )
    parser.add_argument("--json", metavar="FILE", help="the ranking; - for standard output")
    parser.add_argument(
        "--worlds",
        type=int,
        default=advice.WORLDS,
        metavar="N",
        help="to imagine (default: %(default)s)",
    )
    parser.add_argument(
        "--seed", type=int, default=0, metavar="S", help="fixes worlds and agent (default: 0)"
    )


def run(arguments: argparse.Namespace) -> None:
    top = checks.whole(arguments.top, "--top", 1, 1000)
    worlds = checks.whole(arguments.worlds, "--worlds", 2, advice.MAX_WORLDS)
    outputs.check(arguments.json, inputs=[arguments.record], agents=[arguments.agent])
    chronicle = Chronicle.load(arguments.record)
    number = _number(chronicle, arguments)
    game = chronicle.positions[number - 1]
    played = chronicle.moves[number - 1] if number <= len(chronicle.moves) else None
    with redirect_stdout(sys.stderr):  # agents may print
        adviser = advice.Adviser(arguments.agent, game.rules, arguments.seed)
        choices = adviser.rank(game, top, played)
        with progress_bar(quiet=not sys.stderr.isatty()) as bar:
            compared = adviser.compare(game, [choice.move for choice in choices], worlds)
            prospects = list(bar.track(compared, len(choices), description="Playing games out"))
    if arguments.json:  # first: whoever reads the terminal may have left
        content = {
            "format": FORMAT,
            "agent": adviser.identity.name,
            "fingerprint": adviser.identity.fingerprint,
            "seat": game.seat,
            "worlds": worlds,
            "move_number": number,
            "played": played,
            "moves": list(map(_entry, choices, prospects)),
        }
        outputs.write(arguments.json, json.dumps(content, indent=2) + "\n")
    console = standings.terminal(stderr=outputs.is_stdout(arguments.json))
    console.print(f"Move {number}. {render.parts(game)['status']}.")
    console.print(f"{printable(adviser.name)} ranks the {len(game.legal_moves())} legal moves:\n")
    _show(choices, prospects, played, console)
    console.print(f"Figures are means over {worlds} worlds, {printable(adviser.method)}.")


def _number(chronicle: Chronicle, arguments: argparse.Namespace) -> int:
    last = len(chronicle.moves) + (not chronicle.game.done)
    if arguments.move is not None:
        return checks.whole(arguments.move, "--move", 1, last)
    if chronicle.game.done:
        raise InvalidInput(
            f"{arguments.record}: the game is over; ask about one of its {last} moves "
            "with --move N, or review them all with `replay --agent`"
        )
    return last


def _entry(choice: Choice, prospect: Prospect) -> dict[str, Any]:
    entry = vars(choice) | vars(prospect) | {"loss": vars(prospect.loss)}
    chance = prospect.chance
    del entry["chance"]
    return entry | {"win_chance": chance.mean, "low": chance.low, "high": chance.high}


def _show(
    choices: Sequence[Choice], prospects: Sequence[Prospect], played: str | None, console: Console
) -> None:
    has_shares, ranks = choices[0].probability is not None, [choice.rank for choice in choices]
    heads = ["chance to\nwin (95%)", "points\nthis round", "houses\nleft", "final\nlead"]
    figures = Table("", "move", *["preference"] * has_shares, *heads, box=None, pad_edge=False)
    figures.columns[1].no_wrap = True
    for choice, prospect in zip(choices, prospects, strict=True):
        rank = f"{choice.rank or ''}{'=' * (ranks.count(choice.rank) > 1)}"
        move, chance = f"{choice.move}{' *' * (choice.move == played)}", prospect.chance
        figures.add_row(
            rank,
            move,
            *([f"{choice.probability:.1%}"] if has_shares else []),
            f"{chance.mean:.0%} ({100 * chance.low:.0f} to {100 * chance.high:.0f})",
            f"{prospect.round_points:.1f}",
            f"{prospect.houses_left:.1f}",
            f"{prospect.lead:+z.1f}",
        )
    console.print(figures, "", "For the mover's card:", sep="\n")
    console.print(*(f"  {choice.move}: {choice.effect}" for choice in choices), "", sep="\n")
    if played:
        console.print("* marks the move that was played.")
    if len(set(ranks)) < len(ranks):
        console.print("= marks moves that the agent holds equal.")
