"""Play a match or a tournament. Each deal is played with the seats rotated.

  small-islands arena runs/quick greedy                 a match
  small-islands arena runs/quick greedy --players 4     greedy fills the other seats
  small-islands arena runs/a runs/b greedy random       a tournament, with ratings
  small-islands arena runs/quick --players 1            solo, against the automaton
  small-islands arena runs/a greedy --ladder pool       join a kept pool, and rate it
  small-islands arena runs/quick --benchmark            the fixed benchmark
  small-islands arena champion --transfer               against greedy on held-out component sets

An agent is a name (random, greedy, champion, champion-2, search, ismcts), an agent file, a run
folder, or module:name of a factory or a Player. Options follow after commas:

  greedy,placement=runs/tiles     another agent for a skill: cards, placement, resources,
                                  ship-timing or houses
  search,rollouts=500             an option of that agent
  champion,noise=0.1,name=shaky   a share of random moves; a name for the results
  runs/quick,sample=true          a network's mixed policy, not its likeliest move
  '0.7*greedy+0.3*champion'       a mixture: one of them is drawn for each game
"""

import argparse
import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

from small_islands_agents import AgentFailed, Result, benchmark, ladder, match, transfer
from small_islands_agents.arena import ladders
from small_islands_agents.arena.matches import GAMES
from small_islands_agents.arena.store import Store
from small_islands_agents.reports.export import beside_finished
from small_islands_agents.workers import AUTO, keep_freed_memory
from small_islands_app import options, outputs, standings
from small_islands_app.cli import printable, say
from small_islands_env import InvalidInput, render
from small_islands_env._plumbing import files
from small_islands_env._plumbing.progress import progress_bar

