"""Fit a table's dense factors, and take them out.

Sparse groups are kept out of the fit, so that a factor cannot swallow them.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from sparsepca_solvers.solution import Floats, Indices
from sparsepca_solvers.table import leading_component

from ..columns import coefficients, filled, present_grams, squared_norms, unit
from ..membership import extent
from .density import (
    concentrated_groups,
    dense_evidence,
    sparse_explanation,
    stands_above_noise,
    stands_alone,
    widest_group,
)

LEAST_NOISE = 1e-6
MAX_FACTORS = 60
MAX_GROUPS = 100
CLEAR_EVIDENCE = 10.0  # a weaker component may be noise, which can look concentrated


@dataclass(frozen=True)
class FactorFit:
    """Factor analysis of standardised `columns`, of which only the `used` ones shape the scores."""

    columns: Floats
    groups: tuple[Indices, ...]  # the sparse groups that are kept out
    scores: Floats  # orthonormal rows
    directions: Floats  # orthonormal columns: the used loadings, in units of the noise
    residual: Floats
    noise: Floats  # each column's own variance, as if none of its cells were missing

    @classmethod
    def empty(cls, columns: Floats, groups: tuple[Indices, ...] = ()) -> "FactorFit":
        p, n = columns.shape
        no_scores, no_directions = np.empty((0, n)), np.empty((p, 0))
        return cls(columns, groups, no_scores, no_directions, columns, _noise(columns))

    @property
    def used(self) -> NDArray[np.bool_]:
        used = np.ones(len(self.columns), bool)
        for members in self.groups:
            used[members] = False
        return used

    def flattened(self) -> Floats:
        """The table with its factors scaled down to the level of the noise.

        Residuals alone are correlated, because they have no variance along the factors.
        """
        if not len(self.scores):
            return self.residual
        scores, missing = self.scores.copy(), np.isnan(self.residual)
        if len(gappy := np.flatnonzero(missing.any(axis=0))):
            # A row with missing cells has lost more noise to the fit, from those that it has.
            sizes, axes = np.linalg.eigh(present_grams(missing.T[gappy], self.directions.T))
            along = np.einsum("tab,at->tb", axes, scores[:, gappy]) / np.sqrt(sizes.clip(0.01))
            scores[:, gappy] = np.einsum("tab,tb->at", axes, along)
        return unit(self.residual + (self.directions * np.sqrt(self.noise)[:, None]) @ scores)

    def with_scores(self, scores: Floats) -> "FactorFit":
        scores = np.linalg.qr(scores.T)[0].T
        loadings = coefficients(self.columns, scores)
        residual = self.columns - loadings @ scores
        directions = np.linalg.qr(loadings * (self.used / np.sqrt(self.noise))[:, None])[0]
        # The fit has absorbed a share of each used column's noise: its leverage.
        noise = _noise(residual) + squared_norms(directions) * self.noise
        noise = noise.clip(LEAST_NOISE, _noise(self.columns))
        return FactorFit(self.columns, self.groups, scores, directions, residual, noise)

    def shared(self) -> float:
        """The share of a typical column's variance that the factors hold."""
        return 1 - float(np.mean(self.noise / _noise(self.columns)))

    def refined(self, sweeps: int) -> "FactorFit":
        """The fit after some sweeps of alternating least squares."""
        fit = self
        for _ in range(sweeps if len(self.scores) else 0):
            scaled = fit.columns / np.sqrt(fit.noise)[:, None]
            fit = fit.with_scores(coefficients(scaled.T, fit.directions.T).T)
        return fit

    def without(self, variables: Indices) -> "FactorFit":
        fit = replace(self, groups=(*self.groups, variables))
        if not 0 < len(self.scores) < fit.used.sum():
            return fit
        return fit.with_scores(self.scores).refined(3)


def _noise(residual: Floats) -> Floats:
    return squared_norms(residual).clip(LEAST_NOISE) / np.mean(residual == residual, axis=1)


def find_factors(columns: Floats, df: int, k: int, count: int | None = None) -> FactorFit:
    """Fit the dense factors of standardised columns one by one, or exactly `count` of them."""
    p, widest = len(columns), widest_group(len(columns), k)
    fit = FactorFit.empty(columns)
    most = min(MAX_FACTORS, df // 2, p // 3, p - k) if count is None else count
    while most and fit.used.sum() > 2 * len(fit.scores) + 2:
        left, used = df - len(fit.scores), np.flatnonzero(fit.used)
        table = filled(fit.flattened())[used]
        eigenvalue, score = leading_component(table)
        if len(fit.scores) >= (count or 0) and not stands_above_noise(table, eigenvalue, left):
            break
        group = sparse_explanation(table, eigenvalue, score, left, k, widest)
        if group is not None and len(fit.groups) < MAX_GROUPS:
            members = _extent_without(fit, used[group], df)
            if len(members) <= widest and (count is None or len(used) - len(members) > 2 * count):
                fit = fit.without(members)
                continue
        more = fit.with_scores(np.vstack([fit.scores, score]))
        more = more.refined(max(1, 5 - len(more.scores) // 2))  # later factors refine it further
        evidence = dense_evidence(eigenvalue, table @ score / np.sqrt(eigenvalue), left)
        may_hide_a_group = evidence > CLEAR_EVIDENCE and len(fit.groups) < MAX_GROUPS
        if may_hide_a_group and (fewer := _without_a_group(more, df, widest)):
            fit = fewer
        elif len(more.scores) <= most:
            fit = more
        else:
            break
    return fit.refined(2)


def _extent_without(fit: FactorFit, group: Indices, df: int) -> Indices:
    """The group at its true size, judged by factors that it had no part in."""
    used = np.flatnonzero(fit.used)
    table, start = filled(fit.without(group).flattened())[used], np.searchsorted(used, group)
    return used[extent(table, start, df - len(fit.scores))]


def _without_a_group(fit: FactorFit, df: int, widest: int) -> FactorFit | None:
    """The fit with one factor fewer, if a sparse group was all that needed it.

    Among few columns a strong group pulls the first factor towards itself. The next component
    then has to make up for that in every column, and looks dense.
    """
    count, used = len(fit.scores) - 1, np.flatnonzero(fit.used)
    widest = min(widest, (len(used) - count) // 2, len(used) - 2 * count - 2)
    if widest < 2:
        return None
    loadings = coefficients(fit.columns[used], fit.scores)
    for group in concentrated_groups(loadings, widest)[:3]:
        mixtures = np.linalg.svd(np.delete(loadings, group, axis=0), full_matrices=False)[2]
        fewer = FactorFit.empty(fit.columns, fit.groups)
        if count:
            fewer = replace(fit, scores=mixtures[:count] @ fit.scores)
        if len(members := _extent_without(fewer, used[group], df)) <= widest:
            fewer = fewer.without(members)
            table = filled(fewer.flattened())[used]
            if stands_alone(table, np.searchsorted(used, members), df - count, count):
                return fewer
    return None
