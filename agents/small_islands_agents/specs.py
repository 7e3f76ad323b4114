"""How an agent is written down: `BASE,KEY=VALUE,…`, with brackets around a nested agent."""

import os
import re

from small_islands_env import InvalidInput
from small_islands_env._plumbing import checks

MAX_LENGTH = 4_000
MAX_NESTING = 8

_KEY = re.compile(r"\s*([A-Za-z][\w-]*)\s*=")


def parse(spec: str) -> tuple[str, dict[str, str]]:
    """The base and the options. Keys are in lower case, with `-` for `_`."""
    if len(spec) > MAX_LENGTH:
        raise InvalidInput(f"agent: is longer than the limit of {MAX_LENGTH:,} characters")
    if os.path.exists(os.path.expanduser(spec)):
        return spec, {}
    base, *settings = _split(spec)
    options: dict[str, str] = {}
    for setting in settings:
        written, _, value = (part.strip() for part in setting.partition("="))
        key = written.lower().replace("_", "-")
        if key in options or not value:
            fault = "appears twice" if key in options else "has no value"
            raise InvalidInput(f"agent {checks.show(spec)}: {written} {fault}")
        options[key] = _bare(value)
    return _bare(base.strip()), options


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


def _split(spec: str) -> list[str]:
    """Cut at each comma that is outside brackets and comes before `KEY=`."""
    pieces, start, depth = [], 0, 0
    for at, character in enumerate(spec):
        depth += (character == "[") - (character == "]")
        if depth > MAX_NESTING:
            raise InvalidInput(f"agent {checks.show(spec)}: is nested more than {MAX_NESTING} deep")
        if character == "," and depth == 0 and _KEY.match(spec, at + 1):
            pieces.append(spec[start:at])
            start = at + 1
    if depth:
        raise InvalidInput(f"agent {checks.show(spec)}: its brackets do not match")
    return [*pieces, spec[start:]]
