"""Work that stops when its time is up."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress


class Pace:
    """Gives each stage of a job a line in the bar, and a share of `minutes`; 0 is no limit."""

    def __init__(self, bar: progress.Progress, minutes: float = 0) -> None:
        self._bar, self._seconds = bar, 60 * minutes or math.inf
        self.cut_short: list[str] = []  # the stages that met their limit

    @property
    def quiet(self) -> bool:
        return self._bar.disable

    @contextmanager
    def paused(self, reason: str) -> Iterator[None]:
        """Makes way for another bar."""
        self._bar.stop()
        if not self.quiet:
            self._bar.console.print(reason, markup=False, highlight=False)
        yield
        self._bar.start()

    def chunks(
        self, stage: str, total: int, share: float, largest: int = 512, first: int = 4
    ) -> Iterator[range]:
        """Runs of `range(total)` while time allows. They start small, as an agent may be slow."""
        task, began = self._bar.add_task(stage, total=total), time.monotonic()
        done, size, seconds_each = 0, min(first, largest), 0.0
        while done < total:
            chunk, started = range(done, min(done + size, total)), time.monotonic()
            if done and started - began + seconds_each * len(chunk) > share * self._seconds:
                self.cut_short.append(f"{stage}: {done:,} of {total:,}")
                self._bar.update(task, total=done)
                return
            yield chunk
            seconds_each = (time.monotonic() - started) / len(chunk)
            done, size = chunk.stop, min(2 * size, largest)
            self._bar.update(task, completed=done)
