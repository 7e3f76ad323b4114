"""Check the chances to win that `advise` and reviews give against what then happens.

A game is played by random, greedy or the champion up to a move that is drawn by chance. That move's
chance is estimated from the mover's observation. Then the champion plays the true game to its end.
"""

import argparse
import sys
from itertools import count, product

import numpy as np

import small_islands_agents as agents
import small_islands_env as si
from small_islands_app import chances
from small_islands_env import model

SOURCES = ("random", "greedy", "champion")
SETUPS = {
    "solo, hard": si.Rules(1, difficulty="hard"),
    "2 players": si.Rules(2),
    "3 players, advanced": si.Rules(3, "advanced"),
    "4 players": si.Rules(4),
}
TURNS, VALUE_WORLDS = 48, 2  # few games have more turns; values have little noise


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--passes", type=int, default=4, help="the totals are printed after each")
    parser.add_argument("--games", type=int, default=40, help="a pass, for each player and set-up")
    parser.add_argument("--worlds", type=int, default=10)
    parser.add_argument("--seed", type=int, default=2001)
    arguments = parser.parse_args()
    seeds, found = count(arguments.seed), []
    for number in range(1, arguments.passes + 1):
        for (source, setup), seed in zip(product(SOURCES, SETUPS), seeds, strict=False):
            judge = agents.load("champion", SETUPS[setup], seed)
            trials, won = interrupt(source, judge, SETUPS[setup], arguments.games, seed)
            played_out = chances.played_out(judge, trials, arguments.worlds, seed).mean(axis=(1, 2))
            valued = chances.valued(judge, trials, VALUE_WORLDS, seed).mean(axis=(1, 2))
            found.append(({"all", source, setup, f"{source}, {setup}"}, [won, played_out, valued]))
        print(f"\nAfter pass {number}")
        report(found)


def report(found):
    def pooled(name):
        return np.hstack([rows for names, rows in found if name in names])

    for name in (*SOURCES, *SETUPS, *map(", ".join, product(SOURCES, SETUPS))):
        means = "won {:.1%}, chance {:.1%}, value {:.1%}".format(*pooled(name).mean(axis=1))
        print(f"{name}: {pooled(name).shape[1]} positions, {means}")
    won, *said = pooled("all")
    for method, estimates in zip(("chance", "value"), said, strict=True):
        print(f"By tenths of the {method}:")
        print_tenths(estimates, won)
    sys.stdout.flush()


def interrupt(source, judge, rules, games, seed):
    """One move of each game by `source`, and its maker's share of the win once `judge` goes on."""
    rng, batch = np.random.default_rng(seed), si.Batch(rules, games, seed)
    player, turn = agents.load(source, rules, seed), rng.integers(1, TURNS, games)
    observations, tried, movers = batch.observe(), np.zeros(games, int), np.full(games, -1)
    while not batch.done.all():
        seen, masks, early = batch.observe(), batch.mask(), movers < 0
        actions = masks.argmax(axis=1)
        for agent, rows in ((player, early & ~batch.done), (judge, ~early & ~batch.done)):
            if rows.any():
                actions[rows] = agent.act(seen[rows], masks[rows])
        due = (si.Observation(rules, seen).clock >= turn) & (rng.random(games) < 0.4)
        now = due & early & ~batch.done
        observations[now], tried[now], movers[now] = seen[now], actions[now], batch.seat[now]
        batch.step(actions)
    kept = movers >= 0
    won = model.win_shares(batch.scores)[kept, movers[kept]]
    return chances.Trials(rules, observations[kept], tried[kept, None]), won


def print_tenths(estimates, won):
    tenths = np.minimum(estimates * 10 + 1e-9, 9).astype(int)
    for tenth in np.unique(tenths):
        rows = tenths == tenth
        outcome = chances.estimate(won[rows])
        print(
            f"{10 * tenth:3}%+ {rows.sum():5} positions, said {estimates[rows].mean():6.1%}, "
            f"won {outcome.mean:6.1%} ({outcome.low:.1%} to {outcome.high:.1%})"
        )


if __name__ == "__main__":
    main()
