"""Each test of the sensors, beside a permutation loop in NumPy or NetworkX.

Ours runs under its default null. The data hold a strong signal, so no test stops early.
"""

import itertools
from functools import partial

import networkx as nx
import numpy as np

from sparsepca_detect.problems.combinatorial import Intervals
from sparsepca_detect.problems.sensors import detect_common_signal, sample_sensors

from . import Case
from .combinatorial import greedy_subset_weight

DRAWS = 199


def _correlations(Z):
    matrix = Z.T @ Z / len(Z)
    np.fill_diagonal(matrix, 0)
    return matrix


def _scan_all(sets, Z):
    return _correlations(Z)[sets[:, :, None], sets[:, None, :]].sum(axis=(1, 2)).max()


def _scan_greedily(k, Z):
    return greedy_subset_weight(_correlations(Z), k)


def _scan_intervals(k, Z):
    running = np.pad(Z, ((0, 0), (1, 0))).cumsum(axis=1)
    return ((running[:, k:] - running[:, :-k]) ** 2).sum(axis=0).max()


def _clique_number(cut, Z):
    edges = np.argwhere(np.triu(_correlations(Z) > cut)).tolist()
    return max(map(len, nx.find_cliques(nx.Graph(edges))), default=1)


def _permutation_pvalue(statistic, X, draws):
    rng, Z = np.random.default_rng(0), (X - X.mean(axis=0)) / X.std(axis=0)
    observed = statistic(Z)
    reached = sum(statistic(rng.permuted(Z, axis=0)) >= observed for _ in range(draws))
    return (1 + reached) / (1 + draws)


def cases():
    for times, n, k, draws in (100, 15, 4, DRAWS), (500, 500, 10, DRAWS // 10):
        options = {"n_draws": DRAWS, "n_jobs": 1, "random_state": 0}
        X, _ = sample_sensors(times, n, Intervals(n, k), rho=0.9, random_state=0)
        cut = detect_common_signal(X, k, method="clique", n_draws=19).details["least_correlation"]
        if k == 4:
            scan = partial(_scan_all, np.array(list(itertools.combinations(range(n), k))))
        else:
            scan = partial(_scan_greedily, k)
        for method, sets, plain in [
            ("scan", k, scan),
            ("scan", Intervals(n, k), partial(_scan_intervals, k)),
            ("global-sum", k, lambda Z: Z.sum(axis=1).var()),
            ("largest-correlation", k, lambda Z: _correlations(Z).max()),
            ("clique", k, partial(_clique_number, cut)),
        ]:
            yield Case(
                f"{method}, {times} x {n}, k={sets}, {DRAWS} draws",
                partial(detect_common_signal, X, sets, method=method, **options),
                "NetworkX loop" if method == "clique" else "NumPy loop",
                partial(_permutation_pvalue, plain, X, draws),
                (1 + draws) / (1 + DRAWS),
            )
