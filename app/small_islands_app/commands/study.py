"""Measure an agent's hidden-objective strategy, in games against itself or a rival.

  small-islands study leakage champion
  small-islands study bluffing champion --workers 2
  small-islands study bluffing equilibrium --components tiny-1      exact, as the game is small
  small-islands study timing runs/quick --players 4
  small-islands study leakage runs/a --rival runs/b --beliefs b.safetensors     does a mislead b?
  small-islands study cards greedy --components mine.toml     are these cards balanced?
  small-islands study information champion                    first trains three agents

It prints tables with 95% intervals, and writes them as JSON and CSV, with a figure.
"""

import argparse
from pathlib import Path

from small_islands_agents.workers import keep_freed_memory
from small_islands_app import options, outputs, standings
from small_islands_app.cli import printable
from small_islands_env._plumbing import checks
from small_islands_train.studies.running import GAMES, MINUTES, STUDIES, study

_OWN_OPTIONS = "beliefs", "rival", "sampled", "worlds", "steps"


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
        "--workers", type=int, default=0, metavar="N", help="processes that share the games"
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
    out = arguments.out or _default_folder(name, resume=arguments.resume)
    results = [str(Path(out, name + end)) for end in (".json", ".png")]
    outputs.check(*results, inputs=[arguments.components])
    own = {k: v for k in _OWN_OPTIONS if (v := vars(arguments)[k]) is not None}
    keep_freed_memory()
    own |= {"out": out} | {
        key: vars(arguments)[key] for key in ("minutes", "resume", "moves", "workers")
    }
    report = study(name, arguments.agent, rules, arguments.games, arguments.seed, **own)
    sides = (report.identities.get(role) for role in ("agent", "rival"))
    who = " against ".join(side["resolved"] for side in sides if side)
    console = standings.terminal()
    console.print(printable(f"{name} of {who}: {rules.summary()}, seed {report.seed}"))
    console.print("", report)
    console.print(printable(f"The tables and the figure are in {out}."))


def _default_folder(name: str, *, resume: bool) -> Path:
    """A new one; to resume, that of the latest unfinished study."""
    unfinished = list(Path("studies").glob(f"{name}*/{name}-*.checkpoint")) if resume else []
    if unfinished:
        return max(unfinished, key=lambda checkpoint: checkpoint.stat().st_mtime).parent
    return outputs.unused(Path("studies", name))
