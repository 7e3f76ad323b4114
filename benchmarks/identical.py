"""Play the same games on both back ends, and compare every array at every step."""

import argparse
from itertools import product

import numpy as np

import small_islands_env as si
from small_islands_env.components import KNOBS, generate_components

REWARDS = ("win", "score", "margin")


def odd_components(rng):
    """A set from the whole range of every knob. Few shapes make for discards and stranded games."""
    shapes = KNOBS["shapes"][0]
    content = generate_components(
        int(rng.integers(2**62)),
        "extreme",
        tiles=(17, 60, (17, 60))[rng.integers(3)],
        shapes=dict.fromkeys(rng.permutation(shapes)[: rng.integers(len(shapes)) + 1].tolist(), 1),
        **{knob: KNOBS[knob][0] for knob in ("symbols", "spots", "discoveries")},
    ).content()
    for reward in content["rewards"].values():
        reward["discovery"] = bool(rng.integers(2))
    return content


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
