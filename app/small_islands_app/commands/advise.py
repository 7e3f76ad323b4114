"""Rank the moves in a position of a record, from the mover's knowledge alone.

The order is the agent's. Each move's chance to win comes from playing out imagined worlds: games
that look the same to the mover, with the secrets drawn afresh.
"""

import argparse
import json
import sys
from contextlib import redirect_stdout
from typing import Any

from rich.table import Table

import small_islands_agents as agents
from small_islands_agents import name_of
from small_islands_app import advice, chances, outputs, standings
from small_islands_app.chronicle import Chronicle
from small_islands_app.cli import printable
from small_islands_env import Game, InvalidInput, render
from small_islands_env._plumbing import checks

FORMAT = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("record", metavar="RECORD", help="a game record (JSON)")
    parser.add_argument(
        "--move",
        type=int,
        metavar="N",
        help="the move to ask about, from 1 as in a review (default: the one after the last)",
    )
    parser.add_argument(
        "--agent", default=advice.DEFAULT_AGENT, help="whom to ask (default: %(default)s)"
    )
    parser.add_argument(
        "--top", type=int, default=5, metavar="N", help="moves to list (default: %(default)s)"
    )
    parser.add_argument("--json", metavar="FILE", help="the ranking; - for standard output")
    parser.add_argument(
        "--worlds", type=int, default=200, metavar="N", help="to imagine (default: %(default)s)"
    )
    parser.add_argument(
        "--seed", type=int, default=0, metavar="S", help="fixes worlds and agent (default: 0)"
    )


def run(arguments: argparse.Namespace) -> None:
    top = checks.whole(arguments.top, "--top", 1, 1000)
    worlds = checks.whole(arguments.worlds, "--worlds", 2, chances.MAX_WORLDS)
    outputs.check(arguments.json, inputs=[arguments.record], agents=[arguments.agent])
    chronicle = Chronicle.load(arguments.record)
    number = _number(chronicle, arguments)
    game, name = chronicle.positions[number - 1], name_of(arguments.agent)
    played = chronicle.moves[number - 1] if number <= len(chronicle.moves) else None
    with redirect_stdout(sys.stderr):  # agents may print
        adviser = advice.adviser(arguments.agent, game.rules, arguments.seed)
        with (
            standings.terminal(stderr=True).status("Playing games out"),
            advice.consulting(adviser) as agent,
        ):
            rows = _rows(agent, game, played, top, worlds, arguments.seed)
    if arguments.json:  # first: whoever reads the terminal may have left
        head = {"format": FORMAT, "agent": name, "seat": game.seat, "worlds": worlds}
        content = {**head, "move_number": number, "played": played, "moves": rows}
        outputs.write(arguments.json, json.dumps(content, indent=2) + "\n")
    console = standings.terminal(stderr=outputs.is_stdout(arguments.json))
    console.print(f"Move {number}. {render.parts(game)['status']}.")
    console.print(f"{printable(name)} ranks the legal moves ({len(game.legal_moves())}):")
    console.print(_table(rows, played))
    console.print(f"Chances are over {worlds} worlds, {chances.method(agent, printable(name))}.")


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


def _rows(
    agent: agents.Agent, game: Game, played: str | None, top: int, worlds: int, seed: int
) -> list[dict[str, Any]]:
    """The agent's best moves, and then the one that was played if it is not among them."""
    rows = [vars(choice) for choice in advice.ranked(agent, game, top, seed)]
    if played is not None and all(row["move"] != played for row in rows):
        every = advice.ranked(agent, game, 10**6) if advice.has_values(agent) else []
        unranked = {"move": played, "probability": None, "rank": None}
        if not every and not advice.prefers(agent, game, [(rows[-1]["move"], played)])[0]:
            unranked["rank"] = rows[-1]["rank"]
        rows.append(next((vars(choice) for choice in every if choice.move == played), unranked))
    trials = chances.Trials.of([game], [[row["move"] for row in rows]])
    shares = chances.played_out(agent, trials, worlds, seed)[0]
    return [
        {**row, "win_chance": e.mean, "low": e.low, "high": e.high, "margin": (e.high - e.low) / 2}
        for row, e in zip(rows, map(chances.estimate, shares), strict=True)
    ]


def _table(rows: list[dict[str, Any]], played: str | None) -> Table:
    has_shares, ranks = rows[0]["probability"] is not None, [row["rank"] for row in rows]
    table = Table("", "move", *["preference"] * has_shares, "chance to win (95%)", "", box=None)
    for row, rank in zip(rows, ranks, strict=True):
        table.add_row(
            f"{rank or ''}{'=' * (ranks.count(rank) > 1)}",
            row["move"],
            *([f"{row['probability']:.1%}"] if has_shares else []),
            f"{row['win_chance']:.0%} ({100 * row['low']:.0f} to {100 * row['high']:.0f})",
            "was played" * (row["move"] == played),
        )
    if len(set(ranks)) < len(ranks):
        table.caption = "= marks moves that the agent holds equal"
    return table
