"""Run the robust null's steps in order, and record what each did."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from sparsepca_solvers.solution import Floats, Indices

from ..columns import orthonormal, residuals, rough_scores, unit
from .factors import FactorFit, find_factors
from .lone_rows import blank_lone_rows
from .memory import innovations, partial_autocorrelations
from .volatility import clipping_excess, row_scales

SLOW_COMPONENTS = 4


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
            if value != "auto" and not (isinstance(value, int | np.integer) and value >= 0):
                raise ValueError(f"{name} must be 'auto' or a whole number from 0, not {value!r}.")
        if self.volatility not in ("auto", True, False):
            raise ValueError(f"volatility must be 'auto', True or False, not {self.volatility!r}.")
        if self.clip is not None and not (isinstance(self.clip, int | float) and self.clip >= 2):
            raise ValueError(f"clip must be None or at least 2, not {self.clip!r}.")

    @classmethod
    def none(cls) -> "Adjustments":
        """Every step off. `dataclasses.replace` switches single ones back on."""
        return cls(copies=False, lags=0, volatility=False, clip=None, factors=0, lone_rows=False)


@dataclass
class Adjusted:
    """A table on its way through the steps.

    `nuisance` holds the directions that are regressed out of every column: at first the
    constant and the covariates, which then undergo whatever the rows do. Each step judges what
    is left of the table without them and without the factor `scores` found so far.
    """

    columns: Floats
    nuisance: Floats
    scores: Floats
    row_scales: Floats
    lags: int = 0
    clipped_cells: int = 0
    lone_rows: list[int] = field(default_factory=list)

    @classmethod
    def start(cls, columns: Floats, nuisance: Floats) -> "Adjusted":
        n = columns.shape[1]
        return cls(columns, nuisance, np.empty((0, n)), np.ones(n))

    def basis(self, scores: Floats | None = None) -> Floats:
        scores = self.scores if scores is None else scores
        return orthonormal(np.vstack([np.ones_like(self.row_scales), self.nuisance, scores]))

    def remove_memory(self, lags: int | None) -> None:
        scales = self.row_scales
        self._divide_rows(1 / scales)  # a row's past acts on it before any rescaling
        weights = partial_autocorrelations(self.columns, self.basis(), lags)
        if weights.size and (lags or len(self.scores) or not self._memory_is_shared()):
            self.lags = max(self.lags, weights.shape[1])
            self.columns = innovations(self.columns, weights)
            # A filtered constant is a constant again, but for its first rows.
            self.nuisance[1:] = _filter_alike(self.nuisance[1:], weights)
            self.scores = _filter_alike(self.scores, weights)
        self._divide_rows(scales)

    def _memory_is_shared(self) -> bool:
        """Whether a few components hold all the memory, as when rows are sorted by batch."""
        count = min(SLOW_COMPONENTS, min(self.columns.shape) // 6)
        if not count:
            return False
        scores = rough_scores(unit(residuals(self.columns, self.basis())), count)
        return not partial_autocorrelations(self.columns, self.basis(scores)).size

    def even_rows(self, always: bool) -> bool:
        scales = row_scales(self.columns, self.basis(), always)
        if scales is not None:
            self._divide_rows(scales)
        return scales is not None

    def _divide_rows(self, scales: Floats) -> None:
        self.columns, self.nuisance = self.columns / scales, self.nuisance / scales
        self.scores, self.row_scales = self.scores / scales, self.row_scales * scales

    def clip_cells(self, limit: float | None) -> None:
        if limit is not None:
            excess = clipping_excess(residuals(self.columns, self.basis()), limit)
            self.clipped_cells = max(self.clipped_cells, int(np.count_nonzero(excess)))
            self.columns = self.columns - excess

    def fit_factors(self, k: int, count: int | None) -> FactorFit:
        basis = self.basis(self.scores[:0])
        columns = unit(residuals(self.columns, basis))
        fit = find_factors(columns, columns.shape[1] - len(basis), k, count)
        self.scores = fit.scores
        return fit


def _filter_alike(directions: Floats, weights: Floats) -> Floats:
    return innovations(directions, np.tile(weights.mean(axis=0), (len(directions), 1)))


def adjust(columns: Floats, nuisance: Floats, sizes: Indices, steps: Adjustments) -> Adjusted:
    """Make standardised columns ready for the statistic at these group `sizes`.

    `nuisance` has been regressed out of them, and its first row is the constant. Memory and
    volatility can pose as factors, and factors as either. So a table that has factors goes
    through the steps a second time, judged then by what the factors leave.
    """
    table = Adjusted.start(columns, nuisance)
    for first_pass in (True, False):
        if steps.lags == "auto" or (steps.lags and first_pass):
            table.remove_memory(None if steps.lags == "auto" else int(steps.lags))
        table.clip_cells(steps.clip)
        if steps.volatility and table.even_rows(always=steps.volatility != "auto"):
            table.clip_cells(steps.clip)
        fit = table.fit_factors(int(sizes[-1]), None if steps.factors == "auto" else steps.factors)
        if not len(fit.scores):
            break
    table.columns = fit.flattened()
    if steps.lone_rows and sizes[-1] > 1:
        table.columns, table.lone_rows = blank_lone_rows(table.columns, sizes)
    return table
