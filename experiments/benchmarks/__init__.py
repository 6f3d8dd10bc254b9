"""Timings beside peers, on one thread.

Each module has ``cases()``, which yields `Case` objects, and ``python -m experiments.benchmarks``
times them.
"""

import contextlib
import threading
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass

import psutil


@dataclass(frozen=True)
class Case:
    """One job, done our way and, if there is one, a peer's.

    A peer that would take too long may do a `peer_share` of the job, such as 5 draws of 999.
    Its time is scaled up, and marked as an estimate.
    """

    name: str
    ours: Callable[[], object]
    peer_name: str = ""
    peer: Callable[[], object] | None = None
    peer_share: float = 1.0


def best_seconds(job: Callable[[], object], patience: float = 0.5) -> float:
    """The fastest of as many runs as fit in `patience` seconds, and of at least one."""
    times: list[float] = []
    while sum(times) < patience and len(times) < 200:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_bytes(job: Callable[[], object]) -> int:
    """The most that one run allocates, or that its child processes hold."""
    process, done = psutil.Process(), threading.Event()
    sizes = [0]

    def watch() -> None:
        while not done.wait(0.01):
            with contextlib.suppress(psutil.NoSuchProcess):
                sizes.append(sum(p.memory_info().rss for p in process.children()))

    watcher = threading.Thread(target=watch)
    watcher.start()
    tracemalloc.start()
    try:
        job()
        return max(*sizes, tracemalloc.get_traced_memory()[1])
    finally:
        tracemalloc.stop()
        done.set()
        watcher.join()
