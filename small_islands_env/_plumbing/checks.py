"""Checks on values that users type, with messages that name the entry and the cause."""

import difflib
import math
import os
import reprlib
import secrets
from collections.abc import Collection, Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, TypeVar

import numpy as np


class InvalidInput(ValueError):
    """An option, file or array that cannot be used. The message names the cause."""


class IllegalMove(InvalidInput):
    """A move or action that the rules do not allow in this position."""


T = TypeVar("T")

_MOST_CHOICES = 80
_ESCAPES = dict(zip("\a\b\x1b\f\n\r\t\v", "abefnrtv", strict=True))


class _Brief(reprlib.Repr):
    def repr_int(self, x: int, level: int) -> str:
        if x.bit_length() > 1_000:  # Python refuses to print such numbers
            return f"a number of about {round(x.bit_length() * math.log10(2)):,} digits"
        return super().repr_int(x, level)


_brief = _Brief()
_brief.maxstring = _brief.maxother = 60
_brief.maxlevel = 3


def show(value: object) -> str:
    """A value as a message quotes it: short, and with control characters escaped."""
    return _brief.repr(value)


def show_path(path: object) -> str:
    """A path as it was typed, unless it is too long or odd to be one."""
    text = str(path)
    return text if text.isprintable() and 0 < len(text) < 500 else show(text)


def lost_backslash(path: object) -> str:
    """Advice if a Windows path, such as "runs\\best", was read as holding an escape."""
    letter = next((letter for code, letter in _ESCAPES.items() if code in str(path).rstrip()), "")
    return letter and (
        f"a backslash and {letter} may have been read as an escape, "
        "so write the path with / (in TOML, single quotes work too)"
    )


def suggest(word: object, valid: Iterable[str]) -> str:
    """The end of a message about an unknown word: the nearest valid one, and the choices."""
    choices, text = list(valid), str(word) if isinstance(word, str | os.PathLike) else show(word)
    nearest = difflib.get_close_matches(text[:100].lower(), [c.lower() for c in choices], n=1)
    hints = [f"did you mean {c!r}?" for c in choices if c.lower() in nearest][:1]
    if advice := lost_backslash(text):
        hints = [advice]
    if len(choices) <= 12 or not hints:
        left_out = len(choices) - _MOST_CHOICES
        listed = ", ".join(choices[:_MOST_CHOICES]) + f" and {left_out} more" * (left_out > 0)
        hints.append(f"choose from {listed}" if choices else "none is allowed")
    return " ".join(hints) if len(hints) == 1 else f"{hints[0]} ({hints[1]})"


def whole(value: object, entry: str, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        raise InvalidInput(f"{entry}: must be a whole number, not {show(value)}")
    if not least <= value <= most:
        raise InvalidInput(f"{entry}: must be from {least:,} to {most:,}, not {show(value)}")
    return int(value)


def number(value: Any, entry: str, least: float, most: float) -> float:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not is_number or not least <= value <= most:
        raise InvalidInput(
            f"{entry}: must be a number from {least:g} to {most:g}, not {show(value)}"
        )
    return float(value)


def seed(value: object) -> int:
    """The seed, or a fresh one for None."""
    return secrets.randbits(62) if value is None else whole(value, "seed", 0, 2**64 - 1)


def instance(value: object, entry: str, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise InvalidInput(f"{entry}: must be a {kind.__name__}, not {show(value)}")
    return value


def flag(value: object, entry: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InvalidInput(f"{entry}: must be true or false, not {show(value)}")
    return bool(value)


def one_of(value: object, entry: str, valid: Collection[str]) -> str:
    if not isinstance(value, str) or value not in valid:
        raise InvalidInput(f"{entry}: {show(value)} is unknown; {suggest(value, valid)}")
    return value


def word(value: object, entry: str, valid: Collection[str]) -> str:
    """Like `one_of`, in any letter case. Returns the valid spelling."""
    spellings = {choice.lower(): choice for choice in valid}
    if isinstance(value, str):
        value = spellings.get(value.strip().lower(), value)
    return one_of(value, entry, valid)


def is_list(value: object) -> bool:
    """Any sequence but text, such as OmegaConf's lists and NumPy's arrays."""
    is_array = isinstance(value, np.ndarray) and value.ndim > 0
    return is_array or (isinstance(value, Sequence) and not isinstance(value, str | bytes))


def items(value: Any, entry: str, least: int, most: int) -> list[Any]:
    if not is_list(value):
        raise InvalidInput(f"{entry}: must be a list, not {show(value)}")
    count(value, entry, least, most)
    return list(value.tolist() if isinstance(value, np.ndarray) else value)


def count(value: Collection[Any], entry: str, least: int, most: int) -> None:
    if not least <= len(value) <= most:
        allowed = f"exactly {most}" if least == most else f"{least} to {most}"
        raise InvalidInput(f"{entry}: must have {allowed} entries, not {len(value)}")


def mapping(value: object, entry: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise InvalidInput(f"{entry}: must be a table of keys and values, not {show(value)}")
    return value


def keys(
    value: object, entry: str, allowed: Collection[str], required: Collection[str] = ()
) -> Mapping[str, Any]:
    """A table that has the required keys and no unknown one."""
    content = mapping(value, entry)
    for key in content:
        if key not in allowed:
            raise InvalidInput(f"{entry}: unknown key {show(key)}; {suggest(key, allowed)}")
    for key in required:
        if key not in content:
            raise InvalidInput(f"{entry}: the key {key!r} is missing")
    return content


def version(value: object, entry: str, newest: int) -> int:
    """The version of a stored format, if this release can read it."""
    if isinstance(value, bool) or not isinstance(value, int) or not 1 <= value <= newest:
        hint = "; write a bare whole number" if isinstance(value, str | float) else ""
        raise InvalidInput(f"{entry}: this release reads format {newest}, not {show(value)}{hint}")
    return value
