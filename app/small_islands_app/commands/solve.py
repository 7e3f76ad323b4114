"""Solve a small game of two players exactly, and save its equilibrium as an agent.

small-islands solve --components tiny-1
small-islands solve --components tiny-1 --reveal 0    what it is worth to see the rival's card
small-islands solve --components compact-1 --tolerance 0.01 --out compact.npz
"""

import argparse
from pathlib import Path

from small_islands_agents.exact.solving import best_response, solve
from small_islands_agents.exact.tables import SUFFIX, check_name
from small_islands_agents.loading import name_of
from small_islands_app import options, outputs
from small_islands_app.cli import printable
from small_islands_env import Rules


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_rules(parser)
    parser.add_argument(
        "--tolerance",
        type=float,
        metavar="X",
        help="the NashConv to reach (default: 1e-6, and 0.001 for a large game)",
    )
    parser.add_argument(
        "--out", metavar="FILE", help=f"the agent (default: a new runs/equilibrium{SUFFIX})"
    )


def run(arguments: argparse.Namespace) -> None:
    rules, default = options.rules_from(arguments), Path("runs", f"equilibrium{SUFFIX}")
    outputs.check(arguments.out, inputs=[arguments.components])
    check_name(arguments.out or default)
    solution = solve(rules, arguments.tolerance, quiet=False)
    solution.agent.save(out := arguments.out or outputs.unused(default))
    print(printable(rules.summary()))
    print(f"Information states: {solution.information_states:,}")
    print(f"Value for seat 0:   {solution.value:+z.4f} (a win is 1, a tie 0, a loss -1)")
    print(f"NashConv:           {solution.nash_conv:.2g}")
    print(f"Wrote {printable(str(out))}, which any command takes as an agent under these rules")


def show_exploitability(agent: str, rules: Rules) -> None:
    """For `exploit --exact`."""
    response = best_response(agent, rules, quiet=False)
    first, second = response.values
    print(printable(f"{name_of(agent)}; {rules.summary()}"))
    print(f"A best response earns {first:+z.4f} in seat 0 and {second:+z.4f} in seat 1.")
    print(f"Its win share is {0.5 + response.nash_conv / 4:.1%}; an even share is 50.0%.")
    print(f"NashConv: {response.nash_conv:z.4f}")
