"""Parsing TOML and JSON within limits, with messages that name the usual slips."""

import json
import re
import tomllib
from collections.abc import Callable
from typing import Any

from small_islands_env._plumbing.checks import InvalidInput, show

MAX_TEXT_BYTES = 10_000_000
MAX_NESTING = 32
MAX_DIGITS = 1_000
MAX_TOML_ITEMS = 50_000  # the largest component set has about 10,000

_TOO_DEEP = f"is nested more than {MAX_NESTING} deep"
_TOO_LONG = f"has a number of more than {MAX_DIGITS:,} digits"
_STRING_OR_COMMENT = re.compile(
    r'''"""(?:[^"\\]++|\\.|"(?!""))*+"*+ | "(?:[^"\\\n]++|\\.)*+"? '''
    r"""| '''(?:[^']++|'(?!''))*+'*+ | '[^'\n]*+'? | \#[^\n]*+""",
    re.VERBOSE | re.DOTALL,
)
_DEEP_KEY = re.compile(rf"(?:\.[ \t]*+[\w-]++[ \t]*+){{{MAX_NESTING}}}")
_LONG_NUMBER = re.compile(rf"\b\d\w{{{MAX_DIGITS}}}")


def parse_toml(text: str) -> dict[str, Any]:
    text = _tidy(text)
    # tomllib takes a kilobyte for each table, a hundred bytes for each digit, and quadratic time
    # over the parts of a dotted key. So these are limited before it runs.
    skeleton = _STRING_OR_COMMENT.sub("s", text)
    if _DEEP_KEY.search(skeleton):
        raise InvalidInput(_TOO_DEEP)
    if _LONG_NUMBER.search(skeleton):
        raise InvalidInput(_TOO_LONG)
    if sum(map(skeleton.count, ".,=]}")) > MAX_TOML_ITEMS:
        raise InvalidInput(f"has more than {MAX_TOML_ITEMS:,} keys and values")
    content: dict[str, Any] = _parse(tomllib.loads, text, "TOML")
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
    except (tomllib.TOMLDecodeError, json.JSONDecodeError, InvalidInput) as error:
        cause = str(error)
        brief = cause if len(cause) < 200 else f"{cause[:60]}...{cause[-60:]}"  # it may quote a key
        advice = _advice(text, cause, language)
        raise InvalidInput(f"is not valid {language}: {brief}{advice}") from None
    except ValueError:  # Python's own limit on digits
        raise InvalidInput(_TOO_LONG) from None
    level = [content]
    for _ in range(MAX_NESTING):
        nests = [v.values() if isinstance(v, dict) else v for v in level if type(v) in (dict, list)]
        level = [value for nest in nests for value in nest]
    if level:
        raise InvalidInput(_TOO_DEEP)
    return content


def _advice(text: str, cause: str, language: str) -> str:
    place = re.search(r"line (\d+),? column \d+\)?( \(char \d+\))?$", cause)
    line = text.split("\n")[int(place[1]) - 1 if place else -1]
    if cause.startswith("Extra data") and text.count("\n{"):
        return "; it holds more than one object, so save one of them in a file of its own"
    if line.startswith("```"):
        return "; remove the lines that begin with ```"
    if "\\" in line and re.match("Invalid (hex|value|.u|.esc)|(Une|E)scaped|Illegal|Unterm", cause):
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
