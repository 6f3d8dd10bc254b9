"""The exact k-sparse eigenvalue beside enumeration."""

import math
from collections.abc import Iterator
from functools import partial

from sparsepca_detect import solve

from . import Case
from ._inputs import matrix
from ._peers import enumerate_subsets

SUBSETS = 30_000
MOST_SUBSETS = 1e10  # enumeration would take more than half a day
PROBLEMS = (
    ("pitprops", 0, 5),
    ("communities_corr", 0, 5),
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
        if (A := matrix(name, p, k)) is None:
            continue
        label, ours = f"{name}, p = {len(A):,}, k = {k}", partial(solve, A, k, n_jobs=1)
        if (subsets := math.comb(len(A), k)) > MOST_SUBSETS:
            yield Case(label, ours)
        else:
            peer = partial(enumerate_subsets, A, k, SUBSETS)
            yield Case(label, ours, "enumeration in NumPy", peer, min(1, SUBSETS / subsets))
