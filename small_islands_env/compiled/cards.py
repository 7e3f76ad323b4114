"""What missions ask and rewards pay. `island` is one island's [8] counts."""

from small_islands_env.compiled.jit import rule, wide
from small_islands_env.compiled.records import Record
from small_islands_env.engine.constants import HOUSES, SIZE, SPOTS
from small_islands_env.typing import Array


@rule
def meets(cards: Record, card: int, island: Array) -> bool:
    enough, lead, equal = True, 0, False
    for symbol in range(5):
        enough &= island[symbol] >= cards.at_least[symbol, card]
    for resource in range(3):
        count, other = island[resource], island[(resource + 1) % 3]
        lead += cards.more[resource, card] * count
        equal |= (cards.equal[resource, card] > 0) & (count > 0) & (count == other)
    met: bool = enough & (lead >= cards.lead[card]) & (equal | (cards.wants_equal[card] == 0))
    return met


@rule
def points(cards: Record, card: int, island: Array) -> int:
    commonest = scarcest = max(island[0], island[1], island[2])
    for resource in range(3):
        if 0 < island[resource] < scarcest:
            scarcest = island[resource]
    total: int = cards.plus[card] + cards.by_size[island[SIZE], card]
    for symbol in range(5):
        total += cards.per[symbol, card] * island[symbol]
    total += cards.per_spot[card] * max(wide(island[SPOTS]) - wide(island[HOUSES]), 0)
    total += cards.scarcest[card] * scarcest + cards.commonest[card] * commonest
    return wide(total)
