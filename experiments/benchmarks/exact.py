"""The exact k-sparse eigenvalue beside enumeration, and on two cores beside one."""

import math
from collections.abc import Iterator
from functools import partial

from sparsepca_detect import solve

from . import Case
from ._inputs import matrix
from ._peers import enumerate_subsets

SUBSETS = 30_000
PROBLEMS = (
    ("pitprops", 0, 5),
    ("communities_corr", 0, 10),
    ("arrhythmia_corr", 0, 20),
    ("stockdata", 0, 10),
    ("micromass", 0, 10),
    ("colon", 0, 20),
    ("prostate", 0, 10),
    ("spiked", 100, 10),
    ("spiked", 1000, 5),
    ("noise", 50, 5),
    ("noise", 100, 10),
    ("noise", 200, 10),
)


def cases() -> Iterator[Case]:
    for name, p, k in PROBLEMS:
        if (A := matrix(name, p, k)) is not None:
            yield Case(
                f"{name}, p = {len(A):,}, k = {k}",
                partial(solve, A, k, n_jobs=1),
                "enumeration in NumPy",
                partial(enumerate_subsets, A, k, SUBSETS),
                min(1, SUBSETS / math.comb(len(A), k)),
            )
    search = partial(solve, matrix("noise", 200), 10)
    yield Case(
        "noise, p = 200, k = 10, two cores",
        partial(search, n_jobs=2),
        "one core",
        partial(search, n_jobs=1),
    )
