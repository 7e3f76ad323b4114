"""Check the chances to win that `advise` and reviews give against what then happens.

A game is played by random, greedy or the champion up to a move that is drawn by chance. That move's
chance is estimated from the mover's observation. Then the champion plays the true game to its end.
"""

import argparse
from itertools import count, product

import numpy as np

import small_islands_agents as agents
import small_islands_env as si
from small_islands_agents.search.rollouts import try_moves
from small_islands_app.advice import chance, shipped_beliefs
from small_islands_env import model

SOURCES = ("random", "greedy", "champion")
SETUPS = (si.Rules(1, difficulty="hard"), si.Rules(2), si.Rules(3, "advanced"), si.Rules(4))
TURNS = 48  # few games have more


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--passes", type=int, default=4)
    parser.add_argument("--games", type=int, default=40, help="a pass, for each player and set-up")
    parser.add_argument("--worlds", type=int, default=10)
    parser.add_argument("--seed", type=int, default=2001)
    arguments = parser.parse_args()
    said, won, runs = [], [], product(range(arguments.passes), SOURCES, SETUPS)
    for (_, source, rules), seed in zip(runs, count(arguments.seed)):
        judge, reader = agents.load("champion", rules, seed), shipped_beliefs(rules)
        seen, moves, shares = interrupt(source, judge, rules, arguments.games, seed)
        beliefs = reader and reader.predict(seen)
        worlds = try_moves(judge, rules, seen, moves, arguments.worlds, seed, beliefs=beliefs)
        said.append(worlds.win_share.mean(axis=(1, 2)))
        won.append(shares)
    print_tenths(np.concatenate(said), np.concatenate(won))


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
    return observations[kept], tried[kept, None], won


def print_tenths(estimates, won):
    tenths = np.minimum(estimates * 10 + 1e-9, 9).astype(int)
    for tenth in np.unique(tenths):
        rows = tenths == tenth
        outcome = chance(won[rows])
        print(
            f"{10 * tenth:3}%+ {rows.sum():5} positions, said {estimates[rows].mean():6.1%}, "
            f"won {outcome.mean:6.1%} ({outcome.low:.1%} to {outcome.high:.1%})"
        )


if __name__ == "__main__":
    main()
