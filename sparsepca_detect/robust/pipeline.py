"""Run the robust null's steps in order, and record what each did."""

import numbers
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from sparsepca_solvers.solution import Floats, Indices

from ..columns import orthonormal, residuals, unit
from .factors import find_factors, without_factors
from .lone_rows import blank_lone_rows
from .memory import innovations, partial_autocorrelations
from .volatility import clipping_excess, row_scales


@dataclass(frozen=True, kw_only=True)
class Adjustments:
    """What the robust null does to a table. Each step can be fixed or switched off.

    Parameters
    ----------
    copies : bool
        Count rows that are exact copies of each other once.
    ranks : bool
        Replace each column by its ranks first. It also applies to the permutation null.
    lags : int or "auto"
        The order of the autoregression removed from each column; 0 for none.
    volatility : bool or "auto"
        Divide each row by its own scale.
    clip : float or None
        Pull in cells that lie more than this many standard deviations out.
    factors : int or "auto"
        The number of dense factors removed; 0 for none.
    lone_rows : bool
        Blank the cells of a row that would make a group all by itself.
    """

    copies: bool = True
    ranks: bool = False
    lags: int | Literal["auto"] = "auto"
    volatility: bool | Literal["auto"] = "auto"
    clip: float | None = 4.0
    factors: int | Literal["auto"] = "auto"
    lone_rows: bool = True

    def __post_init__(self) -> None:
        for name in ("lags", "factors"):
            value = getattr(self, name)
            if value != "auto" and not (isinstance(value, numbers.Integral) and value >= 0):
                raise ValueError(f"{name} must be 'auto' or a whole number from 0, not {value!r}.")
        if self.volatility not in ("auto", True, False):
            raise ValueError(f"volatility must be 'auto', True or False, not {self.volatility!r}.")
        if self.clip is not None and not (isinstance(self.clip, numbers.Real) and self.clip >= 2):
            raise ValueError(f"clip must be None or at least 2, not {self.clip!r}.")

    @classmethod
    def none(cls) -> "Adjustments":
        """Every step off. `dataclasses.replace` switches single ones back on."""
        return cls(copies=False, lags=0, volatility=False, clip=None, factors=0, lone_rows=False)


@dataclass
class Adjusted:
    """A table on its way through the steps.

    `nuisance` holds the directions that are regressed out of every column: at first the
    constant and the covariates, which then undergo whatever the rows do.
    """

    columns: Floats
    nuisance: Floats
    lags: int = 0
    row_scales: Floats | None = None
    clipped_cells: int = 0
    factors: int = 0
    lone_rows: list[int] = field(default_factory=list)

    def basis(self, *more: Floats) -> Floats:
        return orthonormal(np.vstack([np.ones(self.columns.shape[1]), self.nuisance, *more]))

    def remove_memory(self, scores: Floats, lags: int | None) -> Floats:
        """Each step judges the table less the factor `scores`, and gives them back updated."""
        weights = partial_autocorrelations(residuals(self.columns, self.basis(scores)), lags)
        if not weights.size:
            return scores
        self.lags = max(self.lags, weights.shape[1])
        self.columns = innovations(self.columns, weights)
        # A filtered constant is a constant again, but for its first rows.
        varying = self.nuisance[np.ptp(self.nuisance, axis=1) > 0]
        both = np.vstack([varying, scores])
        both = innovations(both, np.tile(weights.mean(axis=0), (len(both), 1)))
        self.nuisance = np.vstack([np.ones(both.shape[1]), both[: len(varying)]])
        return both[len(varying) :]

    def even_rows(self, scores: Floats, always: bool) -> Floats:
        scales = row_scales(residuals(self.columns, self.basis(scores)), always)
        if scales is None:
            return scores
        self.row_scales = scales if self.row_scales is None else self.row_scales * scales
        self.columns, self.nuisance = self.columns / scales, self.nuisance / scales
        return scores / scales

    def clip_cells(self, scores: Floats, limit: float) -> None:
        excess = clipping_excess(residuals(self.columns, self.basis(scores)), limit)
        self.clipped_cells = max(self.clipped_cells, int(np.count_nonzero(excess)))
        self.columns = self.columns - excess


def adjust(columns: Floats, nuisance: Floats, sizes: Indices, steps: Adjustments) -> Adjusted:
    """Columns that have had `nuisance` regressed out, ready for the statistic.

    Memory and volatility can pose as factors, and factors as either. So a table that has
    factors goes through the steps a second time, judged then by what the factors leave.
    """
    table = Adjusted(columns, nuisance)
    fit = without_factors(columns)
    for first_pass in (True, False):
        scores = fit.scores
        if steps.lags == "auto" or (steps.lags and first_pass):
            scores = table.remove_memory(scores, None if steps.lags == "auto" else steps.lags)
        if steps.volatility:
            scores = table.even_rows(scores, always=steps.volatility != "auto")
        if steps.clip is not None:
            table.clip_cells(scores, steps.clip)
        basis = table.basis()
        fit = find_factors(
            unit(residuals(table.columns, basis)),
            columns.shape[1] - len(basis),
            int(sizes[-1]),
            None if steps.factors == "auto" else int(steps.factors),
        )
        if not len(fit.scores):
            break
    table.factors, table.nuisance = len(fit.scores), table.basis(fit.scores)
    table.columns = fit.flattened()
    if steps.lone_rows and sizes[-1] > 1:
        table.columns, table.lone_rows = blank_lone_rows(table.columns, sizes)
    return table
