"""What missions ask and rewards pay. `island` is [8, …] counts; `card` broadcasts against […]."""

import numpy as np

from small_islands_env.engine.constants import HOUSES, SIZE, SPOTS
from small_islands_env.engine.lookup import EQUAL_PAIRS, CardLookup
from small_islands_env.typing import Array, Bools

PAIRED_WITH = [second for _, second in EQUAL_PAIRS]


def meets(cards: CardLookup, card: Array, island: Array) -> Bools:
    resources = island[:3]
    equal = (resources == resources[PAIRED_WITH]) & (resources > 0)
    met: Bools = (
        (island[:5] >= cards.at_least.take(card, axis=1)).all(axis=0)
        & ((cards.more.take(card, axis=1) * resources).sum(axis=0) >= cards.lead[card])
        & ((cards.equal.take(card, axis=1) & equal).any(axis=0) >= cards.wants_equal[card])
    )
    return met


def points(cards: CardLookup, card: Array, island: Array) -> Array:
    """The reward, apart from a discovery token."""
    resources = island[:3]
    commonest = resources.max(axis=0)
    scarcest = np.where(resources > 0, resources, commonest).min(axis=0)
    total: Array = (
        cards.plus[card]
        + (cards.per.take(card, axis=1) * island[:5]).sum(axis=0)
        + cards.per_spot[card] * (np.maximum(island[SPOTS], island[HOUSES]) - island[HOUSES])
        + cards.scarcest[card] * scarcest
        + cards.commonest[card] * commonest
        + cards.by_size[island[SIZE], card]
    )
    return total
