"""Games, rules and component sets that many tests share."""

import gzip
import json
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


def play_randomly(game, moves=1000, seed=0):
    rng = np.random.default_rng(seed)
    for _ in range(moves):
        if game.done:
            break
        game.step(rng.choice(np.flatnonzero(game.mask())))
    return game


def step_randomly(batch, steps=1000, seed=0):
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        if batch.done.all():
            break
        batch.step(si.random_actions(batch.mask(), rng))
    return batch
