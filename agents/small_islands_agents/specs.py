"""How an agent is written down: `BASE,KEY=VALUE,…`, with brackets around a nested agent.

A base may be a mixture, `WEIGHT*AGENT+WEIGHT*AGENT`.
"""

import os
import re

from small_islands_env import InvalidInput
from small_islands_env._plumbing import checks

MAX_LENGTH = 20_000
MAX_NESTING = 8

_NUMBER = r"-?(?:\d++\.?\d*+|\.\d++)(?:[eE]-?\d++)?"
_BEFORE_OPTION = re.compile(r",\s*[A-Za-z][\w-]*\s*=")
_BEFORE_PART = re.compile(rf"\+\s*{_NUMBER}\s*\*")
_PART = re.compile(rf"\s*({_NUMBER})\s*\*(.+)", re.DOTALL)


def parse(spec: str) -> tuple[str, dict[str, str]]:
    """The base and the options. Keys are in lower case, with `-` for `_`."""
    if len(spec) > MAX_LENGTH:
        raise InvalidInput(f"agent: is longer than the limit of {MAX_LENGTH:,} characters")
    if os.path.exists(os.path.expanduser(spec)):
        return spec, {}
    base, *settings = _split(spec, _BEFORE_OPTION)
    options: dict[str, str] = {}
    for setting in settings:
        written, _, value = (part.strip() for part in setting.partition("="))
        key = written.lower().replace("_", "-")
        if key in options or not value:
            fault = "appears twice" if key in options else "has no value"
            raise InvalidInput(f"agent {checks.show(spec)}: {written} {fault}")
        options[key] = _bare(value)
    return _bare(base.strip()), options


def mixture(base: str) -> list[tuple[float, str]]:
    """The weights and specs of a mixture's parts, less those of weight 0; or nothing."""
    if not _PART.match(base) or os.path.exists(base):
        return []
    written = [piece.partition("*") for piece in _split(base, _BEFORE_PART)]
    parts = [(checks.number(float(w), "weight", 0, 1e9), _bare(s.strip())) for w, _, s in written]
    if not any(weight for weight, _ in parts):
        raise InvalidInput(f"agent {checks.show(base)}: all its weights are 0")
    return [(weight, part) for weight, part in parts if weight]


def nested(spec: str) -> str:
    """As it is written within another spec."""
    return f"[{spec}]" if _BEFORE_OPTION.search(spec) or _PART.match(spec) else spec


def spelled(text: str) -> str:
    """An option's value in one spelling: "0.10" and "1e-1" are "0.1"."""
    value = scalar(text)
    return value if isinstance(value, str) else str(value).lower()


def scalar(text: str) -> bool | int | float | str:
    """An option's value as a factory would want it."""
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return {"true": True, "false": False}.get(text.lower(), text)


def _bare(text: str) -> str:
    return text[1:-1] if text.startswith("[") and text.endswith("]") else text


def _split(spec: str, cut: re.Pattern[str]) -> list[str]:
    """Cut out the first character of each match that is outside brackets."""
    pieces, start, depth = [], 0, 0
    for at, character in enumerate(spec):
        depth += (character == "[") - (character == "]")
        if depth > MAX_NESTING:
            raise InvalidInput(f"agent {checks.show(spec)}: is nested more than {MAX_NESTING} deep")
        if depth == 0 and cut.match(spec, at):
            pieces.append(spec[start:at])
            start = at + 1
    if depth:
        raise InvalidInput(f"agent {checks.show(spec)}: its brackets do not match")
    return [*pieces, spec[start:]]
