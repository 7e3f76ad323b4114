"""Measure an agent's hidden-objective strategy, in games against itself or a rival.

  small-islands study leakage champion
  small-islands study bluffing champion
  small-islands study bluffing equilibrium --components tiny-1      exact, as the game is small
  small-islands study timing runs/quick --players 4
  small-islands study leakage runs/a --rival runs/b --beliefs b.safetensors     does a mislead b?
  small-islands study cards greedy --components mine.toml     are these cards balanced?
  small-islands study information champion                    first trains three agents

It prints tables with 95% intervals, and writes them as JSON and CSV, with a figure.
"""

import argparse
import itertools
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from small_islands_agents.specs import scalar
from small_islands_agents.workers import keep_freed_memory
from small_islands_app import options, outputs, standings
from small_islands_app.cli import printable
from small_islands_env._plumbing import checks, files
from small_islands_train.studies.running import GAMES, MINUTES, STUDIES, study

_OF_ONE_STUDY = "beliefs", "rival", "sampled", "worlds", "steps"
_OPTIONS = "games", "seed", "minutes", "resume", "moves", "workers", *_OF_ONE_STUDY


def add_arguments(parser: argparse.ArgumentParser) -> None:
    names = "; ".join(f"{name}: {summary}" for name, (_, summary) in STUDIES.items())
    parser.add_argument("name", metavar="NAME", help=names)
    parser.add_argument("agent", metavar="AGENT", help="as in `small-islands arena`")
    parser.add_argument("--out", metavar="DIR", help="(default: a new folder in studies/)")
    parser.add_argument(
        "--games", type=int, default=GAMES, metavar="N", help=f"for each table (default: {GAMES})"
    )
    parser.add_argument(
        "--minutes",
        type=float,
        default=MINUTES,
        metavar="M",
        help=f"a slow agent plays fewer games to end by then; 0 for never (default: {MINUTES:g})",
    )
    parser.add_argument(
        "--resume", action="store_true", help="go on where the same command stopped"
    )
    parser.add_argument("--moves", action="store_true", help="save the table of moves too")
    parser.add_argument(
        "--workers", type=scalar, default="auto", metavar="N", help="(default: one for each core)"
    )
    options.add_seed(parser)
    own = parser.add_argument_group("for one study")
    own.add_argument(
        "--beliefs",
        metavar="MODEL",
        help="leakage, bluffing: champion, built-in, uniform, a belief file or module:name",
    )
    own.add_argument(
        "--rival", metavar="AGENT", help="leakage, bluffing, timing: plays the other seats"
    )
    own.add_argument("--sampled", action="store_true", default=None, help="bluffing: never exact")
    own.add_argument(
        "--worlds", type=int, metavar="N", help="bluffing: more find smaller costs (default: 16)"
    )
    own.add_argument(
        "--steps", type=int, metavar="N", help="information: of training for each condition"
    )
    options.add_rules(parser)


def run(arguments: argparse.Namespace) -> None:
    name, rules = checks.word(arguments.name, "study", STUDIES), options.rules_from(arguments)
    given = {key: value for key in _OPTIONS if (value := vars(arguments)[key]) is not None}
    keep_freed_memory()
    with _folder(arguments.out, name, resume=arguments.resume) as out:
        results = [str(out / f"{name}.{kind}") for kind in ("json", "png")]
        outputs.check(*results, inputs=[arguments.components])
        report = study(name, arguments.agent, rules, out=out, **given)
    sides = (report.identities.get(role) for role in ("agent", "rival"))
    who = " against ".join(side["resolved"] for side in sides if side)
    console = standings.terminal()
    console.print(printable(f"{name} of {who}: {rules.summary()}, seed {report.seed}"))
    console.print("", report)
    console.print(printable(f"The tables and the figure are in {out}."))


@contextmanager
def _folder(given: str | None, name: str, *, resume: bool) -> Iterator[Path]:
    """By default a new one, which no other command can take; or the latest unfinished study's."""
    unfinished = list(Path("studies").glob(f"{name}*/{name}-*.checkpoint")) if resume else []
    if given or unfinished:
        yield Path(given) if given else max(unfinished, key=os.path.getmtime).parent
        return
    files.check_writable(Path("studies", "report"))
    Path("studies").resolve().mkdir(exist_ok=True)
    for number in itertools.count(1):
        with suppress(FileExistsError):
            (new := Path("studies", f"{name}-{number}".removesuffix("-1"))).mkdir()
            break
    try:
        yield new
    finally:
        with suppress(OSError):  # unless something was saved
            os.removedirs(new)
