"""Reading files as people save them, and writing files whole or not at all."""

import json
import os
import shutil
import tomllib
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from small_islands_env.toolkit.checks import T, show
from small_islands_env.toolkit.errors import InvalidInput

__all__ = [
    "PathLike", "check_file", "check_writable", "naming", "parse_json", "parse_toml",
    "put_in_place", "read_json", "read_toml", "write_whole",
]  # fmt: skip

PathLike = str | os.PathLike[str]

MAX_TEXT_BYTES = 10_000_000
MAX_NESTING = 32
_MAX_DOTS_IN_LINE = 1_000


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put the name of a file or an entry before any complaint about its content."""
    try:
        yield
    except InvalidInput as error:
        raise type(error)(f"{source}: {error}") from None


def check_file(path: PathLike, most_bytes: int) -> Path:
    """The path, if it is a plain file within the limit."""
    file = Path(os.path.expanduser(path))
    try:
        size = file.stat().st_size
    except (OSError, ValueError) as error:
        raise InvalidInput(f"{path}: {getattr(error, 'strerror', error)}") from None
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
        except UnicodeError:
            raise InvalidInput("is not text; save it as UTF-8") from None


def parse_toml(text: str) -> dict[str, Any]:
    text = _tidy(text)
    # tomllib takes quadratic time over the parts of a dotted key.
    if any(line.count(".") > _MAX_DOTS_IN_LINE for line in text.split("\n")):
        raise InvalidInput(f"is nested more than {MAX_NESTING} deep")
    content: dict[str, Any] = _parse(tomllib.loads, text, "TOML")
    return content


def parse_json(text: str) -> Any:
    text = _tidy(text)
    if not text.strip():
        raise InvalidInput("is empty")
    return _parse(lambda source: json.loads(source, object_pairs_hook=_unique), text, "JSON")


def check_writable(path: PathLike) -> None:
    """Refuse, before long work, a place where `write_whole` would fail."""
    file = Path(os.path.realpath(os.path.expanduser(path)))
    folder = next(filter(os.path.exists, file.parents), file.parent)
    obstacles = {
        "it is not a plain file": os.path.exists(file) and not os.path.isfile(file),
        f"{folder} is not a folder": not os.path.isdir(folder),
        f"{folder} is read-only": not os.access(folder, os.W_OK),
    }
    for cause, is_in_the_way in obstacles.items():
        if is_in_the_way:
            raise InvalidInput(f"{path}: cannot be written: {cause}")


def write_whole(path: PathLike, content: str | bytes) -> None:
    """Replace a file in one step, so that a crash leaves the old content or the new."""
    check_writable(path)
    file = Path(os.path.realpath(os.path.expanduser(path)))  # a link stays a link
    draft = file.parent / f".{uuid.uuid4().hex}.part"
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as stream:
                stream.write(content.encode() if isinstance(content, str) else content)
            put_in_place(draft, file)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InvalidInput(f"{path}: cannot be written: {error.strerror}") from None


def put_in_place(draft: Path, file: Path) -> None:
    with draft.open("rb+") as stream:
        os.fsync(stream.fileno())
    if file.exists():
        shutil.copymode(file, draft)
    draft.replace(file)


def _decode(data: bytes) -> str:
    try:
        return data.decode(json.detect_encoding(data))  # UTF-8, -16 or -32, with or without a mark
    except UnicodeDecodeError:
        return data.decode("cp1252")


def _tidy(text: str) -> str:
    """Without byte order marks, and with plain line ends and plain spaces."""
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")


def _advice(text: str, error: ValueError) -> str:
    if str(error).startswith("Extra data") and text.count("\n{"):
        return "; it holds more than one object, so save one of them in a file of its own"
    return '; use straight quotes (")' if "“" in text or "”" in text else ""


def _parse(loads: Callable[[str], Any], text: str, language: str) -> Any:
    if len(text) > MAX_TEXT_BYTES:
        raise InvalidInput(f"is larger than the limit of {MAX_TEXT_BYTES // 10**6} MB")
    too_deep = InvalidInput(f"is nested more than {MAX_NESTING} deep")
    try:
        content = loads(text)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise InvalidInput(f"is not valid {language}: {error}{_advice(text, error)}") from None
    level = [content]
    for _ in range(MAX_NESTING):
        nests = [v.values() if isinstance(v, dict) else v for v in level if type(v) in (dict, list)]
        level = [value for nest in nests for value in nest]
    if level:
        raise too_deep
    return content


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    content: dict[str, Any] = {}
    for key, value in pairs:
        if key in content:
            raise InvalidInput(f"the key {show(key)} appears twice")
        content[key] = value
    return content
