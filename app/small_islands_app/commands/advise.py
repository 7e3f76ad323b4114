"""Rank the moves in a record's last position, from the mover's knowledge alone.

The order is the agent's. Each move's chance to win is then estimated in imagined worlds: games
that look the same to the mover, with the secrets drawn afresh.
"""

import argparse
import json
import sys
from contextlib import redirect_stdout

from rich.table import Table

import small_islands_agents as agents
from small_islands_agents import name_of
from small_islands_app import advice, outputs, standings
from small_islands_app.cli import printable
from small_islands_env import Game, InvalidInput, render
from small_islands_env.toolkit import checks

FORMAT = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("record", metavar="RECORD", help="a game record that stops before the end")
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
    worlds = checks.whole(arguments.worlds, "--worlds", 2, advice.MAX_WORLDS)
    outputs.check(arguments.json, inputs=[arguments.record, arguments.agent])
    game = Game.load(arguments.record)
    if game.done:
        raise InvalidInput(
            f"{arguments.record}: the game is over; `replay --agent` reviews a finished game"
        )
    name = name_of(arguments.agent)
    with redirect_stdout(sys.stderr):  # agents may print
        agent = agents.load(arguments.agent, game.rules, arguments.seed)
        choices = advice.ranked(agent, game, top)
        moves = [choice.move for choice in choices]
        chances = advice.win_chances(agent, [game], [moves], worlds, arguments.seed)[0]
    means, margins = chances.mean(axis=1).tolist(), advice.margin_of_error(chances).tolist()

    has_shares = choices[0].probability is not None
    table = Table("", "move", *["preference"] * has_shares, "win chance", box=None)
    rows = []
    for rank, (choice, mean, margin) in enumerate(zip(choices, means, margins, strict=True), 1):
        share = [f"{choice.probability:.1%}"] if has_shares else []
        table.add_row(str(rank), choice.move, *share, f"{mean:.1%} ± {margin:.1%}")
        rows.append({**vars(choice), "win_chance": mean, "margin": margin})
    if arguments.json:  # first: whoever reads the terminal may have left
        head = {"format": FORMAT, "agent": name, "seat": game.seat, "worlds": worlds}
        outputs.write(arguments.json, json.dumps({**head, "moves": rows}, indent=2) + "\n")
    console = standings.terminal(stderr=outputs.is_stdout(arguments.json))
    console.print(f"{render.parts(game)['status']}.")
    console.print(f"{printable(name)} ranks the legal moves ({len(game.legal_moves())}):")
    console.print(table)
    console.print(f"Win chances (95%) are over {worlds} worlds, {advice.method(agent)}.")
