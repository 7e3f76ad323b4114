"""Train a belief model: it learns to read an agent's card from the agent's games against itself.

  small-islands beliefs runs/quick --out quick-beliefs.safetensors
  small-islands beliefs champion --out wide.safetensors --all-setups --generated mixed

`AGENT,beliefs=FILE`, `replay --beliefs FILE` and `study leakage --beliefs FILE` use the file.
"""

import argparse
import shlex
from dataclasses import replace

from small_islands_agents.workers import keep_freed_memory
from small_islands_app import options, outputs
from small_islands_env import MODES, InvalidInput
from small_islands_train.beliefs.training import GAMES, train_beliefs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT", help="as in `small-islands arena`")
    parser.add_argument("--out", metavar="FILE", required=True, help="a .safetensors file")
    parser.add_argument(
        "--games", type=int, default=GAMES, metavar="N", help=f"to learn from (default: {GAMES})"
    )
    parser.add_argument(
        "--all-setups",
        action="store_true",
        help="share the games among 2 to 4 players and both modes",
    )
    parser.add_argument(
        "--generated",
        default="",
        metavar="FAMILY",
        help="play half of the games on random component sets, for a model that reads any set",
    )
    parser.add_argument(
        "--workers", type=int, default=0, metavar="N", help="processes that share the games"
    )
    options.add_seed(parser)
    options.add_rules(parser)


def run(arguments: argparse.Namespace) -> None:
    setups = [rules := options.rules_from(arguments)]
    if arguments.all_setups:
        if arguments.players is not None or arguments.mode is not None:
            raise InvalidInput("--all-setups takes neither --players nor --mode")
        setups = [replace(rules, players=n, mode=mode) for n in (2, 3, 4) for mode in MODES]
    outputs.check(
        arguments.out, inputs=[arguments.agent, arguments.components], agents=[arguments.agent]
    )
    keep_freed_memory()
    train_beliefs(
        arguments.agent,
        arguments.out,
        setups,
        arguments.games,
        arguments.seed,
        generated=arguments.generated,
        workers=arguments.workers,
    )
    agent, out = shlex.quote(arguments.agent), shlex.quote(arguments.out)
    print(f"The model is in {out}. To see how well it reads fresh games:")
    print(f"  small-islands study leakage {agent} --beliefs {out}")
