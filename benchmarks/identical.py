"""Play the same games on both back ends, and compare every array at every step."""

import argparse
from itertools import product

import numpy as np

import small_islands_env as si

SYMBOLS = ("flower", "fruit", "leaf", "temple", "port")
COASTS = ("NE", "NE SE", "NE SE SW", "NE SE SW NW", "NE SW", "NE|SW", "")  # | parts two regions
REWARDS = ("win", "score", "margin")


def odd_components(rng, coasts=None):
    """A random valid component set. Few kinds of coast make for discards and stranded games."""

    def some(options, least, most, repeat=False):
        return rng.choice(options, rng.integers(least, most + 1), replace=repeat).tolist()

    def number(most=20):
        return int(rng.integers(most + 1))

    def tile():
        parts = [part for part in str(rng.choice(coasts)).split("|") if part]
        return [
            {
                "corners": corners,
                "symbols": some(SYMBOLS[:4], 0, 3, repeat=True) + some(["port"], 0, 1),
                "spots": number(4),
            }
            for corners in parts
        ]

    def mission():
        kinds = [
            {"more": some(SYMBOLS[:3], 2, 2)},
            {"equal": some([*SYMBOLS[:3], "any"], 1, 1)[0]},
            {"at_least": {symbol: number(2) for symbol in some(SYMBOLS, 1, 2)}},
        ]
        return kinds[number(2)]

    def reward():
        parts = {name: number() for name in ("plus", "scarcest", "commonest")}
        parts["per"] = {symbol: number() for symbol in some(SYMBOLS, 1, 5)}
        parts["size"] = [[2 + number(2), number(9)], [5 + number(15), 10 + number(10)]]
        return {name: parts[name] for name in some(list(parts), 1, 3)}

    def named(prefix, count, make):
        return {f"{prefix}{n:02}": make() for n in range(count)}

    coasts = coasts or some(COASTS, 1, len(COASTS))
    return {
        "format": 1,
        "name": "odd",
        "starting_tiles": named("s", 4, tile),
        "tiles": named("t", (17, 60, 17 + number(43))[number(2)], tile),
        "objectives": named("o", 12 + number(), lambda: {"mission": mission(), "reward": reward()}),
        "missions": named("m", 12 + number(), mission),
        "rewards": named("r", 12 + number(), lambda: reward() | {"discovery": bool(number(1))}),
        "bonus_tokens": some([*SYMBOLS[:3], "any"], 0, 4),
        "discovery_tokens": [number() for _ in range(number(24))],
        "solo": dict(zip(("easy", "medium", "hard"), (0, number(), 200), strict=True)),
    }


def setups(odd_sets, seed):
    """Every player count and mode, on the standard set and then on odd sets, a new one each."""
    rng = np.random.default_rng(seed)
    for odd, players, mode in product(range(odd_sets + 1), (1, 2, 3, 4), ("normal", "advanced")):
        components = odd_components(rng) if odd else "standard-1"
        yield si.Rules(players, mode, components, house_spots=bool(rng.integers(4)))


def arrays(batch, seats):
    state = batch._state
    public = {name: getattr(batch, name) for name in ("seat", "phase", "done", "scores", "rewards")}
    observed = {"observe()": batch.observe(), "observe(seats)": batch.observe(seats)}
    return public | observed | {"mask()": batch.mask(), "state": state.rows}


def compare(rules, games, size, seed=0, reward="win", threads=1):
    """Play until so many games have ended. Returns the games and steps; raises at a difference."""
    plain = si.Batch(rules, size, seed, reward=reward)
    compiled = si.Batch(rules, size, seed, reward=reward, backend="numba", threads=threads)
    rng, ended, steps = np.random.default_rng(seed), 0, 0
    while True:
        seats = rng.integers(rules.players, size=size)
        expected = arrays(plain, seats)
        for name, array in arrays(compiled, seats).items():
            if array.dtype != expected[name].dtype or not np.array_equal(array, expected[name]):
                raise AssertionError(f"{name} differs after {steps // size} steps, under {rules}")
        if ended >= games:
            return ended, steps
        again = plain.done & (rng.random(size) < 0.7)  # the others take the no-op
        actions = si.random_actions(expected["mask()"], rng, backend="numba")
        for batch in (plain, compiled):
            batch.step(actions)
            batch.reset(again)
        ended, steps = ended + int(again.sum()), steps + size


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    all_rules, totals = list(setups(4, arguments.seed)), np.zeros(2, int)
    each = -(-arguments.games // len(all_rules))
    for number, rules in enumerate(all_rules):
        size, reward = max(1, min(1280, each // 2)), REWARDS[number % 3]
        totals += compare(rules, each, size, arguments.seed + number, reward, 1 + number // 3 % 2)
        print(f"\r{totals[0]:,} games", end="", flush=True)
    print(f" and {totals[1]:,} steps under {len(all_rules)} sets of rules: all arrays identical")


if __name__ == "__main__":
    main()
