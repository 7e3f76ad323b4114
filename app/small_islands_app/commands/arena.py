"""Play a match or a tournament. Each deal is played with the seats rotated.

  small-islands arena runs/quick greedy                 a match
  small-islands arena runs/quick greedy --players 4     greedy fills the other seats
  small-islands arena runs/a runs/b greedy random       a tournament, with ratings
  small-islands arena runs/quick --players 1            solo, against the automaton
  small-islands arena runs/quick --benchmark-version 2  the fixed benchmark
  small-islands arena champion --benchmark --transfer   against greedy on held-out component sets

An agent is a name (random, greedy, champion, champion-1, search, ismcts), an agent file, a run
folder, or module:name of a factory or a Player. Options follow after commas:

  greedy,placement=runs/tiles     another agent for a skill: cards, placement, resources,
                                  ship-timing or houses
  search,rollouts=500             an option of that agent
  champion,noise=0.1,name=shaky   a share of random moves; a name for the results
"""

import argparse
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from pathlib import Path

from rich.progress import MofNCompleteColumn, Progress, TextColumn

from small_islands_agents import (
    AgentFailed,
    Benchmark,
    Result,
    Transfer,
    benchmark,
    match,
    transfer,
)
from small_islands_agents.arena.checkpoints import Checkpoint
from small_islands_agents.reports import export
from small_islands_app import options, outputs, standings
from small_islands_app.cli import printable
from small_islands_env import InvalidInput, render
from small_islands_env._plumbing import files

DEFAULT_GAMES = 1_000
_FIXED_BY_BENCHMARK = ("games", "seed", "stop_early", "records", "decisions", "heatmap")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agents", nargs="+", metavar="AGENT")
    parser.add_argument(
        "--games", type=int, metavar="N", help=f"for each agent (default: {DEFAULT_GAMES})"
    )
    options.add_seed(parser, default=None)
    parser.add_argument(
        "--stop-early", action="store_true", default=None, help="stop once the ranking is decided"
    )
    parser.add_argument(
        "--benchmark", action="store_true", help="rate one agent against the shipped ladder"
    )
    parser.add_argument(
        "--benchmark-version",
        type=int,
        metavar="N",
        help="1, the default, ends with champion-1; 2 adds champion-2",
    )
    parser.add_argument(
        "--transfer", action="store_true", help="the benchmark's suite of held-out component sets"
    )
    options.add_rules(parser)
    output = parser.add_argument_group("output")
    output.add_argument("--json", metavar="FILE", help="all figures; - for standard output")
    output.add_argument("--csv", metavar="FILE", help="a row for each agent; - for standard output")
    output.add_argument("--heatmap", metavar="FILE", help="the cross-table, as .svg or .png")
    output.add_argument("--records", metavar="DIR", help="save the record of every game")
    output.add_argument(
        "--decisions", metavar="FILE", help="a row for each decision, as .parquet (extra 'data')"
    )
    saving = parser.add_argument_group("long matches")
    saving.add_argument(
        "--resume", action="store_true", help="go on where the same command stopped"
    )
    saving.add_argument(
        "--checkpoint",
        metavar="DIR",
        help="where games are saved as they go (default: arena-….checkpoint, removed at the end)",
    )
    speed = parser.add_argument_group("speed")
    options.add_backend(speed)
    speed.add_argument(
        "--workers", type=int, default=0, metavar="N", help="Ray workers; needs the extra 'ray'"
    )
    speed.add_argument("--address", metavar="HOST:PORT", help="of a Ray cluster to join, or auto")


def run(arguments: argparse.Namespace) -> None:
    arguments.benchmark |= arguments.transfer or arguments.benchmark_version is not None
    _check(arguments)
    same = [
        arguments.agents,
        options.given_rules(arguments),
        arguments.seed or 0,
        "transfer" if arguments.transfer else arguments.benchmark_version or arguments.benchmark,
    ]
    checkpoint = Path(
        arguments.checkpoint or Checkpoint.place(Path("arena"), same, resume=arguments.resume)
    )
    with outputs.resumable(checkpoint.expanduser()):
        _play_and_report(arguments, checkpoint)
    if not arguments.checkpoint:
        Checkpoint.remove(checkpoint)


