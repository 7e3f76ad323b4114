"""Writing decisions as the games end."""

import os
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from small_islands_agents.decisions.rows import Columns
from small_islands_agents.decisions.schema import require_pyarrow, schema_for
from small_islands_env import InvalidInput, Rules
from small_islands_env._plumbing import checks, files


class DecisionFile:
    """Rows go to a draft. However the match ends, the draft then replaces the file in one step.

    The file stays as it was if there are no rows, or if they could not be written.
    """

    def __init__(self, path: files.PathLike, rules: Rules, *, resume: bool = False) -> None:
        require_pyarrow()
        if not isinstance(path, str | os.PathLike) or Path(path).suffix.lower() != ".parquet":
            given = os.fspath(path) if isinstance(path, os.PathLike) else path
            raise InvalidInput(f"decisions: {checks.show(given)} must end in .parquet")
        self._path, self._schema, self._worth_keeping = path, schema_for(rules), False
        self._file = Path(os.path.realpath(os.path.expanduser(path)))  # a link stays a link
        prefix = f".{zlib.crc32(os.fsencode(self._file.name)):08x}-"
        self._draft = self._file.parent / f"{prefix}{uuid.uuid4().hex}.part"
        for left_by_a_kill in self._file.parent.glob(f"{prefix}*.part") if resume else ():
            left_by_a_kill.unlink(missing_ok=True)

    def __enter__(self) -> Self:
        import pyarrow.parquet as pq

        with self._writing():
            files.check_writable(self._path)
            self._file.parent.mkdir(parents=True, exist_ok=True)
            self._writer = pq.ParquetWriter(
                self._draft, self._schema, compression="zstd", write_page_checksum=True
            )
        return self

    def add(self, columns: Columns) -> None:
        import pyarrow as pa

        with self._writing():
            self._writer.write_table(pa.table(columns, self._schema))
        self._worth_keeping = True

    def __exit__(self, *_: object) -> None:
        if not self._worth_keeping:
            with suppress(OSError):
                self._writer.close()
            self._draft.unlink(missing_ok=True)
            return
        with self._writing():
            self._writer.close()
            files.put_in_place(self._draft, self._file)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._worth_keeping = False
            with suppress(OSError):
                self._draft.unlink()
            cause = os.strerror(error.errno) if error.errno else error
            raise InvalidInput(f"{self._path}: cannot be written: {cause}") from None
