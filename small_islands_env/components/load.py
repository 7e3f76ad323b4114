"""Loading and saving component sets."""

import json
import os
from collections.abc import Mapping
from functools import cache
from importlib import resources
from typing import Any

import tomli_w

from small_islands_env._plumbing import checks, files
from small_islands_env._plumbing.checks import InvalidInput
from small_islands_env.components import model
from small_islands_env.components.model import DECKS, SYMBOLS, TOKENS, Components, Content

BUILT_IN = ("standard-1", "tiny-1", "compact-1")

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
        return _checked(source)
    if not os.path.exists(os.path.expanduser(source)):
        raise InvalidInput(
            f"components: {checks.show_path(source)} is neither a file nor a built-in set; "
            + checks.suggest(source, BUILT_IN)
        )
    content = files.read_toml(source)
    with files.naming(source):
        return _checked(content)


@cache
def _built_in(name: str) -> Components:
    text = (resources.files(__package__) / f"{name}.toml").read_text(encoding="utf-8")
    return _build(files.parse_toml(text))  # a test holds that it is clean


def _checked(content: object) -> Components:
    from small_islands_env.components.schema import clean  # pydantic is slow to import

    return _build(clean(content))


def _build(content: Content) -> Components:
    return Components(
        name=content["name"],
        starting_tiles=_tiles(content["starting_tiles"]),
        tiles=_tiles(content["tiles"]),
        cards=tuple(_card(n, deck, c) for deck in DECKS for n, c in content.get(deck, {}).items()),
        bonus_tokens=tuple(token for token in TOKENS if token in content["bonus_tokens"]),
        discovery_tokens=tuple(content["discovery_tokens"]),
        solo=tuple(content["solo"][level] for level in model.DIFFICULTIES if "solo" in content),
        numbers=model.Numbers(**content.get("rules", {})),
        board=_board(content.get("board", {})),
        _source=json.dumps(content),
    )


def _board(board: Content) -> model.Board:
    tiles: Any = tuple(map(model.coordinates, board.get("tiles", {}).values()))
    cells: Any = tuple(sorted(map(model.coordinates, board.get("cells", ()))))
    return model.Board(tiles, cells if "cells" in board else None)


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


def save_components(path: files.PathLike, components: Source) -> None:
    """Write any set as a component file, with a line for each tile and card."""
    content = load_components(components).content()
    text = tomli_w.dumps({key: content.pop(key) for key in ("format", "name")})
    for key, value in sorted(content.items(), key=lambda item: isinstance(item[1], dict)):
        text += f"\n[{key}]\n" * isinstance(value, dict)
        entries = value if isinstance(value, dict) else {key: value}
        text += "".join(f"{name} = {_inline(entry)}\n" for name, entry in entries.items())
    files.write_whole(path, text)


def _inline(value: Any) -> str:
    """tomli_w would spread a tile over ten lines. All keys and words here are plain ASCII."""
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_inline(part)}" for key, part in value.items()) + " }"
    return f"[{', '.join(map(_inline, value))}]" if isinstance(value, list) else json.dumps(value)
