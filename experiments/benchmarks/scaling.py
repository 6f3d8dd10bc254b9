"""Time and memory at ten times the usual rows and columns. Each fit has 19 draws."""

from collections.abc import Iterator
from functools import partial

from sparsepca_detect import SparsePCADetector, sample_spiked

from . import Case

SHAPES = {
    "greedy": ((200, 2000), (2000, 2000), (200, 20_000), (20_000, 100), (200_000, 100)),
    "exact": ((200, 100), (2000, 100), (200, 1000)),
    "mdp": ((200, 100), (2000, 100), (200, 1000)),
    "spectral": ((200, 2000), (200, 20_000)),
}


def cases() -> Iterator[Case]:
    for method, shapes in SHAPES.items():
        for n, p in shapes:
            X = sample_spiked(n, p, 5, 4, random_state=0)[0]
            k = "auto" if method == "greedy" else 5
            detector = SparsePCADetector(k, method=method, n_draws=19, n_jobs=1, random_state=0)
            yield Case(f"{method}, {n:,} x {p:,}", partial(detector.fit, X))
