"""The exact tools on one core: beside OpenSpiel on tiny-1, and their time and memory on a set.

python benchmarks/exact.py [tiny-1 | compact-1]
"""

import resource
import sys
import time
import warnings
from dataclasses import replace
from functools import partial

from open_spiel.python import policy
from open_spiel.python.algorithms import exploitability

import small_islands_agents as agents
import small_islands_env as si
from small_islands_env import openspiel


def timed(call):
    began = time.perf_counter()
    return call(), time.perf_counter() - began


def beside_openspiel(rules):
    """Both keep the tree from their first call."""
    game = openspiel.load_game(rules)
    ours = partial(agents.nash_conv, agents.load("random", rules), rules)
    theirs = partial(exploitability.nash_conv, game, policy.UniformRandomPolicy(game))
    for label, repeats in (("first call", 1), ("later calls", 9)):
        pairs = [(timed(ours)[1], timed(theirs)[1]) for _ in range(repeats)]
        mine, other = sorted(pairs, key=lambda pair: pair[1] / pair[0])[repeats // 2]
        print(f"{label}: {mine * 1e3:.1f} ms, OpenSpiel {other * 1e3:.0f} ms, {other / mine:.0f}x")


def main(components="tiny-1"):
    rules = si.Rules(components=components)
    warnings.filterwarnings("ignore", ".*other components")
    if components == "tiny-1":
        beside_openspiel(rules)
    for spec in ("champion-2", "champion-2,sample=true", "greedy", "random"):
        found, seconds = timed(partial(agents.nash_conv, spec, rules))
        print(f"NashConv of {spec}: {found:.4f} in {seconds:.1f} s", flush=True)
    for face_up in ([], [0], [1]):
        solution, seconds = timed(partial(agents.solve, replace(rules, face_up=face_up)))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(f"face_up={face_up}: {solution} in {seconds:.1f} s; peak {peak:.2f} GB", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
