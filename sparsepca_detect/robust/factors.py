"""Tell dense factors from sparse groups, and take the factors out.

A principal component above the noise edge is a dense factor unless a sparse group accounts for
it. A group is sparse when it stands out from noise, has at most `widest_group` members, and
the other columns do not follow it. Sparse groups are kept out of the fit, so that a factor
cannot swallow them.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparsepca_solvers.solution import Floats, Indices
from sparsepca_solvers.table import greedy_in_table, leading_component

from ..columns import coefficients, filled, orthonormal, squared_norms, unit
from ..membership import evidence, extent

Mask = NDArray[np.bool_]

EDGE_QUANTILE = -1.0  # on the Tracy-Widom scale
LEAST_STRENGTH = 1.5  # times the mean eigenvalue; only very wide tables have an edge below it
LEAK_DEVIATIONS = 1.5
LEAK_SHARE = 0.1
LEAST_NOISE = 1e-6
SWEEPS = 6
MAX_FACTORS = 60
MAX_GROUPS = 100


def widest_group(p: int, k: int) -> int:
    """The most members that a sparse group can have when groups of up to k are tested."""
    return max(k, min(p // 2, 10), p // 4)


def noise_edge(p: int, df: int) -> float:
    """The eigenvalue above which a component of a correlation matrix is looked at."""
    rows, columns = math.sqrt(df - 0.5), math.sqrt(p - 0.5)
    spread = (rows + columns) * (1 / rows + 1 / columns) ** (1 / 3)
    return max(((rows + columns) ** 2 + EDGE_QUANTILE * spread) / df, LEAST_STRENGTH * p / df)


@dataclass(frozen=True)
class FactorFit:
    """Orthonormal scores in rows, and each column's loadings, residual and noise variance."""

    scores: Floats
    loadings: Floats
    residual: Floats
    noise: Floats
    used: Mask

    def directions(self) -> Floats:
        """An orthonormal basis, in columns, of the used loadings in units of the noise."""
        weighted = self.loadings * (self.used / np.sqrt(self.noise))[:, None]
        return np.linalg.qr(weighted)[0]

    def flattened(self) -> Floats:
        """The table with its factors scaled down to the level of the noise.

        Residuals alone are correlated, because they have no variance along the factors.
        """
        if not len(self.scores):
            return self.residual
        return unit(
            self.residual + (self.directions() * np.sqrt(self.noise)[:, None]) @ self.scores
        )


def without_factors(columns: Floats) -> FactorFit:
    p, n = columns.shape
    return FactorFit(np.empty((0, n)), np.empty((p, 0)), columns, np.ones(p), np.ones(p, bool))


def refit(columns: Floats, start: FactorFit, used: Mask, sweeps: int = SWEEPS) -> FactorFit:
    """Factor analysis of the `used` columns by alternating least squares, from `start`."""
    fit = start
    for _ in range(sweeps if len(start.scores) else 0):
        fit = FactorFit(fit.scores, fit.loadings, fit.residual, fit.noise, used)
        scaled = columns[used] / np.sqrt(fit.noise[used])[:, None]
        scores = coefficients(scaled.T, fit.directions()[used].T).T
        fit = _regress(columns, np.linalg.qr(scores.T)[0].T, fit.noise, used)
    return fit


def _regress(columns: Floats, scores: Floats, noise: Floats, used: Mask) -> FactorFit:
    loadings = coefficients(columns, scores)
    residual = columns - loadings @ scores
    # The fit has absorbed a share of each used column's noise: its leverage.
    leverage = squared_norms(FactorFit(scores, loadings, residual, noise, used).directions())
    noise = (squared_norms(residual) + leverage * noise).clip(LEAST_NOISE, 1.0)
    return FactorFit(scores, loadings, residual, noise, used)


def find_factors(columns: Floats, df: int, k: int, count: int | None = None) -> FactorFit:
    """Fit the dense factors of standardised columns, or exactly `count` of them."""
    p = len(columns)
    fit, used, groups = without_factors(columns), np.ones(p, bool), 0
    most = min(MAX_FACTORS, df // 2, p // 3, p - k) if count is None else count
    while len(fit.scores) < most and used.sum() > 2 * len(fit.scores) + 1:
        left = df - len(fit.scores)
        table = filled(fit.flattened())[used]
        value, score = leading_component(table)
        if count is None and value <= noise_edge(len(table), left):
            break
        group = _strongest_group(table, left, widest_group(p, k)) if groups < MAX_GROUPS else None
        if group is not None:
            others = used.copy()
            others[np.flatnonzero(used)[group]] = False
            if others.sum() > 2 * (count or len(fit.scores)) + bool(count):
                trial = refit(columns, fit, others)
                if _is_isolated(filled(trial.flattened())[used], group, left, widest_group(p, k)):
                    fit, used, groups = trial, others, groups + 1
                    continue
            elif count is None:
                break
        scores = orthonormal(np.vstack([fit.scores, score]))
        fit = refit(columns, _regress(columns, scores, fit.noise, used), used)
    # One sweep over all columns gives the groups' own noise its due weight in the scores.
    return fit if used.all() else refit(columns, fit, np.ones(p, bool), sweeps=1)


def _strongest_group(table: Floats, df: int, widest: int) -> Indices | None:
    """The best group at its true size, if it stands out from noise and is narrow enough."""
    p = len(table)
    sizes = np.array([size for size in (2, 4, 8, 16) if size <= min(p, max(widest, 2))])
    values, supports = greedy_in_table(table, sizes)
    scores = [evidence(value, size, p, df) for value, size in zip(values, sizes, strict=True)]
    group = extent(table, np.sort(supports[np.argmax(scores)]), df)
    best = max(*scores, evidence(group.eigenvalue, len(group.members), p, df))
    return group.members if best > 0 and len(group.members) <= widest else None


def _is_isolated(table: Floats, members: Indices, df: int, widest: int) -> bool:
    """Whether the other columns follow the group no more than chance, or only slightly."""
    group = extent(table, members, df)
    outside = np.delete(group.shared, group.members)
    leak = (outside - 1 / df).sum()
    chance = LEAK_DEVIATIONS * math.sqrt(2 * len(outside)) / df
    slight = LEAK_SHARE * group.shared[group.members].sum()
    return len(group.members) <= widest and leak <= max(chance, slight)
