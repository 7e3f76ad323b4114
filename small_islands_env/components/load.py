"""From a name, a path or a file's content to `Components`."""

import json
import os
from collections.abc import Mapping
from functools import cache
from importlib import resources
from typing import Any

from small_islands_env._plumbing import checks, files
from small_islands_env._plumbing.checks import InvalidInput
from small_islands_env.components import model
from small_islands_env.components.clean import Content, clean
from small_islands_env.components.model import DECKS, SYMBOLS, TOKENS, Components

BUILT_IN = ("standard-1",)

Source = Components | files.PathLike | Mapping[str, Any]


def load_components(source: Source) -> Components:
    """Take a built-in name, a path, or a file's content as a dict or as TOML text."""
    if isinstance(source, Components):
        return source
    if isinstance(source, str) and source in BUILT_IN:
        return _built_in(source)
    if isinstance(source, str) and "\n" in source and "=" in source:
        with files.naming("components"):
            source = files.parse_toml(source)
    if not isinstance(source, str | os.PathLike):
        return _build(clean(source))
    if not os.path.exists(os.path.expanduser(source)):
        raise InvalidInput(
            f"components: {checks.show_path(source)} is neither a file nor a built-in set; "
            + checks.suggest(source, BUILT_IN)
        )
    content = files.read_toml(source)
    with files.naming(source):
        return _build(clean(content))


@cache
def _built_in(name: str) -> Components:
    text = (resources.files(__package__) / f"{name}.toml").read_text(encoding="utf-8")
    return _build(clean(files.parse_toml(text)))


def _build(content: Content) -> Components:
    return Components(
        name=content["name"],
        starting_tiles=_tiles(content["starting_tiles"]),
        tiles=_tiles(content["tiles"]),
        cards=tuple(_card(n, deck, c) for deck in DECKS for n, c in content.get(deck, {}).items()),
        bonus_tokens=tuple(token for token in TOKENS if token in content["bonus_tokens"]),
        discovery_tokens=tuple(content["discovery_tokens"]),
        solo=tuple(content["solo"][level] for level in model.DIFFICULTIES if "solo" in content),
        numbers=model.Numbers(),
        board=model.Board(),
        _source=json.dumps(content),
    )


def _tiles(section: Content) -> tuple[model.Tile, ...]:
    return tuple(
        model.Tile(name, tuple(map(_region, regions))) for name, regions in section.items()
    )


def _region(region: Content) -> model.Region:
    return model.Region(
        corners=tuple(sorted(model.CORNERS.index(corner) for corner in region["corners"].split())),
        symbols=tuple(region["symbols"].count(symbol) for symbol in SYMBOLS),
        spots=region["spots"],
    )


def _card(name: str, deck: str, card: Content) -> model.Card:
    if deck == "objectives":
        return model.Card(name, deck, _mission(card["mission"]), _reward(card["reward"]))
    if deck == "missions":
        return model.Card(name, deck, _mission(card), None)
    return model.Card(name, deck, None, _reward(card))


def _mission(mission: Content) -> model.Mission:
    at_least = _by_symbol(mission.get("at_least", {}))
    return model.Mission(tuple(mission.get("more", ())), at_least, mission.get("equal"))


def _reward(reward: Content) -> model.Reward:
    size = tuple((least, points) for least, points in reward.get("size", ()))
    per = reward.get("per", {})
    parts = {**reward, "per": _by_symbol(per), "size": size}
    return model.Reward(**parts, per_spot=per.get("spot", 0))


def _by_symbol(numbers: Mapping[str, int]) -> tuple[int, ...]:
    return tuple(numbers.get(symbol, 0) for symbol in SYMBOLS)
