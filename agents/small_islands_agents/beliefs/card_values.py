"""How islands fare under every card in play."""

import numpy as np

from small_islands_agents.baselines.greedy import pay_once_met, typical_points
from small_islands_env import Rules, model
from small_islands_env.model import Count
from small_islands_env.typing import Array, Bools

_FAR, _MOST_PAY = 99, 5


def likings(rules: Rules) -> Array:
    """[symbols, C] How much each card likes one more of each symbol."""
    cards = model.cards(rules)
    liking = np.minimum(cards.at_least, 1) + np.minimum(5 * cards.per / typical_points(rules), 2)
    liking[:3] += cards.more / 2
    in_play: Array = liking[:, cards.in_play] / 2
    return in_play


class CardValues:
    """The `chosen` [E, islands] of the islands [8, E, islands], as arrays [E, I, C].

    Each row's islands come largest first, and it is filled up with ones that are worth nothing.
    Points are in units of a typical house.
    """

    def __init__(self, rules: Rules, counts: Array, chosen: Bools) -> None:
        sizes = counts[Count.SIZE] * chosen
        most = max((sizes > 0).sum(axis=1).max(initial=0), 3)
        sizes = np.pad(sizes, ((0, 0), (0, most)))
        order = np.argsort(-sizes, axis=1, kind="stable")[:, :most]
        row, place = np.take_along_axis(sizes, order, 1).nonzero()
        # The same few islands come up in move after move, so each is appraised once.
        packed = np.ascontiguousarray(counts[:, row, order[row, place]].T.clip(0, 255), np.uint8)
        distinct, which = np.unique(packed.view(np.uint64)[:, 0], return_inverse=True)
        lack, pay = _appraise(rules, distinct[:, None].view(np.uint8).T.astype(np.int32))
        self._lack = lack = np.vstack([lack, np.full(lack.shape[1], _FAR)]).astype(np.float32)
        self._pay = pay = np.vstack([pay, np.zeros(pay.shape[1])]).astype(np.float32)
        self._which = np.full(order.shape, len(distinct))
        self._which[row, place] = which
        self.ready = (pay * (lack == 0))[self._which]  # what a house would score now
        self.one_short = (pay * (lack == 1))[self._which]  # or where one thing is missing
        self.worth = (pay * np.float32(0.4) ** np.minimum(lack, 20))[self._which]

    def of_largest(self) -> list[Array]:
        """[E, C] Whether the largest island lacks nothing, one thing or two; and its pay."""
        lack, pay = self._lack[self._which[:, 0]], self._pay[self._which[:, 0]]
        return [lack == 0, lack == 1, lack == 2, pay]

    @staticmethod
    def best(values: Array, count: int) -> list[Array]:
        """[E, C] The highest values over the islands, falling."""
        tops = [np.zeros_like(values[:, 0]) for _ in range(count)]
        for island in values.transpose(1, 0, 2):
            for at, top in enumerate(tops):
                tops[at], island = np.maximum(top, island), np.minimum(top, island)
        return tops


def _appraise(rules: Rules, counts: Array) -> tuple[Array, Array]:
    """[N, C] What the islands [8, N] lack for a house, and what it would then pay."""
    cards, counts = model.cards(rules), counts[..., None]
    decks, each = cards.decks, cards.in_play[None]
    pay = np.minimum(pay_once_met(rules, each, each, counts) / typical_points(rules), _MOST_PAY)
    if len(decks) > 1:  # a mission is paid by an unknown reward
        pay[:, : len(decks[0])] = pay[:, len(decks[0]) :].mean(axis=1, keepdims=True)
    return cards.lacks(each, counts).sum(axis=0), pay
