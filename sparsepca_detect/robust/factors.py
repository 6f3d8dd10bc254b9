"""Fit a table's dense factors, and take them out.

Sparse groups are kept out of the fit, so that a factor cannot swallow them.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from sparsepca_solvers.solution import Floats, Indices
from sparsepca_solvers.table import leading_component

from ..columns import coefficients, filled, squared_norms, unit
from ..membership import extent
from .density import sparse_explanation, stands_above_noise, widest_group

LEAST_NOISE = 1e-6
MAX_FACTORS = 60
MAX_GROUPS = 100


@dataclass(frozen=True)
class FactorFit:
    """Factor analysis of standardised `columns`, of which only the `used` ones shape the scores."""

    columns: Floats
    used: NDArray[np.bool_]
    scores: Floats  # orthonormal rows
    directions: Floats  # orthonormal columns: the used loadings, in units of the noise
    residual: Floats
    noise: Floats

    @classmethod
    def empty(cls, columns: Floats) -> "FactorFit":
        p, n = columns.shape
        return cls(
            columns, np.ones(p, bool), np.empty((0, n)), np.empty((p, 0)), columns, np.ones(p)
        )

    def flattened(self) -> Floats:
        """The table with its factors scaled down to the level of the noise.

        Residuals alone are correlated, because they have no variance along the factors.
        """
        if not len(self.scores):
            return self.residual
        return unit(self.residual + (self.directions * np.sqrt(self.noise)[:, None]) @ self.scores)

    def with_scores(self, scores: Floats) -> "FactorFit":
        scores = np.linalg.qr(scores.T)[0].T
        loadings = coefficients(self.columns, scores)
        residual = self.columns - loadings @ scores
        directions = np.linalg.qr(loadings * (self.used / np.sqrt(self.noise))[:, None])[0]
        # The fit has absorbed a share of each used column's noise: its leverage.
        noise = (squared_norms(residual) + squared_norms(directions) * self.noise).clip(
            LEAST_NOISE, 1
        )
        return FactorFit(self.columns, self.used, scores, directions, residual, noise)

    def refined(self, sweeps: int) -> "FactorFit":
        """The fit after some sweeps of alternating least squares."""
        fit = self
        for _ in range(sweeps if len(self.scores) else 0):
            scaled = fit.columns / np.sqrt(fit.noise)[:, None]
            fit = fit.with_scores(coefficients(scaled.T, fit.directions.T).T)
        return fit

    def without(self, variables: Indices) -> "FactorFit":
        used = self.used.copy()
        used[variables] = False
        fit = replace(self, used=used)
        if not 0 < len(self.scores) < used.sum():
            return fit
        return fit.with_scores(self.scores).refined(3)


def find_factors(columns: Floats, df: int, k: int, count: int | None = None) -> FactorFit:
    """Fit the dense factors of standardised columns one by one, or exactly `count` of them."""
    p, widest = len(columns), widest_group(len(columns), k)
    fit, groups = FactorFit.empty(columns), 0
    most = min(MAX_FACTORS, df // 2, p // 3, p - k) if count is None else count
    while len(fit.scores) < most and fit.used.sum() > 2 * len(fit.scores) + 2:
        left, used = df - len(fit.scores), np.flatnonzero(fit.used)
        table = filled(fit.flattened())[used]
        eigenvalue, score = leading_component(table)
        if count is None and not stands_above_noise(table, eigenvalue, left):
            break
        group = sparse_explanation(table, eigenvalue, score, left, k, widest)
        if group is not None and groups < MAX_GROUPS:
            # Judge the group's width by factors that it had no part in.
            trial = fit.without(used[group])
            members = used[extent(filled(trial.flattened())[used], group, left).members]
            if len(members) <= widest and (count is None or len(used) - len(members) > 2 * count):
                fit, groups = fit.without(members), groups + 1
                continue
        fit = fit.with_scores(np.vstack([fit.scores, score]))
        fit = fit.refined(max(1, 5 - len(fit.scores) // 2))  # later factors refine it further
    return fit.refined(2)
