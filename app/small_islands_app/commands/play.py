"""Play in the browser, against any agents.

  small-islands play                           choose the opponents on the page
  small-islands play greedy runs/quick         a game for three
  small-islands play --players 1               solo, against the automaton
  small-islands play --resume games/game.json  go on with a saved game

The game is saved after every move. Ctrl-C stops the server.
"""

import argparse
import gc
import os
import sys
import webbrowser
from dataclasses import replace
from pathlib import Path

from small_islands_agents import BUILT_IN
from small_islands_app import advice, options, outputs
from small_islands_app.chronicle import Chronicle
from small_islands_app.cli import printable
from small_islands_app.table import saves, setups
from small_islands_app.table.session import Session
from small_islands_env import Game, InvalidInput
from small_islands_env._plumbing import checks, extras


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "agents",
        nargs="*",
        metavar="AGENT",
        help=f"one for each other seat, or one for them all (default: {advice.DEFAULT_AGENT})",
    )
    parser.add_argument("--seat", type=int, metavar="N", help="your seat (default: 0, or as saved)")
    hints = "who gives hints (default: %(default)s)"
    parser.add_argument("--hints", default=advice.DEFAULT_AGENT, metavar="AGENT", help=hints)
    parser.add_argument("--resume", metavar="RECORD", help="go on from a saved game or any record")
    parser.add_argument("--out", metavar="FILE", help="where to save (default: games/game.json)")
    parser.add_argument(
        "--port", type=int, metavar="N", help="to listen on (default: 8642, or a free one)"
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.add_argument(
        "--seed", type=int, metavar="S", help="fixes the deal and the agents (default: a fresh one)"
    )
    options.add_rules(parser)
    parser.epilog = setups.listing()


def run(arguments: argparse.Namespace) -> None:
    extras.require("app", "The table", "flask")
    from small_islands_app.table import server

    port = None if arguments.port is None else checks.whole(arguments.port, "--port", 0, 65535)
    session = open_session(arguments)
    gc.freeze()  # or a sweep over torch's objects now and then holds up an agent's answer
    with server.listen(session, port) as running:
        address = f"http://{server.HOST}:{running.port}/"
        print(f"The table is at {address} (Ctrl-C stops it)", flush=True)
        if not arguments.no_browser:
            webbrowser.open(address)
        running.serve_forever()  # until Ctrl-C
    if resume := session.resume_command():
        print(f"\nThe game is saved in {printable(str(session.save.path))}")
        print(f"To open it again: {printable(resume)}")


def open_session(arguments: argparse.Namespace) -> Session:
    seed = checks.seed(arguments.seed)
    chosen = arguments.agents or arguments.resume or options.given_rules(arguments)
    undecided = not chosen and arguments.seat is None
    save = _new(arguments, seed) if arguments.resume is None else _resumed(arguments)
    if arguments.out is not None:
        save = replace(save, path=Path(arguments.out).expanduser())
        resumed = arguments.resume and Path(arguments.resume).expanduser().resolve()
        if os.path.isfile(save.path) and save.path.resolve() != resumed:
            raise InvalidInput(f"{arguments.out}: exists already; go on from it with --resume")
    if not os.path.isfile(save.path):
        outputs.check(str(save.path))
    players = save.chronicle.game.rules.players
    if arguments.seat is not None:
        save = replace(save, seat=checks.whole(arguments.seat, "--seat", 0, players - 1))
    specs = arguments.agents or list(save.opponents) or [advice.DEFAULT_AGENT][: players - 1]
    if len(specs) not in (players - 1, min(1, players - 1)):
        raise InvalidInput(
            f"agents: with players = {players} there are {players - 1} other seats, "
            f"and {len(specs)} agents are named"
        )
    specs = specs * (players - 1) if len(specs) == 1 else specs
    if sys.stderr.isatty():
        print("Waking the agents. A network's first start takes a minute.", file=sys.stderr)
    return Session(replace(save, opponents=tuple(specs)), arguments.hints, seed, undecided)


def _new(arguments: argparse.Namespace, seed: int) -> saves.Save:
    if arguments.players is None and arguments.agents:
        arguments.players = 1 + checks.whole(len(arguments.agents), "number of agents", 1, 3)
    return saves.Save(saves.unused(), Chronicle(Game(options.rules_from(arguments), seed)))


def _resumed(arguments: argparse.Namespace) -> saves.Save:
    if given := options.given_rules(arguments):
        flag = next(iter(given)).replace("_", "-")
        raise InvalidInput(f"--{flag}: a resumed game keeps the rules of its record")
    save = saves.read(arguments.resume)
    for spec in () if arguments.agents else save.opponents:
        if spec not in BUILT_IN:  # a file that someone sent must not choose what code runs
            raise InvalidInput(
                f"{arguments.resume}: was played against {checks.show(spec)}, "
                "which is not built in; name the agents on the command line"
            )
    return save
