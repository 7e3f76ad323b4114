"""The choice of what computes the rules."""

from small_islands_env._plumbing import checks, extras
from small_islands_env._plumbing.checks import InvalidInput
from small_islands_env.game.numpy_backend import Backend

BACKENDS = ("numpy", "numba")
MAX_THREADS = 1_024


def backend_named(name: str, threads: int = 1) -> Backend:
    name = checks.one_of(name, "backend", BACKENDS)
    threads = checks.whole(threads, "threads", 1, MAX_THREADS)
    if name == "numpy":
        if threads > 1:
            raise InvalidInput("threads: more than one needs backend='numba'")
        return Backend(threads)
    extras.require("fast", "backend='numba'", "numba")
    from small_islands_env.game.numba_backend import NumbaBackend

    return NumbaBackend(threads)
