"""Which variables belong to a group, and which rows it rests on.

Tables here hold one centred variable of length 1 in each row, with no missing cells.
"""

import math
from dataclasses import dataclass

import numpy as np

from sparsepca_solvers.solution import Floats, Indices
from sparsepca_solvers.table import leading_component

ROUNDS = 12


@dataclass(frozen=True)
class Extent:
    """A group at its true size.

    `shared` is each variable's squared correlation with the group's score, a member being left
    out of the score that it is compared with.
    """

    members: Indices
    eigenvalue: float
    shared: Floats


def extent(columns: Floats, start: Indices, df: int, least_share: float = 0.0) -> Extent:
    """Grow or shrink the group `start` to the variables that follow its score.

    A variable belongs when its likelihood ratio, ``-df * log(1 - shared)``, pays for one more
    parameter (log df, as in the Bayesian information criterion) and for the odds against any
    one variable being a member. `df` is the table's degrees of freedom. It must also share
    at least `least_share` of what a typical member does.
    """
    p, members = len(columns), start
    pull = columns @ leading_component(columns[members])[1]
    for _ in range(ROUNDS):
        loadings = np.zeros(p)
        loadings[members] = pull[members] / np.linalg.norm(pull[members]).clip(1e-150)
        pull = columns @ (loadings[members] @ columns[members])
        eigenvalue = float(loadings @ pull)
        rest = (eigenvalue - 2 * loadings * pull + loadings**2).clip(1e-12)
        shared = ((pull - loadings) ** 2 / rest).clip(0, 1 - 1e-12)
        cost = math.log(df) + 2 * math.log(max(p / len(members) - 1, 1))
        typical = shared[members] @ loadings[members] ** 2
        following = np.flatnonzero(
            (-df * np.log1p(-shared) > cost) & (shared >= least_share * typical)
        )
        if len(following) < 2:
            following = np.sort(np.argsort(-np.abs(pull))[:2])
        found = Extent(members, eigenvalue, shared)
        if np.array_equal(following, members):
            break
        members = following
    return found


def evidence(eigenvalue: float, size: int, p: int, df: int) -> float:
    """A group's log likelihood ratio, less the cost of naming its members and their signs.

    The best group of a table of noise scores about zero, at any size.
    """
    if size < 2:
        return -math.inf
    rest = max(size - eigenvalue, 1e-12) / (size - 1)
    gain = -0.5 * df * (math.log(max(eigenvalue, 1e-12)) + (size - 1) * math.log(rest))
    choices = math.lgamma(p + 1) - math.lgamma(size + 1) - math.lgamma(p - size + 1)
    return gain - choices - (size - 1) * math.log(2)


def row_shares(columns: Floats, members: Indices) -> Floats:
    """The share of the variance of the group's score that each row supplies."""
    return leading_component(columns[members])[1] ** 2
