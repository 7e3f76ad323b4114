"""Parsing TOML and JSON within limits, with messages that name the usual slips."""

import json
import re
from collections.abc import Callable
from typing import Any

import rtoml

from small_islands_env._plumbing.checks import InvalidInput, show

MAX_TEXT_BYTES = 10_000_000
MAX_NESTING = 32

_TOO_DEEP = f"is nested more than {MAX_NESTING} deep"


def parse_toml(text: str) -> dict[str, Any]:
    # Not tomllib, which takes quadratic time over a dotted key and a kilobyte for each table.
    content: dict[str, Any] = _parse(rtoml.loads, _tidy(text), "TOML")
    return content


def parse_json(text: str) -> Any:
    text = _tidy(text)
    if not text.strip():
        raise InvalidInput("is empty")
    return _parse(lambda source: json.loads(source, object_pairs_hook=_unique), text, "JSON")


def _tidy(text: str) -> str:
    """Without byte order marks, and with plain line ends and plain spaces."""
    if len(text) > MAX_TEXT_BYTES:
        raise InvalidInput(f"is larger than the limit of {MAX_TEXT_BYTES // 10**6} MB")
    if "\0" in text:
        raise InvalidInput("is not text; save it as UTF-8")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")


def _parse(loads: Callable[[str], Any], text: str, language: str) -> Any:
    try:
        content = loads(text)
    except RecursionError:
        raise InvalidInput(_TOO_DEEP) from None
    except (rtoml.TomlParsingError, json.JSONDecodeError, InvalidInput) as error:
        if "recurs" in (cause := str(error)):
            raise InvalidInput(_TOO_DEEP) from None
        brief = cause if len(cause) < 200 else f"{cause[:60]}...{cause[-60:]}"  # it may quote a key
        advice = _advice(text, cause, language)
        raise InvalidInput(f"is not valid {language}: {brief}{advice}") from None
    except ValueError:  # Python's own limit on digits
        raise InvalidInput("has a number with thousands of digits") from None
    level = [content]
    for _ in range(MAX_NESTING):
        nests = [v.values() if isinstance(v, dict) else v for v in level if type(v) in (dict, list)]
        level = [value for nest in nests for value in nest]
    if level:
        raise InvalidInput(_TOO_DEEP)
    return content


def _advice(text: str, cause: str, language: str) -> str:
    place = re.search(r"line (\d+),? column \d+\)?( \(char \d+\))?$", cause)
    line = text.split("\n")[min(int(place[1]) - 1, text.count("\n")) if place else -1]
    if cause.startswith("Extra data") and text.count("\n{"):
        return "; it holds more than one object, so save one of them in a file of its own"
    if line.startswith("```"):
        return "; remove the lines that begin with ```"
    if "\\" in line and re.search("escape|unicode|invalid basic string", cause, re.I):
        other = "in single quotes" if language == "TOML" else "with each backslash doubled"
        return f"; a backslash starts an escape, so write a path with / or {other}"
    return '; use straight quotes (")' if "“" in text or "”" in text else ""


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    content: dict[str, Any] = {}
    for key, value in pairs:
        if key in content:
            raise InvalidInput(f"the key {show(key)} appears twice")
        content[key] = value
    return content
