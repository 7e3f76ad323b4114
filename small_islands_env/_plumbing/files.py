"""Reading files as people save them, and writing files whole or not at all."""

import json
import os
import re
import shutil
import stat
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import rtoml

from small_islands_env._plumbing.checks import InvalidInput, T, lost_backslash, show, show_path

PathLike = str | os.PathLike[str]
MAX_TEXT_BYTES = 10_000_000
MAX_NESTING = 32
_TOO_DEEP = f"is nested more than {MAX_NESTING} deep"


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put the name of a file or an entry before any complaint about its content."""
    try:
        yield
    except InvalidInput as error:
        raise type(error)(f"{source}: {error}") from None


def check_file(path: PathLike, most_bytes: int) -> Path:
    """The path, if it is a plain file within the limit."""
    file = _expanded(path)
    try:
        size = file.stat().st_size
    except OSError as error:
        hint = lost_backslash(path)
        raise InvalidInput(f"{show_path(path)}: {error.strerror}{hint and f'; {hint}'}") from None
    if not file.is_file():
        raise InvalidInput(f"{path}: is not a file")
    if size > most_bytes:
        raise InvalidInput(f"{path}: is larger than the limit of {most_bytes // 10**6} MB")
    return file


def read_toml(path: PathLike) -> dict[str, Any]:
    return _read(path, parse_toml)


def read_json(path: PathLike) -> Any:
    return _read(path, parse_json)


def _read(path: PathLike, parse: Callable[[str], T]) -> T:
    file = check_file(path, MAX_TEXT_BYTES)
    with naming(path):
        try:
            return parse(_decode(file.read_bytes()))
        except OSError as error:
            raise InvalidInput(error.strerror) from None


def check_writable(path: PathLike) -> None:
    """Refuse, before long work, a place where `write_whole` would fail."""
    if cause := _obstacle(path):
        raise InvalidInput(f"{show_path(path)}: cannot be written: {cause}")


def write_whole(path: PathLike, content: str | bytes) -> None:
    """Replace a file in one step, so that a crash leaves the old content or the new."""
    check_writable(path)
    file = Path(os.path.realpath(_expanded(path)))  # a link stays a link
    draft = file.parent / f".{uuid.uuid4().hex}.part"
    try:
        data = content.encode() if isinstance(content, str) else content
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(data)
            put_in_place(draft, file)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InvalidInput(f"{path}: cannot be written: {error.strerror}") from None
    except UnicodeEncodeError as error:
        wrong = show(error.object[max(0, error.start - 20) : error.end])
        raise InvalidInput(f"{path}: cannot be written: {wrong} is not valid Unicode") from None


def put_in_place(draft: Path, file: Path) -> None:
    """Rename a finished draft to `file`. Both steps reach the disk, in case the power fails."""
    _sync(draft, os.O_RDWR)
    if file.exists():
        shutil.copymode(file, draft)
    draft.replace(file)
    with suppress(OSError):  # Windows and some network drives cannot sync a folder
        _sync(file.parent, os.O_RDONLY)


def _sync(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _obstacle(path: PathLike) -> str | None:
    file = Path(os.path.realpath(_expanded(path)))
    folder = next(filter(os.path.exists, file.parents), file.parent)
    if os.fspath(path).endswith(("/", os.sep)):
        return "it names a folder, not a file"
    if not folder.is_dir():
        return f"{folder} is not a folder"
    if not os.access(folder, os.W_OK | os.X_OK):
        return f"{folder} is read-only"
    try:
        for name in file.relative_to(folder).parts:  # fails if a name is too long, even a new one
            with suppress(FileNotFoundError):
                (folder / name).lstat()
        if not stat.S_ISREG(file.stat().st_mode):
            return "it is not a plain file"
    except FileNotFoundError:
        return None
    except OSError as error:
        return error.strerror
    return None if os.access(file, os.W_OK) else "it is read-only"


def _expanded(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in os.fspath(path):
        raise InvalidInput(f"{show(path)} is not a path")
    return Path(os.path.expanduser(path))


def _decode(data: bytes) -> str:
    from bs4 import UnicodeDammit  # slow to import

    encodings = [json.detect_encoding(data), "windows-1252", "latin-1"]  # the last never fails
    return UnicodeDammit(data, user_encodings=encodings).unicode_markup or ""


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
