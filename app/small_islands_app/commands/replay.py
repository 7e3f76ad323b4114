"""Show a recorded game. The ending of --out picks the format:

  .html        one page to step through, with every seat's view; --agent adds a review
  .gif         a film of all moves
  .png, .svg   the last position, or the one after --move

Without --out, the position is printed as text.
"""

import argparse
import sys
from pathlib import Path

import small_islands_agents as agents
from small_islands_agents.interfaces.belief_model import BeliefModel
from small_islands_app import advice, outputs
from small_islands_app.chronicle import Chronicle
from small_islands_app.cli import printable
from small_islands_app.review import review
from small_islands_app.table.page import replay_page
from small_islands_env import InvalidInput, Rules, render
from small_islands_env._plumbing import checks, files
from small_islands_env._plumbing.progress import progress_bar


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("record", metavar="RECORD", help="a game record (JSON)")
    parser.add_argument("--out", metavar="FILE", help="game.html, .gif, .png or .svg")
    parser.add_argument("--move", type=int, metavar="N", help="stop after this many moves")
    parser.add_argument(
        "--seat",
        type=lambda text: int(text) if text.isdecimal() and len(text) < 9 else text,
        default=0,
        metavar="N",
        help="whose knowledge to show, or 'all' for every secret (default: 0)",
    )
    group = parser.add_argument_group("review, for .html")
    group.add_argument("--agent", help="adds win chances, its preferred moves, and costly moves")
    group.add_argument(
        "--beliefs",
        metavar="MODEL",
        help="adds guesses at rivals' cards (default with --agent: champion)",
    )
    group.add_argument(
        "--worlds",
        type=int,
        default=advice.WORLDS,
        metavar="N",
        help="to imagine (default: %(default)s)",
    )
    group.add_argument(
        "--seed", type=int, default=0, metavar="S", help="fixes worlds and agent (default: 0)"
    )


def run(arguments: argparse.Namespace) -> None:
    out = arguments.out
    kind = out is not None and outputs.kind_of(out, (".html", ".gif", *outputs.STILLS))
    for flag in ("agent", "beliefs"):
        if getattr(arguments, flag) is not None and kind != ".html":
            raise InvalidInput(f"--{flag}: a review needs a page; add --out game.html")
    outputs.check(
        out, inputs=[arguments.record], agents=filter(None, [arguments.agent, arguments.beliefs])
    )
    chronicle = Chronicle.load(arguments.record)
    if arguments.move is not None:
        chronicle = chronicle.until(checks.whole(arguments.move, "--move", 0, len(chronicle.moves)))
    seat = arguments.seat
    if isinstance(seat, int):
        checks.whole(seat, "--seat", 0, chronicle.game.rules.players - 1)
    elif (seat := seat.lower()) != "all":
        raise InvalidInput(f"--seat: must be a seat's number or 'all', not {checks.show(seat)}")
    if not kind:
        print(render.text(chronicle.game, seat, names=chronicle.names), end="")
        return
    if kind == ".html":
        _write_page(chronicle, seat, arguments)
    elif kind == ".gif":
        _write_film(chronicle, seat, out)
    else:
        caption = _captions(chronicle, seat)[-1]
        outputs.write_still(out, render.svg(chronicle.game, seat, caption, names=chronicle.names))
    print(f"Wrote {printable(out)}")


def _captions(chronicle: Chronicle, seat: int | str) -> list[str]:
    """For each position, the move that led to it."""
    names = [player["name"] for player in render.parts(chronicle.game)["players"]]
    lines = enumerate(chronicle.log(seat), 1)
    return ["", *(f"Move {n}, {names[line['seat']]}: {line['move']}" for n, line in lines)]


def _write_film(chronicle: Chronicle, seat: int | str, out: str) -> None:
    captions, names = _captions(chronicle, seat), chronicle.names
    with progress_bar(quiet=not sys.stderr.isatty()) as bar:
        games = enumerate(bar.track(chronicle.positions, description="Drawing"))
        frames = (render.pixels(game, seat, captions[n], names=names) for n, game in games)
        outputs.write_film(out, frames, palette_from=render.pixels(chronicle.game, seat))


def _write_page(chronicle: Chronicle, seat: int | str, arguments: argparse.Namespace) -> None:
    verdict, beliefs = None, _beliefs(chronicle.game.rules, arguments)
    if arguments.agent is not None:
        worlds = checks.whole(arguments.worlds, "--worlds", 2, advice.MAX_WORLDS)
        adviser = advice.Adviser(arguments.agent, chronicle.game.rules, arguments.seed)
        with progress_bar(quiet=not sys.stderr.isatty()) as bar:
            task = bar.add_task("", total=1)

            def report(done: float, step: str) -> None:
                bar.update(task, completed=done, description=step)

            verdict = review(chronicle, adviser, worlds, report)
            report(1, "Reviewed")
    title = Path(arguments.record).name
    files.write_whole(arguments.out, replay_page(chronicle, title, seat, verdict, beliefs))


def _beliefs(rules: Rules, arguments: argparse.Namespace) -> BeliefModel | None:
    if arguments.beliefs and not rules.solo:
        return agents.belief_model(arguments.beliefs, rules)
    return advice.shipped_beliefs(rules) if arguments.agent else None
