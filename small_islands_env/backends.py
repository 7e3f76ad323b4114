"""The choice of what computes the rules."""

from dataclasses import dataclass

from small_islands_env import checks

BACKENDS = ("numpy",)
MAX_THREADS = 1_024


@dataclass(frozen=True)
class Backend:
    name: str = "numpy"
    threads: int = 1

    def __post_init__(self) -> None:
        checks.one_of(self.name, "backend", BACKENDS)
        checks.whole(self.threads, "threads", 1, MAX_THREADS)
