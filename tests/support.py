"""Games, rules and component sets that many tests share."""

import gzip
import json
import random
from functools import cache
from pathlib import Path

import numpy as np

import small_islands_env as si

DATA = Path(__file__).parent / "data"
ROOT = Path(__file__).parent.parent
SETUPS = [(players, mode) for players in (1, 2, 3, 4) for mode in ("normal", "advanced")]


@cache
def reference_games(name="games"):
    with gzip.open(DATA / f"{name}.jsonl.gz", "rt") as lines:
        return [json.loads(line) for line in lines]


@cache
def odd_rules():
    """The rules of the reference games whose components reach the rare rules."""
    records = [game["rules"] for game in reference_games()]
    return [si.Rules(**rules) for rules in records if rules["components"] != "standard-1"]


@cache
def variant_rules():
    """The rules of the reference games with other numbers or a fixed board."""
    return [si.Rules(**game["rules"]) for game in reference_games("variant-games")]


def standard_content():
    return si.Rules().component_set.content()


@cache
def random_variant(seed):
    """Rules at the edges of what a component file allows: tight decks and piles, odd boards."""
    rng, content = random.Random(seed), standard_content()
    ranges = {"rounds": (1, 4), "navigation": (0, 12), "hand": (0, 2), "market": (1, 3)}
    ranges |= {"cards": (1, 3), "houses": (1, 8), "houses_per_round": (1, 4)}
    numbers = {key: rng.randint(*span) for key, span in ranges.items()}
    numbers |= {"navigation": rng.choice([0, 1, 2, numbers["navigation"]])}
    numbers |= {"port_tokens": rng.random() < 0.5}
    players, faces = rng.randint(2, 4), [*content["tiles"].values(), []]
    least = numbers["hand"] * players + numbers["market"]
    size = rng.choice([least, least + rng.randrange(12), least + rng.randrange(24), 60])
    content["tiles"] = {f"t{n}": rng.choice(faces) for n in range(size)}
    for deck in ("objectives", "missions", "rewards"):
        size = min(numbers["cards"] * players + rng.choice([0, 1, 12]), 12)
        content[deck] = dict(rng.sample(list(content[deck].items()), size))

    board, places = {}, [(0, 0)]
    if rng.random() < 0.75:  # in parts, which lie apart or meet along edges of sea
        x, y = rng.choice([(0, 0), (16, -20), (-20, 16)])
        places = rng.sample(
            [(x + a, y + b) for a in range(5) for b in range(5)], rng.randint(1, 12)
        )
        content["starting_tiles"], board["tiles"] = {}, {}
        for n, (x, y) in enumerate(places):
            touches = any(abs(x - a) + abs(y - b) == 1 for a, b in places)
            content["starting_tiles"][f"s{n}"] = [] if touches else rng.choice(faces)
            board["tiles"][f"s{n}"] = f"{x},{y} r{rng.randrange(4)}"
    if rng.random() < 0.5:
        near = {(x + a, y + b) for x, y in places for a in range(-2, 3) for b in range(-2, 3)}
        free = sorted(c for c in near - {*places} if max(map(abs, c)) <= 20)
        cells = rng.sample(free, rng.choice([0, 2, len(free) // 2, len(free)]))
        board["cells"] = [f"{x},{y}" for x, y in cells]
    content |= {"format": 2, "rules": numbers} | ({"board": board} if board else {})
    return si.Rules(players, rng.choice(si.MODES), content, house_spots=rng.random() < 0.5)


def play_randomly(game, moves=1000, seed=0):
    rng = np.random.default_rng(seed)
    for _ in range(moves):
        if game.done:
            break
        game.step(rng.choice(game.mask().nonzero()[0]))
    return game


def step_randomly(batch, steps=1000, seed=0):
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        if batch.done.all():
            break
        batch.step(si.random_actions(batch.mask(), rng))
    return batch
