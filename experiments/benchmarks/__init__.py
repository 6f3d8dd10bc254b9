"""Timings beside peers, on one thread.

Each module has ``cases()``, which yields `Case` objects, and ``python -m experiments.benchmarks``
times them.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    """One job done two ways.

    A peer that would take too long may do a `peer_share` of the job, such as 5 draws of 999.
    Its time is scaled up, and marked as an estimate.
    """

    name: str
    ours: Callable[[], object]
    peer_name: str
    peer: Callable[[], object]
    peer_share: float = 1.0


def best_seconds(job: Callable[[], object], patience: float = 0.5) -> float:
    """The fastest of as many runs as fit in `patience` seconds, and of at least one."""
    times: list[float] = []
    while sum(times) < patience and len(times) < 200:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)
