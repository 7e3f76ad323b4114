"""Tiles and cards, by the numbers that observations use. Number 0 is none."""

from functools import lru_cache

import numpy as np

from small_islands_env.components import Card, Tile
from small_islands_env.engine import scoring
from small_islands_env.engine.constants import HOUSES, MIN_ISLAND_SIZE, SIZE, SPOTS, TEMPLE
from small_islands_env.engine.lookup import lookup_for
from small_islands_env.rules import Rules
from small_islands_env.typing import Array, Bools, Index


class Tiles:
    """`tiles[number]` is the `Tile`. `counts` [8, tiles, 2] has each region as an island.

    shores: [tiles, rotations, edges] the region, 1 or 2, that has land on that edge, or 0.
    clash: [tiles, rotations] a tile fits where this and the observation's `cells` share no bit.
    """

    def __init__(self, rules: Rules) -> None:
        lookup = lookup_for(rules.component_set).tiles
        self._tiles = lookup.tiles
        self.shores, self.clash = lookup.shores.copy(), lookup.clash.copy()
        self.counts: Array = lookup.counts.transpose(2, 0, 1).astype(np.int32)

    def __getitem__(self, number: int) -> Tile:
        return self._tiles[number]


class Cards:
    """`cards[number]` is the `Card`. Methods take numbers […] and islands' counts [8, …].

    decks, in_play: the numbers in each deck of the mode, and in all of them.
    at_least, per: [5 symbols, cards] what a mission asks for, and what a reward pays for each.
    more: [3 resources, cards] +1 for the one that must outnumber the one with -1.
    """

    def __init__(self, rules: Rules) -> None:
        self._rules, self._lookup = rules, lookup_for(rules.component_set).cards
        self.names, self.more = self._lookup.names, self._lookup.more.copy()
        self.at_least, self.per = self._lookup.at_least.copy(), self._lookup.per.copy()
        self.decks: list[Index] = [self._lookup.decks[d].astype(np.intp) for d in rules.decks]
        self.in_play: Index = np.concatenate(self.decks)
        self._mean_token = np.mean(rules.component_set.discovery_tokens or 0)

    def __getitem__(self, number: int) -> Card:
        return (Card("", "", None, None), *self._rules.component_set.cards)[number]

    def meets(self, mission: Array, counts: Array) -> Bools:
        """Whether an island meets the mission. A house also needs two tiles and a free spot."""
        return scoring.meets(self._lookup, mission, counts)

    def lacks(self, mission: Array, counts: Array) -> Array:
        """[8, …] The least that an island must gain to take a house: symbols, a spot, a tile."""
        lookup, counts = self._lookup, counts.astype(np.int32, copy=False)
        resources, more = counts[:3], lookup.more.take(mission, axis=1)
        short = np.zeros((8, *np.broadcast_shapes(np.shape(mission), counts.shape[1:])), np.int32)
        short[:5] = np.maximum(lookup.at_least.take(mission, axis=1) - counts[:5], 0)
        short[:3] += (more > 0) * np.maximum(1 - (more * resources).sum(axis=0), 0)
        if (equal := np.broadcast_to(lookup.wants_equal[mission], short.shape[1:])).any():
            pairs = lookup.equal[:, np.broadcast_to(mission, equal.shape)[equal]]
            held = np.broadcast_to(resources, short[:3].shape)[:, equal]
            short[:3, equal] = _to_equal(held, pairs)
        short[SPOTS] = (counts[SPOTS] <= counts[HOUSES]) * self._rules.house_spots
        short[SIZE] = counts[SIZE] < MIN_ISLAND_SIZE
        return short

    def pays(self, reward: Array, counts: Array) -> Array:
        """The points of a house, apart from a discovery token."""
        return scoring.points(self._lookup, reward, counts)

    def discovers(self, reward: Array, counts: Array) -> Bools:
        """Whether a house also wins a discovery token, while any is left."""
        wins: Bools = self._lookup.discovery[reward] & (counts[TEMPLE] > 0)
        return wins

    def expected_pay(self, reward: Array, counts: Array) -> Array:
        """`pays`, with a discovery token counted at the mean value of all the tokens."""
        pay: Array = self.pays(reward, counts) + self._mean_token * self.discovers(reward, counts)
        return pay


def _to_equal(resources: Array, pairs: Bools) -> Array:
    """[3, N] The least to add so that one of the allowed pairs [3, N] is equal, and not 0."""
    partners = resources[scoring.PAIRED_WITH]
    level = np.maximum(np.maximum(resources, partners), 1)
    nearest = np.where(pairs, 2 * level - resources - partners, 2**30).argmin(axis=0)
    chosen = nearest == np.arange(3)[:, None]
    added: Array = (level - resources) * chosen + np.roll((level - partners) * chosen, 1, axis=0)
    return added


@lru_cache(maxsize=64)
def tiles(rules: Rules) -> Tiles:
    """The tiles of these rules."""
    return Tiles(rules)


@lru_cache(maxsize=64)
def cards(rules: Rules) -> Cards:
    """The cards of these rules."""
    return Cards(rules)