def _play_and_report(arguments: argparse.Namespace, checkpoint: Path) -> None:
    so_far: list[Result] = []  # the latest of each match
    try:
        with _progress(so_far) as progress, redirect_stdout(sys.stderr):  # agents may print
            found = _play(arguments, progress, checkpoint)
    except KeyboardInterrupt:
        _salvage(so_far, "interrupted", arguments)
        raise
    except InvalidInput as error:
        _salvage(so_far, "failed", arguments)
        if not isinstance(error, AgentFailed) or error.record is None:
            raise
        file = outputs.unused(Path(arguments.records or ".", "failed-game.json"))
        with files.naming(error):
            files.write_whole(file, json.dumps(error.record) + "\n")
        raise InvalidInput(f"{error}. The game's record is in {file}") from None
    _report(found, arguments)


def _play(
    arguments: argparse.Namespace, progress: Callable[[Result], None], checkpoint: Path
) -> Result | Benchmark | Transfer:
    rules = options.rules_from(arguments)
    how = {key: getattr(arguments, key) for key in ("backend", "workers", "address", "resume")}
    how["checkpoint"] = checkpoint
    if arguments.benchmark:
        suite = transfer if arguments.transfer else benchmark
        if arguments.benchmark_version is not None:
            how["version"] = arguments.benchmark_version
        return suite(arguments.agents[0], rules, progress=progress, **how)
    return match(
        arguments.agents,
        rules,
        DEFAULT_GAMES if arguments.games is None else arguments.games,
        arguments.seed or 0,
        stop_early=bool(arguments.stop_early),
        records=arguments.records,
        decisions=arguments.decisions,
        progress=progress,
        **how,
    )


def _check(arguments: argparse.Namespace) -> None:
    """Refuse now what would otherwise fail after all the games."""
    if arguments.benchmark:
        if len(arguments.agents) > 1:
            raise InvalidInput(f"--benchmark rates one agent, not {len(arguments.agents)}")
        for key in _FIXED_BY_BENCHMARK:
            if getattr(arguments, key) is not None:
                raise InvalidInput(f"--benchmark is fixed, and takes no --{key.replace('_', '-')}")
    if arguments.transfer and arguments.benchmark_version is not None:
        raise InvalidInput("--transfer has no ladder, and takes no --benchmark-version")
    picture = arguments.heatmap
    if picture is not None and Path(picture).suffix.lower() not in (".svg", ".png"):
        raise InvalidInput(f"--heatmap: {picture} must end in .svg or .png")
    written = (arguments.json, arguments.csv, picture, arguments.decisions)
    outputs.check(*written, inputs=[arguments.components], agents=arguments.agents)


def _report(found: Result | Benchmark | Transfer, arguments: argparse.Namespace) -> None:
    console = standings.terminal(
        stderr=any(map(outputs.is_stdout, (arguments.json, arguments.csv)))
    )
    try:  # files first: whoever reads the terminal may have left
        if arguments.json:
            outputs.write(arguments.json, json.dumps(found.to_dict(), indent=2) + "\n")
        if arguments.csv:
            outputs.write(arguments.csv, found.to_csv())
        if arguments.heatmap and isinstance(found, Result):
            svg, as_png = standings.heat_map(found), arguments.heatmap.lower().endswith(".png")
            files.write_whole(arguments.heatmap, render.png(svg) if as_png else svg)
    finally:
        if isinstance(found, Benchmark):
            standings.show_benchmark(found, console)
        elif isinstance(found, Transfer):
            standings.show_transfer(found, console)
        else:
            standings.show(found, console)


def _salvage(so_far: list[Result], status: str, arguments: argparse.Namespace) -> None:
    results = [replace(result, status=status) for result in so_far]
    if results and not arguments.benchmark:
        _report(results[0], arguments)
    elif results:
        if arguments.json:
            matches = [result.to_dict() for result in results]
            kind = "transfer" if arguments.transfer else "benchmark"
            content = {**export.heading(kind), "status": status, "matches": matches}
            outputs.write(arguments.json, json.dumps(content, indent=2) + "\n")
        for result in results:
            standings.show(result, standings.terminal(stderr=outputs.is_stdout(arguments.json)))


@contextmanager
def _progress(so_far: list[Result]) -> Iterator[Callable[[Result], None]]:
    console = standings.terminal(stderr=True)
    _, *columns = Progress.get_default_columns()
    label = TextColumn("{task.description}", markup=False)
    shown = console.is_terminal
    with Progress(
        label, *columns, MofNCompleteColumn(), console=console, transient=True, disable=not shown
    ) as bar:
        task = bar.add_task("playing", total=None)

        def update(result: Result) -> None:
            if so_far and so_far[-1].games < so_far[-1].planned_games:
                so_far.pop()
            else:
                bar.reset(task, description=printable(" · ".join(result.names))[:40])
            so_far.append(result)
            bar.update(task, completed=result.games, total=result.planned_games)

        yield update
