"""Random draws that are the same in every version of Python."""

import random
from collections.abc import Iterable, Mapping
from itertools import accumulate
from typing import TypeVar

T = TypeVar("T")


class Dice:
    """Built on `Random.random` alone, the one method whose sequence Python promises to keep."""

    def __init__(self, key: str) -> None:
        self._random = random.Random(key).random

    def chance(self, probability: float) -> bool:
        return self._random() < probability

    def between(self, low: float, high: float) -> float:
        return low + self._random() * (high - low)

    def whole(self, low: int, high: int) -> int:
        return low + int(self._random() * (high - low + 1))

    def sample(self, options: Iterable[T], count: int) -> list[T]:
        return sorted(options, key=lambda _: self._random())[:count]

    def pick(self, options: Iterable[T]) -> T:
        return self.sample(options, 1)[0]

    def weighted(self, weights: Mapping[T, float]) -> T:
        sums = list(accumulate(weights.values()))
        mark = self._random() * sums[-1]
        return next(option for option, total in zip(weights, sums, strict=True) if total > mark)
