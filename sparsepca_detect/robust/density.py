"""The rule that tells a dense factor from a sparse group.

A principal component that stands above the noise is a dense factor, unless a sparse group
explains it better. Tables here hold one centred variable of length 1 in each row.
"""

import math

import numpy as np

from sparsepca_solvers.eigen import largest_entries
from sparsepca_solvers.solution import Floats, Indices
from sparsepca_solvers.table import greedy_in_table

from ..membership import evidence, extent
from ..statistic import SIZE_GRID

LEAST_STRENGTH = 1.5  # times the mean eigenvalue; only very wide tables have an edge below it
HELD_WITHIN_K = 0.9  # of a component's squared loadings
CANDIDATES = 256  # a group that explains a component is among its largest loadings


def widest_group(p: int, k: int) -> int:
    """The most members that a sparse group can have when groups of up to k are tested."""
    return max(k, min(p // 2, 10), p // 5)


def stands_above_noise(table: Floats, eigenvalue: float, df: int) -> bool:
    """Whether the leading component is past the edge of the spectrum of noise.

    In a wide table many weak components can add up with none past the edge. They show in the
    mean squared correlation, which for noise is 1 / df within a relative error of 2 / p.
    """
    p = len(table)
    if eigenvalue <= LEAST_STRENGTH * p / df:
        return False
    if eigenvalue > (math.sqrt(df - 0.5) + math.sqrt(p - 0.5)) ** 2 / df:
        return True
    if p <= 2 * df:
        return False
    return (float(np.sum((table.T @ table) ** 2)) - p) * df / (p * (p - 1)) > 1 + 6 / p


def dense_evidence(eigenvalue: float, loadings: Floats, df: int) -> float:
    """The log likelihood ratio of a component in a uniformly random direction, against noise.

    It is zero at the edge of the noise spectrum, and on the scale of `membership.evidence`.
    """
    ratio = len(loadings) / df
    half = (eigenvalue - 1 - ratio) / 2
    if half <= math.sqrt(ratio):
        return 0.0
    theta = half + math.sqrt(half**2 - ratio)  # eigenvalue = (1 + theta) (1 + ratio / theta)
    spike = theta - ratio / theta - (1 + ratio) * math.log(theta) + ratio * math.log(ratio)
    spike += (1 - ratio) * math.log((theta + ratio) / (1 + theta))
    # In a correlation matrix, what a column shares is also taken off its noise.
    shared = (theta * loadings**2 / (1 - 1 / len(loadings))).clip(0, 1 - 1e-12)
    return 0.5 * df * (spike - float((shared + np.log1p(-shared)).sum()))


def sparse_explanation(
    table: Floats, eigenvalue: float, score: Floats, df: int, k: int, widest: int
) -> Indices | None:
    """A group that explains the leading component better than a dense factor does, if any."""
    loadings = table @ score / math.sqrt(eigenvalue)
    largest = largest_entries(loadings, k)
    if loadings[largest] @ loadings[largest] >= HELD_WITHIN_K:
        return largest
    group, strength = _strongest_group(table, largest_entries(loadings, CANDIDATES), df, widest)
    dense = dense_evidence(eigenvalue, loadings, df)
    # A close call goes to the factor. The margin balances false alarms against power.
    return group if strength > dense + 1.7 + min(0.2 * dense, 4.0) else None


def _strongest_group(
    table: Floats, candidates: Indices, df: int, widest: int
) -> tuple[Indices, float]:
    p = len(table)
    sizes = np.unique(np.minimum(SIZE_GRID, min(p, widest)))
    values, supports = greedy_in_table(table[candidates], sizes)
    scores = [evidence(value, size, p, df) for value, size in zip(values, sizes, strict=True)]
    best = np.sort(candidates[supports[np.argmax(scores)]])
    if len(best) < sizes[-1] or widest <= sizes[-1]:
        return best, max(scores)
    whole = extent(table, best, df)
    return best, max(*scores, evidence(whole.eigenvalue, len(whole.members), p, df))
