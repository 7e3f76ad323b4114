"""Whole sets: some of the standard tiles and cards, and new ones."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from small_islands_env._plumbing import checks
from small_islands_env.components.clean import FORMAT, MAX_HEAD_START, Content
from small_islands_env.components.generator.cards import CardMaker
from small_islands_env.components.generator.dice import Dice
from small_islands_env.components.generator.knobs import FAMILY_KNOBS, Knobs
from small_islands_env.components.generator.tiles import new_tiles
from small_islands_env.components.load import load_components
from small_islands_env.components.model import TOKENS, Components

GENERATOR_VERSION = 1  # a change to any generated set needs a new one
FAMILIES = ("mixed", *FAMILY_KNOBS)

_STANDARD_REGIONS = 71  # the most that the standard layout holds
_SCALES = ((1, 1), (1, 2), (1, 2), (1, 3), (1, 3), (1, 5), (2, 8), (4, 12), (1, 20), (8, 19))


def generate_components(seed: int | None = 0, family: str = "mixed", **knobs: Any) -> Components:
    """A random set, which depends only on the arguments and on `GENERATOR_VERSION`.

    seed: training streams draw from 2**63 on, so every lower seed is held out.
    family: one of `FAMILIES`. "mixed" lets the seed pick any of the others.
    knobs: changes to the family, each a number, a pair (low, high) to draw from, or weights:
        `tiles=30, points=(8, 19), shapes={"cape": 2, "bay": 1}`. docs/components.md lists them.
    """
    seed, family = checks.seed(seed), checks.word(family, "family", FAMILIES)
    if family == "mixed":
        weights = {name: weight for name, (_, weight) in FAMILY_KNOBS.items()}
        family = Dice(f"mixed/{seed}").weighted(weights)
    name = f"generated-{GENERATOR_VERSION}/{family}/{seed}"
    content = _content(Dice(name), FAMILY_KNOBS[family][0].changed(knobs))
    return load_components({"format": FORMAT, "name": name + "+" * bool(knobs), **content})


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
