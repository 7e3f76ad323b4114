"""Random component sets: some of the standard tiles and cards, and new ones."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import accumulate
from typing import Any, TypeVar

from small_islands_env._plumbing import checks
from small_islands_env.components.knobs import FAMILY_KNOBS, SHAPES, Knobs
from small_islands_env.components.load import load_components
from small_islands_env.components.model import (
    MAX_HEAD_START,
    MAX_NUMBER,
    MAX_PORTS_ON_TILE,
    RESOURCES,
    SYMBOLS,
    TOKENS,
    Components,
    Content,
)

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


_ROOM = 4  # a region's most symbols, and its most spots
_USUAL_SHAPES = {"cape": 8, "shore": 7, "bay": 4, "strait": 2, "neck": 2, "inland": 2, "sea": 1}
_USUAL_SYMBOLS = {"flower": 4, "fruit": 4, "leaf": 4, "temple": 2, "port": 4}
_ALWAYS = ("cape", "shore")  # they close islands, and leave sea for ships


def new_tiles(dice: Dice, knobs: Knobs, count: int, straits: int) -> list[list[Content]]:
    """Unless the knobs give the shapes, at most `straits` tiles have two regions."""
    shapes = dict(knobs.shapes or _varied(dice, _USUAL_SHAPES))
    if not knobs.shapes:
        shapes = {shape: w * (shape in _ALWAYS or dice.chance(0.6)) for shape, w in shapes.items()}
    tiles: list[list[Content]] = []
    for _ in range(count):
        if straits <= 0 and not knobs.shapes:
            shapes["strait"] = 0
        shape = dice.weighted(shapes)
        straits -= shape == "strait"
        tiles.append([{"corners": c, "symbols": [], "spots": 0} for c in SHAPES[shape]])

    regions = [(tile, region) for tile in tiles for region in tile]
    for _, region in dice.sample(regions * _ROOM, round(dice.between(*knobs.spots) * len(regions))):
        region["spots"] += 1
    mix = knobs.symbol_mix or _varied(dice, _USUAL_SYMBOLS)
    symbols = round(dice.between(*knobs.symbols) * len(regions))
    for tile, region in dice.sample(regions * _ROOM, symbols):
        ports = sum(part["symbols"].count("port") for part in tile)
        has_room = ports < MAX_PORTS_ON_TILE and (region["corners"],) != SHAPES["inland"]
        weights = mix if has_room else {**mix, "port": 0}
        if any(weights.values()):
            region["symbols"].append(dice.weighted(weights))
    return tiles


def _varied(dice: Dice, usual: Mapping[str, float]) -> dict[str, float]:
    spread = dice.between(0.1, 0.85)
    return {key: weight * dice.between(1 - spread, 1 + spread) for key, weight in usual.items()}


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


GENERATOR_VERSION = 1  # a change to any generated set needs a new one
FAMILIES = ("mixed", *FAMILY_KNOBS)

_STANDARD_REGIONS = 71  # the most that the standard layout holds
_SCALES = ((1, 1), (1, 2), (1, 2), (1, 3), (1, 3), (1, 5), (2, 8), (4, 12), (1, 20), (8, 19))


def generate_components(seed: int | None = 0, family: str = "mixed", **knobs: Any) -> Components:
    """A random set, which depends only on the arguments and on `GENERATOR_VERSION`.

    seed: training streams draw from 2**63 on, so every lower seed is held out.
    family: one of `FAMILIES`. "mixed" lets the seed pick any of the others.
    knobs: changes to the family, each a number, a pair (low, high) to draw from, or weights:
        `tiles=30, points=(8, 19), shapes={"cape": 2, "bay": 1}`. docs/rules.md lists them.
    """
    seed, family = checks.seed(seed), checks.word(family, "family", FAMILIES)
    if family == "mixed":
        weights = {name: weight for name, (_, weight) in FAMILY_KNOBS.items()}
        family = Dice(f"mixed/{seed}").weighted(weights)
    name = f"generated-{GENERATOR_VERSION}/{family}/{seed}"
    content = _content(Dice(name), FAMILY_KNOBS[family][0].changed(knobs))
    return load_components({"format": 1, "name": name + "+" * bool(knobs), **content})


def _content(dice: Dice, knobs: Knobs) -> Content:
    standard = load_components("standard-1").content()
    count, tile_share = dice.whole(*knobs.tiles), dice.between(*knobs.new_tiles)
    starting = _kept(dice, standard["starting_tiles"], 4, tile_share)
    tiles = _kept(dice, standard["tiles"], count, tile_share)
    missing = 4 + count - len(starting) - len(tiles)
    straits = _STANDARD_REGIONS - sum(map(len, starting + tiles)) - missing
    new = new_tiles(dice, knobs, missing, straits)
    starting, tiles = starting + new[: 4 - len(starting)], tiles + new[4 - len(starting) :]

    regions = [region for tile in starting + tiles for region in tile]
    supply = Counter(
        s for region in regions for s in region["symbols"] + ["spot"] * region["spots"]
    )
    points, card_share = knobs.points or dice.pick(_SCALES), dice.between(*knobs.new_cards)
    maker = CardMaker(dice, supply, dice.whole(*knobs.demand), points)
    only_objectives = knobs.new_decks and dice.weighted(knobs.new_decks) == "objectives"

    def mixed(deck: str, size: int, make: Callable[[], Any]) -> list[Any]:
        share = 0 if only_objectives and deck != "objectives" else card_share
        kept = _kept(dice, standard[deck], size, share)
        return kept + [make() for _ in range(size - len(kept))]

    tokens = mixed("discovery_tokens", dice.whole(*knobs.discoveries), maker.discovery)
    makers: dict[str, Callable[[], Content]] = {
        "objectives": maker.objective,
        "missions": maker.mission,
        "rewards": partial(maker.reward, with_discoveries=bool(tokens)),
    }
    cards = dice.whole(*knobs.cards)
    decks = {d: _named(d[0], mixed(d, cards, make)) for d, make in makers.items()}
    # The automaton's head start grows roughly as scores do: with the rewards and the game's length.
    scale = (1 + card_share * (sum(points) / 2 - 1) * 0.7) * min(1, count / 40)
    return {
        "starting_tiles": {f"s{n}": tile for n, tile in enumerate(starting, 1)},
        "tiles": _named("t", tiles),
        **decks,
        "bonus_tokens": sorted(
            dice.sample(TOKENS, dice.whole(*knobs.bonus_tokens)), key=TOKENS.index
        ),
        "discovery_tokens": sorted(tokens),
        "solo": {k: min(MAX_HEAD_START, round(n * scale)) for k, n in standard["solo"].items()},
    }


def _kept(dice: Dice, old: Sequence[Any] | Content, size: int, new_share: float) -> list[Any]:
    """The standard entries among `size`, in their order."""
    entries = list(old.values() if isinstance(old, dict) else old)
    chosen = dice.sample(range(len(entries)), round(size * (1 - new_share)))
    return [entries[n] for n in sorted(chosen)]


def _named(prefix: str, entries: list[Any]) -> Content:
    return {f"{prefix}{n:02}": entry for n, entry in enumerate(entries, 1)}