_OF_A_MATCH = ("stop_early", "records", "decisions")
_REFUSED = {
    "benchmark": (*_OF_A_MATCH, "seed", "heatmap", "ladder"),
    "transfer": ("benchmark_version",),
    "ladder": (*_OF_A_MATCH, "checkpoint"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agents", nargs="*", metavar="AGENT")
    parser.add_argument(
        "--games",
        type=int,
        metavar="N",
        help=f"for each agent or ladder pair (default: {GAMES}); makes a benchmark a trial",
    )
    options.add_seed(parser, default=None)
    parser.add_argument(
        "--stop-early", action="store_true", default=None, help="stop once the ranking is decided"
    )
    parser.add_argument(
        "--ladder", metavar="DIR", help="add the agents to this pool, and play the missing pairs"
    )
    parser.add_argument(
        "--benchmark", action="store_true", help="rate one agent against the shipped ones"
    )
    parser.add_argument(
        "--benchmark-version",
        type=int,
        metavar="N",
        help="by default the newest, 2; version 1 lacks champion-2",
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
        help="keep the games here (default: arena-….checkpoint, removed at the end)",
    )
    speed = parser.add_argument_group("speed")
    options.add_backend(speed)
    speed.add_argument(
        "--workers", type=count, default=0, metavar="N", help="processes that play, or auto"
    )
    speed.add_argument("--address", metavar="HOST:PORT", help="of a Ray cluster to join, or auto")


def run(arguments: argparse.Namespace) -> None:
    arguments.benchmark |= arguments.transfer or arguments.benchmark_version is not None
    _check(arguments)
    keep_freed_memory()
    store, latest = _store(arguments), list[Result]()
    try:
        with _progress(latest) as progress, redirect_stdout(sys.stderr):  # agents may print
            found = _play(arguments, store, progress)
        _report(found, arguments)
    except (InvalidInput, KeyboardInterrupt) as stop:
        _salvage(stop, arguments)
        had_begun = latest or isinstance(stop, AgentFailed | KeyboardInterrupt)
        if had_begun and any(store.folder.glob("*/")):
            flag = " with --resume" * (arguments.ladder is None)
            stop.add_note(f"the same command{flag} goes on from {os.path.relpath(store.folder)}")
        raise
    if arguments.checkpoint is not None or arguments.ladder is not None:
        return
    if arguments.resume and store.holds_more_than(latest[0].part[1], latest[0].deals):
        say(f"{os.path.relpath(store.folder)} has other games too, and is kept")
    else:
        store.remove()


def count(text: str) -> int | str:
    """Its name is in the message for a mistake."""
    return AUTO if text.lower() == AUTO else int(text)


def _check(arguments: argparse.Namespace) -> None:
    """Refuse now what would otherwise fail after all the games."""
    if not arguments.agents and arguments.ladder is None:
        raise InvalidInput("these arguments are required: AGENT (see small-islands arena --help)")
    if arguments.benchmark and len(arguments.agents) > 1:
        raise InvalidInput(f"--benchmark rates one agent, not {len(arguments.agents)}")
    for kind, keys in _REFUSED.items():
        for key in keys:
            if getattr(arguments, kind) and getattr(arguments, key) is not None:
                raise InvalidInput(f"--{kind} takes no --{key.replace('_', '-')}")
    picture = arguments.heatmap
    if picture is not None and Path(picture).suffix.lower() not in (".svg", ".png"):
        raise InvalidInput(f"--heatmap: {picture} must end in .svg or .png")
    written = [arguments.json, arguments.csv, picture, arguments.decisions]
    if arguments.ladder is not None:
        written += [str(Path(arguments.ladder, name)) for name in ladders.FILES]
    outputs.check(*written, inputs=[arguments.components], agents=arguments.agents)


def _store(arguments: argparse.Namespace) -> Store:
    if arguments.ladder is not None:
        return Store(Store(arguments.ladder).folder / ladders.STORE)
    if arguments.checkpoint is not None:
        return Store.named(arguments.checkpoint)
    kind = "transfer" if arguments.transfer else arguments.benchmark_version or arguments.benchmark
    command = [arguments.agents, options.given_rules(arguments), arguments.seed or 0, kind]
    return Store.of_command(Path("arena"), command, resume=arguments.resume)


def _play(arguments: argparse.Namespace, store: Store, progress: Callable[[Result], None]) -> Any:
    rules, agents = options.rules_from(arguments), arguments.agents

    def given(*keys: str) -> dict[str, Any]:
        flags = {
            key: getattr(arguments, key)
            for key in (*keys, "games", "backend", "workers", "address")
        }
        return {key: value for key, value in flags.items() if value is not None}

    if arguments.ladder is not None:
        own_rules = rules if options.given_rules(arguments) else None
        return ladder(arguments.ladder, agents, own_rules, progress=progress, **given("seed"))
    how = {"progress": progress, "checkpoint": store, **given("resume")}
    if arguments.transfer:
        return transfer(agents[0], rules, **how)
    if arguments.benchmark_version is not None:
        how["version"] = arguments.benchmark_version
    if arguments.benchmark:
        return benchmark(agents[0], rules, **how)
    return match(agents, rules, **how | given("seed", *_OF_A_MATCH))


def _report(found: Any, arguments: argparse.Namespace, stop: BaseException | None = None) -> None:
    to_stdout = any(map(outputs.is_stdout, (arguments.json, arguments.csv)))
    has_games = not isinstance(found, Result) or found.games  # a ladder may have one agent

    def place(path: str) -> str:
        return (
            path if outputs.is_stdout(path) else str(beside_finished(Path(path).expanduser(), stop))
        )

    try:  # files first: whoever reads the terminal may have left
        if has_games and arguments.json:
            outputs.write(place(arguments.json), json.dumps(found.to_dict(), indent=2) + "\n")
        if has_games and arguments.csv:
            outputs.write(place(arguments.csv), found.to_csv())
        if has_games and arguments.heatmap:
            svg, as_png = standings.heat_map(found), arguments.heatmap.lower().endswith(".png")
            files.write_whole(place(arguments.heatmap), render.png(svg) if as_png else svg)
    finally:
        standings.show(found, standings.terminal(stderr=to_stdout))


def _salvage(stop: BaseException, arguments: argparse.Namespace) -> None:
    """Save what there is, and add to the message where it is."""
    try:
        if so_far := getattr(stop, "result", None):
            _report(so_far, arguments, stop)
        if isinstance(stop, AgentFailed) and stop.record:
            file = outputs.unused(Path(arguments.records or ".", "failed-game.json"))
            files.write_whole(file, json.dumps(stop.record) + "\n")
            stop.add_note(f"the game's record is in {file}")
    except InvalidInput as error:
        stop.add_note(str(error))


@contextmanager
def _progress(latest: list[Result]) -> Iterator[Callable[[Result], None]]:
    with progress_bar(quiet=not sys.stderr.isatty()) as bar:
        task = bar.add_task("starting", total=None)

        def update(result: Result) -> None:
            latest[:], (number, matches) = [result], result.part
            label = f"{number + 1} of {matches}: " * (matches > 1) + " · ".join(result.names)
            done = number + result.games / result.planned_games
            bar.update(task, completed=done, total=matches, description=printable(label)[:40])

        try:
            yield update
        finally:
            bar.remove_task(task)
