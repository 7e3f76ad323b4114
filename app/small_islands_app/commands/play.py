"""Play in the browser, against any agents.

  small-islands play                           choose the opponents on the page
  small-islands play greedy runs/quick         a game for three
  small-islands play --players 1               solo, against the automaton
  small-islands play --components tiny-1       a small game, against perfect play
  small-islands play --resume games/game.json  go on with a saved game

An opponent is one of those below, an agent file, a run folder or module:factory. Networks need the
extra 'train'. The game is saved after every move. Ctrl-C stops the server.
"""

import argparse
import gc
import os
import sys
import webbrowser
from dataclasses import replace
from pathlib import Path

from small_islands_agents.loading import BUILT_IN
from small_islands_app import advice, options, outputs
from small_islands_app.chronicle import Chronicle
from small_islands_app.cli import printable, say
from small_islands_app.table import saves
from small_islands_app.table.session import OPPONENTS, Session, first_opponent
from small_islands_env import Game, InvalidInput
from small_islands_env._plumbing import checks, extras


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "agents",
        nargs="*",
        metavar="AGENT",
        help="one for each other seat, or one for all (default: greedy, or equilibrium if offered)",
    )
    parser.add_argument("--seat", type=int, metavar="N", help="your seat (default: 0, or as saved)")
    hints = f"who gives hints and reviews ({advice.ADVISER_HELP})"
    parser.add_argument("--hints", metavar="AGENT", help=hints)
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
    parser.epilog = "opponents:\n" + "".join(
        f"  {name:<12} {level:<9} {story}\n" for name, (level, story) in OPPONENTS.items()
    )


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
    if saved_in := session.state()["savedIn"]:
        same_port = f" --port {running.port}" * (running.port != server.USUAL_PORT)
        print(f"\nThe game is saved in {printable(saved_in)}")
        print(f"To open it again: {printable(session.restart_command())}{same_port}")


def open_session(arguments: argparse.Namespace) -> Session:
    seed, opening = checks.seed(arguments.seed), _opening(arguments)
    chosen = arguments.agents or arguments.resume or options.given_rules(arguments)
    undecided = not chosen and arguments.seat is None
    found = _new(arguments, seed) if arguments.resume is None else _resumed(arguments)
    rules = found.chronicle.game.rules
    rivals = rules.players - 1
    seat = found.seating.seat if arguments.seat is None else arguments.seat
    specs = arguments.agents or found.seating.specs or [first_opponent(rules)][:rivals]
    if len(specs) not in (rivals, min(1, rivals)):
        raise InvalidInput(
            f"agents: with players = {rivals + 1} there are {rivals} other seats, "
            f"and {len(specs)} agents are named"
        )
    checks.whole(seat, "--seat", 0, rivals)
    if sys.stderr.isatty():
        print("Waking the agents. A network's first start takes a minute.", file=sys.stderr)
    save = found.seated(seat, specs * rivals if len(specs) == 1 else specs)
    if arguments.out is not None:
        save = replace(save, path=Path(arguments.out).expanduser())
        resumed = arguments.resume and Path(arguments.resume).expanduser().resolve()
        if os.path.isfile(save.path) and save.path.resolve() != resumed:
            raise InvalidInput(f"{arguments.out}: exists already; go on from it with --resume")
    elif save.path != found.path:
        say(f"{found.path} does not name these very players, so the game goes on in {save.path}")
    if not os.path.isfile(save.path):
        outputs.check(str(save.path))
    return Session(save, arguments.hints, seed, opening, undecided)


def _opening(arguments: argparse.Namespace) -> list[str]:
    """The words that chose the game."""
    words = list(arguments.agents)
    given = {key: getattr(arguments, key) for key in ("seat", "resume", "out", "seed")}
    for key, value in (given | options.given_rules(arguments)).items():
        flag = key.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        elif value is not None:
            words.append(f"--{flag}={','.join(map(str, value)) if type(value) is list else value}")
    return words


def _new(arguments: argparse.Namespace, seed: int) -> saves.Save:
    if arguments.players is None and arguments.agents:
        arguments.players = 1 + checks.whole(len(arguments.agents), "number of agents", 1, 3)
    return saves.Save(saves.unused(), Chronicle(Game(options.rules_from(arguments), seed)))


def _resumed(arguments: argparse.Namespace) -> saves.Save:
    if given := options.given_rules(arguments):
        flag = next(iter(given)).replace("_", "-")
        raise InvalidInput(f"--{flag}: a resumed game keeps the rules of its record")
    save = saves.read(arguments.resume)
    for spec in () if arguments.agents else save.seating.specs:
        if spec not in BUILT_IN:  # a file that someone sent must not choose what code runs
            raise InvalidInput(
                f"{arguments.resume}: was played against {checks.show(spec)}, "
                "which is not built in; name the agents on the command line"
            )
    return save
