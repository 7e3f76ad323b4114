"""New missions and rewards."""

from collections import Counter

from small_islands_env.components.clean import MAX_NUMBER, Content
from small_islands_env.components.generator.dice import Dice
from small_islands_env.components.model import RESOURCES, SYMBOLS

_PARTS = {"per": 12, "scarcest": 2, "commonest": 2, "size": 2, "plus": 2}
_KINDS_ASKED = {1: 4, 2: 6, 3: 2, 4: 1, 5: 1}


class CardMaker:
    """Its cards ask and pay only for what the tiles have. `supply` counts symbols and spots."""

    def __init__(
        self, dice: Dice, supply: Counter[str], demand: int, points: tuple[int, int]
    ) -> None:
        self._dice, self._supply, self._demand, self._points = dice, supply, demand, points

    def objective(self) -> Content:
        mission = self.mission()
        return {"mission": mission, "reward": self._reward(_wanted(mission))}

    def mission(self) -> Content:
        dice, resources = self._dice, self._present(RESOURCES)
        kind = dice.weighted({"more": 3, "equal": 2, "at_least": 7})
        if kind == "more" and len(resources) > 1:
            return {"more": dice.sample(resources, 2)}
        if kind == "equal" and len(resources) > 1:
            return {"equal": dice.pick([*resources, "any"])}
        kinds = min(dice.weighted(_KINDS_ASKED), self._demand)
        asked = Counter(dice.sample(self._present(SYMBOLS), kinds))
        for _ in range(dice.whole(0, self._demand - kinds) if asked else 0):
            symbol = dice.pick(asked)
            asked[symbol] += 4 * asked[symbol] < self._supply[symbol]  # one island must hold them
        return {"at_least": dict(asked)}

    def reward(self, *, with_discoveries: bool) -> Content:
        dice = self._dice
        if with_discoveries and self._supply["temple"] and dice.chance(0.1):
            return {"discovery": True} | ({"plus": self._rate()} if dice.chance(0.3) else {})
        return self._reward([])

    def discovery(self) -> int:
        return min(MAX_NUMBER, self._dice.whole(2, 7) + self._rate())

    def _reward(self, wanted: list[str]) -> Content:
        dice, reward = self._dice, {}
        for _ in range(dice.weighted({1: 16, 2: 3, 3: 1})):
            part = dice.weighted(_PARTS)
            reward[part] = self._part(part, wanted)
        if "plus" not in reward and dice.chance(0.65):
            reward["plus"] = dice.whole(1, min(MAX_NUMBER, self._rate() + 3))
        return reward

    def _part(self, part: str, wanted: list[str]) -> object:
        dice = self._dice
        if part == "per":
            suits = wanted and dice.chance(0.6)
            symbols = wanted if suits else self._present((*SYMBOLS, "spot"))
            count = dice.weighted({1: 12, 2: 6, 3: 1, 5: 1})
            return {symbol: self._rate() for symbol in dice.sample(symbols, count)}
        if part == "size":
            size, points = dice.whole(2, 4), self._rate() + dice.whole(0, 3)
            bands: list[list[int]] = []
            for _ in range(dice.whole(1, 4)):
                if points <= MAX_NUMBER or not bands:
                    bands.append([size, min(MAX_NUMBER, points)])
                size, points = size + dice.whole(1, 4), points + self._rate() + dice.whole(0, 1)
            return bands
        extra = {"plus": dice.whole(2, 6), "scarcest": dice.whole(0, 1), "commonest": 0}[part]
        return min(MAX_NUMBER, self._rate() + extra)

    def _rate(self) -> int:
        return self._dice.whole(*self._points)

    def _present(self, symbols: tuple[str, ...]) -> list[str]:
        return [symbol for symbol in symbols if self._supply[symbol]]


def _wanted(mission: Content) -> list[str]:
    named = [*mission.get("more", [])[:1], *mission.get("at_least", {}), mission.get("equal")]
    return [symbol for symbol in named if symbol in SYMBOLS]
