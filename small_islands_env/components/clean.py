"""Checking the content of a component file, and spelling it the one clean way."""

import re
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

from small_islands_env._plumbing import checks
from small_islands_env._plumbing.checks import InvalidInput
from small_islands_env.components import model
from small_islands_env.components.model import CORNERS, MAX_PORTS_ON_TILE, SYMBOLS, TOKENS

FORMAT = 1
MAX_DECK = 32
MAX_NUMBER = 20  # on a card or a token
MAX_HEAD_START = 200
_NAME = re.compile(r"[A-Za-z0-9_-]{1,32}")
_REQUIRED = ("format", "name", "starting_tiles", "tiles")
_KEYS = (*_REQUIRED, "bonus_tokens", "discovery_tokens", *model.DECKS, "solo")
_REWARD_PARTS = ("plus", "per", "scarcest", "commonest", "size", "discovery")

Content = dict[str, Any]


def clean(raw: object) -> Content:
    """The content with defaults filled in and words respelled; raises if anything is wrong."""
    content = checks.mapping(raw, "components")
    checks.version(content.get("format", FORMAT), "format", FORMAT)
    checks.keys(content, "components", _KEYS, _REQUIRED)
    if not isinstance(content["name"], str) or not content["name"].strip():
        raise InvalidInput(f"name: must be some text, not {checks.show(content['name'])}")
    values = checks.items(content.get("discovery_tokens", []), "discovery_tokens", 0, 24)
    result = {
        "format": FORMAT,
        "name": content["name"],
        "bonus_tokens": _distinct(content.get("bonus_tokens", []), "bonus_tokens", TOKENS, 0, 4),
        "discovery_tokens": [_number(value, "discovery_tokens") for value in values],
    }
    taken: dict[str, str] = {}
    for key, (least, most, clean_entry) in _SECTIONS.items():
        if key in content:
            section = checks.mapping(content[key], key)
            checks.count(section, key, least, most)
            for name in section:
                _claim_name(name, key, taken)
            result[key] = {n: clean_entry(section[n], f"{key}.{n}") for n in sorted(section)}
    if "solo" in content:
        solo = checks.keys(content["solo"], "solo", model.DIFFICULTIES, model.DIFFICULTIES)
        result["solo"] = {k: checks.whole(solo[k], f"solo.{k}", 0, MAX_HEAD_START) for k in solo}
    return result


def _claim_name(name: object, section: str, taken: dict[str, str]) -> None:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise InvalidInput(
            f"{section}: the name {checks.show(name)} must be 1 to 32 ASCII letters, digits, _ or -"
        )
    if name in taken:
        raise InvalidInput(f"{section}.{name}: the name is already used in {taken[name]}")
    taken[name] = section


def _number(value: object, entry: str) -> int:
    return checks.whole(value, entry, 0, MAX_NUMBER)


def _distinct(raw: object, entry: str, valid: tuple[str, ...], least: int, most: int) -> list[str]:
    words = [checks.word(word, entry, valid) for word in checks.items(raw, entry, least, most)]
    _refuse_repeats(words, entry)
    return words


def _refuse_repeats(words: list[str], entry: str) -> None:
    for word in words:
        if words.count(word) > 1:
            raise InvalidInput(f"{entry}: {word!r} appears twice")


def _tile(raw: object, entry: str) -> list[Content]:
    regions = [
        _region(region, f"{entry}, region {letter}")
        for letter, region in zip("ab", checks.items(raw, f"{entry} (regions)", 0, 2), strict=False)
    ]
    _refuse_repeats([c for region in regions for c in region["corners"].split()], entry)
    owner = {c: n for n, region in enumerate(regions) for c in region["corners"].split()}
    for one, other in pairwise((*CORNERS, CORNERS[0])):
        if one in owner and other in owner and owner[one] != owner[other]:
            raise InvalidInput(
                f"{entry}: the neighbouring corners {one} and {other} must belong to one region"
            )
    ports = sum(region["symbols"].count("port") for region in regions)
    if ports > MAX_PORTS_ON_TILE:
        raise InvalidInput(f"{entry}: has {ports} ports, and a tile may have {MAX_PORTS_ON_TILE}")
    return regions


def _region(raw: object, entry: str) -> Content:
    region = checks.keys(raw, entry, ("corners", "symbols", "spots"), ("corners",))
    corners = region["corners"]
    if isinstance(corners, str):
        corners = corners.replace(",", " ").split()
    symbols = checks.items(region.get("symbols", []), f"{entry}, symbols", 0, 4)
    return {
        "corners": " ".join(_distinct(corners, f"{entry}, corners", CORNERS, 1, 4)),
        "symbols": [checks.word(symbol, f"{entry}, symbols", SYMBOLS) for symbol in symbols],
        "spots": checks.whole(region.get("spots", 0), f"{entry}, spots", 0, 4),
    }


def _by_symbol(raw: object, entry: str, valid: tuple[str, ...] = SYMBOLS) -> dict[str, int]:
    numbers = checks.mapping(raw, entry)
    symbols = [checks.word(symbol, entry, valid) for symbol in numbers]
    _refuse_repeats(symbols, entry)
    return {s: _number(n, f"{entry}.{s}") for s, n in zip(symbols, numbers.values(), strict=True)}


def _mission(raw: object, entry: str) -> Content:
    mission = checks.keys(raw, entry, ("more", "at_least", "equal"))
    if len(mission) != 1:
        raise InvalidInput(f"{entry}: a mission has exactly one of more, at_least and equal")
    if "more" in mission:
        return {"more": _distinct(mission["more"], f"{entry}.more", model.RESOURCES, 2, 2)}
    if "equal" in mission:
        return {"equal": checks.word(mission["equal"], f"{entry}.equal", TOKENS)}
    return {"at_least": _by_symbol(mission["at_least"], f"{entry}.at_least")}


def _reward(raw: object, entry: str) -> Content:
    per = partial(_by_symbol, valid=(*SYMBOLS, "spot"))
    special: dict[str, Callable[[object, str], object]] = {
        "per": per,
        "size": _bands,
        "discovery": checks.flag,
    }
    return {
        part: special.get(part, _number)(value, f"{entry}.{part}")
        for part, value in checks.keys(raw, entry, _REWARD_PARTS).items()
    }


def _bands(raw: object, entry: str) -> list[list[int]]:
    bands = [
        [_number(number, entry) for number in checks.items(band, f"{entry}, a band", 2, 2)]
        for band in checks.items(raw, entry, 0, 21)
    ]
    for lower, higher in pairwise(bands):
        if higher[0] <= lower[0] or higher[1] <= lower[1]:
            raise InvalidInput(f"{entry}: bands must rise in both numbers: {lower}, then {higher}")
    return bands


def _objective(raw: object, entry: str) -> Content:
    card = checks.keys(raw, entry, ("mission", "reward"), ("mission", "reward"))
    reward = _reward(card["reward"], f"{entry}.reward")
    if reward.get("discovery"):
        raise InvalidInput(f"{entry}.reward: discovery is allowed only in the deck `rewards`")
    return {"mission": _mission(card["mission"], f"{entry}.mission"), "reward": reward}


# The least that a deck needs depends on the players, so `Rules` checks it.
_SECTIONS: dict[str, tuple[int, int, Callable[[object, str], object]]] = {
    "starting_tiles": (4, 4, _tile),
    "tiles": (17, 60, _tile),
    "objectives": (0, MAX_DECK, _objective),
    "missions": (0, MAX_DECK, _mission),
    "rewards": (0, MAX_DECK, _reward),
}
