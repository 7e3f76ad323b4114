"""What can be chosen about a generated set, and the families that choose it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any

from small_islands_env._plumbing import checks
from small_islands_env._plumbing.checks import InvalidInput
from small_islands_env.components.model import MAX_DECK, MAX_NUMBER, SYMBOLS

# The corners of each region of a tile.
SHAPES = {
    "cape": ("NE",),
    "shore": ("NW NE",),
    "bay": ("SE SW NW",),
    "strait": ("NW", "SE"),
    "neck": ("NE SW",),
    "inland": ("NE SE SW NW",),
    "sea": (),
}

Span = tuple[Any, Any]  # the lowest and the highest value


# Each knob's limits, or the keys of its weights; and its meaning.
KNOBS: dict[str, tuple[tuple[Any, ...], str]] = {
    "tiles": ((17, 60), "tiles in the pile"),
    "new_tiles": ((0.0, 1.0), "share of the tiles that are new; the rest are standard"),
    "shapes": (tuple(SHAPES), "weights of the new tiles' shapes"),
    "symbols": ((0.0, 4.0), "mean number of symbols on a new tile's region"),
    "symbol_mix": (SYMBOLS, "weights of the new tiles' symbols"),
    "spots": ((0.0, 4.0), "mean number of house spots on a new tile's region"),
    "cards": ((3, MAX_DECK), "cards in each deck; a game needs 3 for each player"),
    "new_cards": ((0.0, 1.0), "share of the cards that are new; the rest are standard"),
    "new_decks": (("all", "objectives"), "weights of the decks that get the new cards"),
    "demand": ((1, MAX_NUMBER), "the most symbols that a new mission asks for"),
    "points": ((1, MAX_NUMBER), "points that a new reward pays for each symbol"),
    "bonus_tokens": ((0, 4), "bonus tokens for each player"),
    "discoveries": ((0, 24), "discovery tokens"),
}


@dataclass(frozen=True)
class Knobs:
    """A span is drawn from once for a set, but `points` for every card. None varies by set.

    The defaults give the built-in set.
    """

    tiles: Span = (56, 56)
    new_tiles: Span = (0, 0)
    shapes: Mapping[str, float] | None = None
    symbols: Span = (1.3, 2.6)
    symbol_mix: Mapping[str, float] | None = None
    spots: Span = (0.6, 1.6)
    cards: Span = (12, 12)
    new_cards: Span = (0, 0)
    new_decks: Mapping[str, float] | None = None
    demand: Span = (4, 5)
    points: Span | None = None
    bonus_tokens: Span = (4, 4)
    discoveries: Span = (12, 12)

    def changed(self, changes: Mapping[str, Any]) -> "Knobs":
        turned = replace(self, **_checked(changes)) if changes else self
        for switch, knobs in _NEEDED_BY.items():  # or these would silently do nothing
            if getattr(turned, switch) == (0, 0) and (idle := knobs & changes.keys()):
                if switch in changes:
                    raise InvalidInput(f"{min(idle)}: has no effect with {switch} = 0")
                turned = replace(turned, **{switch: _ALL})
        return turned


_NEEDED_BY = {
    "new_tiles": {"shapes", "symbols", "symbol_mix", "spots"},
    "new_cards": {"new_decks", "demand", "points"},
}
_ALL: Any = (1, 1)
_EITHER = {"all": 1, "objectives": 1}
_NEW = Knobs(new_tiles=_ALL, new_cards=_ALL, cards=(12, 18), demand=(3, 6))

# Each family's knobs, and its weight in "mixed".
FAMILY_KNOBS = {
    "new-objectives": (Knobs(new_cards=_ALL, new_decks=_EITHER, points=(1, 3)), 2),
    "large-rewards": (Knobs(new_cards=_ALL, new_decks=_EITHER, points=(8, 19)), 3),
    "30-tiles": (Knobs(tiles=(30, 30)), 1),
    "17-tiles": (Knobs(tiles=(17, 17)), 1),
    "new-tiles": (Knobs(tiles=(40, 56), new_tiles=_ALL), 1),
    "edited": (Knobs(tiles=(17, 56), new_tiles=(0, 1), new_cards=(0, 1), new_decks=_EITHER), 4),
    "new-all": (replace(_NEW, tiles=(31, 56)), 4),
    "small": (replace(_NEW, tiles=(17, 30)), 2),
    "extreme": (
        replace(
            _NEW,
            tiles=(17, 56),
            symbols=(0.8, 3),
            spots=(0.4, 3),
            cards=(12, MAX_DECK),
            demand=(1, 8),
            points=(1, 20),
            bonus_tokens=(0, 4),
            discoveries=(0, 12),
        ),
        3,
    ),
}


def _checked(changes: Mapping[str, Any]) -> dict[str, Any]:
    from pydantic import create_model  # slow to import

    from small_islands_env._plumbing.validation import Table, by, validate

    fields: Any = {
        name: (
            Annotated[Any, by(_weights if isinstance(allowed[0], str) else _span, allowed)],
            None,
        )
        for name, (allowed, _) in KNOBS.items()
    }
    table = validate(create_model("Knobs", __base__=Table, **fields), changes, "knobs")
    return table.model_dump(exclude_unset=True)


def _weights(value: object, entry: str, keys: tuple[str, ...]) -> dict[str, float]:
    given = checks.keys(value, entry, keys)
    weights = {key: checks.number(given.get(key, 0), key, 0, 1e6) for key in keys}
    if max(weights.values()) < 1e-6:
        raise InvalidInput("needs a weight above 0")
    return weights


def _span(value: object, entry: str, limits: Span) -> Span:
    ends = checks.items(value, entry, 2, 2) if checks.is_list(value) else (value, value)
    check = checks.whole if isinstance(limits[0], int) else checks.number
    low, high = (check(end, entry, *limits) for end in ends)
    if low > high:
        raise InvalidInput(f"the lower end comes first, not {low:g} before {high:g}")
    return low, high
