"""What islands are worth to greedy: their reward, less for everything that they still lack."""

from functools import lru_cache

import numpy as np

from small_islands_env import Observation, Rules, model
from small_islands_env.model import Count, Islands, Moves
from small_islands_env.typing import Array, Index

CHANCE_PER_LACK = 0.4
_TYPICAL_ISLAND = np.array([2, 2, 1, 1, 2, 2, 0, 4])[:, None]
_LARGEST_ISLAND = 64


@lru_cache(maxsize=64)
def typical_points(rules: Rules) -> float:
    """What the mode's rewards pay for a middling island: greedy's unit for all its thresholds."""
    cards = model.cards(rules)
    return max(float(cards.expected_pay(cards.decks[-1], _TYPICAL_ISLAND).mean()), 1.0)


def pay_once_met(rules: Rules, mission: Array, reward: Array, counts: Array) -> Array:
    """What a house would pay if the island had its second tile and the mission's least symbols."""
    cards = model.cards(rules)
    grown = counts + np.zeros_like(mission, np.int32)  # a copy for every card
    grown[:5] = np.maximum(counts[:5], cards.at_least.take(mission, axis=1))
    grown[Count.SIZE] = counts[Count.SIZE].clip(model.MIN_ISLAND_SIZE, _LARGEST_ISLAND)
    return cards.expected_pay(reward, grown)


def worth(rules: Rules, mission: Array, reward: Array, islands: Islands) -> Array:
    """[N] Squared, because houses are few: one rich island is worth more than two poor ones."""
    counts, typical = islands.counts, typical_points(rules)
    points = np.where(reward > 0, pay_once_met(rules, mission, reward, counts), typical)
    lacks = model.cards(rules).lacks(mission, counts).sum(axis=0)
    value: Array = points**2 / typical * CHANCE_PER_LACK**lacks * ~islands.has_house[0]
    return value


def gain(moves: Moves) -> Array:
    """[M] What tiles and tokens would add to the worth of the islands, and to the seat's ship."""
    rules, (mission, reward) = moves.seen.rules, model.played_cards(moves.seen)
    effects = model.effects(moves)
    _count_tiles_twice(moves, effects)
    added = effects.gain(lambda some: worth(rules, mission[some.row], reward[some.row], some))
    total: Array = added + model.ship_points(moves)
    return total


def best_placing(seen: Observation, rows: Index, tiles: Array) -> Array:
    """[N] The most that each tile would add anywhere, and no less than 0."""
    best, (moves, which) = np.zeros(len(rows)), model.placings(seen, rows, tiles)
    np.maximum.at(best, which, gain(moves))
    return best


def _count_tiles_twice(moves: Moves, effects: model.Effects) -> None:
    """Greedy's frozen estimate: it adds the sizes of all that joins, even parts of one tile."""
    tile = np.zeros(effects.effect.max(initial=0) + 1, np.intp)
    tile[effects.effect] = moves.tile
    regions = model.tiles(moves.seen.rules).counts[Count.SIZE].sum(axis=1)[tile[effects.new_effect]]
    joined = np.bincount(effects.becomes, effects.old.counts[Count.SIZE], len(effects.new))
    made = np.bincount(effects.new_effect)[effects.new_effect]
    effects.new.counts[Count.SIZE] = joined + regions // made
