"""Time and memory of large batches and of long runs. Each is measured in a fresh process."""

import argparse
import multiprocessing
import resource
import sys
from concurrent.futures import ProcessPoolExecutor

from loops import OurBatch

from small_islands_env import BACKENDS

SIZES = (10_000, 100_000)
LONG_RUN = 10_000_000


def peak_megabytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def large_batch(backend, size):
    OurBatch(backend, 1)  # loads the back end
    before = peak_megabytes()
    steps, seconds, _ = OurBatch(backend, size, keep=False).play(max(10, 500_000 // size))
    peak = peak_megabytes()
    return (
        f"{size:>7,} games: {seconds / steps * 1e9:,.0f} ns a step, "
        f"peak {peak:,.0f} MB, {(peak - before) / size * 1e3:.1f} kB a game"
    )


def long_run(backend):
    loop, peaks = OurBatch(backend, 4096, keep=False), []
    for _ in range(10):
        loop.play(-(-LONG_RUN // 10 // 4096))
        peaks.append(f"{peak_megabytes():.0f}")
    return f"peak MB after each million steps: {' '.join(peaks)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", choices=BACKENDS, help="default: both")
    chosen = parser.parse_args().backend
    for backend in [chosen] if chosen else BACKENDS:
        for job in [*((large_batch, backend, size) for size in SIZES), (long_run, backend)]:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                print(f"{backend}: {process.submit(*job).result()}", flush=True)


if __name__ == "__main__":
    main()
