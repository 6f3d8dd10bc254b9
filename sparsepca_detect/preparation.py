"""From a user's table to what the statistic sees, and to the null that it is judged against."""

import numbers
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from sparsepca_solvers.methods import check_problem, symmetric_matrix
from sparsepca_solvers.solution import Floats, Indices

from .columns import filled, orthonormal, residuals, squared_norms, standardised, unit
from .nulls import HYPOTHESES, GaussianNull, IndependentNull, MirrorNull, PermutationNull
from .robust.pipeline import Adjusted, Adjustments, adjust
from .screening import average_rows, constant_columns, copied_rows, first_copies
from .statistic import Draw, candidate_sizes
from .tables import as_table, list_labels

MIN_ROWS = 4


@dataclass(frozen=True)
class Changes:
    """What was done to a table before the test. Columns and rows go by their labels."""

    constant_columns: tuple[Hashable, ...] = ()
    duplicate_columns: tuple[tuple[Hashable, Hashable], ...] = ()  # (copy, original)
    missing_cells: int = 0
    empty_rows: int = 0
    merged_rows: int = 0
    ranks: bool = False
    covariates: int = 0
    lags: int = 0
    rows_rescaled: bool = False
    clipped_cells: int = 0
    factors: int = 0
    lone_rows: tuple[Hashable, ...] = ()

    def sentences(self) -> tuple[str, ...]:
        copies = [f"{copy} (same as {original})" for copy, original in self.duplicate_columns]
        said = {
            f"Set aside constant columns: {list_labels(self.constant_columns)}.": self.constant_columns,
            f"Set aside duplicate columns: {list_labels(copies)}.": copies,
            f"Left out {self.empty_rows:,} empty row(s).": self.empty_rows,
            f"Left out {self.missing_cells:,} missing cell(s).": self.missing_cells,
            f"Merged {self.merged_rows:,} row(s) with their copies or replicates.": self.merged_rows,
            "Replaced each column by its ranks.": self.ranks,
            f"Regressed out {self.covariates} covariate(s).": self.covariates,
            f"Removed autocorrelation between rows, up to lag {self.lags}.": self.lags,
            "Divided each row by its own scale.": self.rows_rescaled,
            f"Pulled in {self.clipped_cells:,} outlying cell(s).": self.clipped_cells,
            f"Set aside {self.factors} dense factor(s).": self.factors,
            f"Left out cells that made a group by themselves, in row(s) "
            f"{list_labels(self.lone_rows)}.": self.lone_rows,
        }
        return tuple(sentence for sentence, applies in said.items() if applies)


@dataclass(frozen=True)
class Prepared:
    """A table with one variable in each row, scaled so that its Gram matrix is the one tested."""

    null: str
    columns: Floats  # NaN where a cell is missing
    kept: Indices  # the user's column behind each variable
    names: Sequence[Hashable]  # of all the user's columns
    row_names: Sequence[Hashable] | None  # None if only a matrix was given
    n: int
    basis: Floats  # the directions regressed out
    changes: Changes

    @property
    def df(self) -> int:
        return self.n - len(self.basis)

    def null_draw(self, rng: Generator) -> Draw:
        if self.null == "robust":
            return MirrorNull(self.columns, self.basis, rng)
        if self.null == "permutation":
            return PermutationNull(filled(self.columns), self.basis)
        kind = GaussianNull if self.null == "gaussian" else IndependentNull
        return kind(self.n, len(self.columns))

    def without(self, variables: Indices) -> "Prepared":
        columns = np.delete(self.columns, variables, axis=0)
        return replace(self, columns=columns, kept=np.delete(self.kept, variables))


def prepare(
    X: Any,
    k: int | str,
    method: str,
    null: str,
    adjustments: Adjustments | None = None,
    covariates: Any = None,
    replicates: Any = None,
) -> Prepared:
    """Check a table against the options, and do to it what `null` asks."""
    steps = _check_options(method, null, adjustments, covariates is not None)
    table = as_table(X, min_rows=MIN_ROWS, min_columns=2)
    candidate_sizes(k, len(table.names), method)
    columns = np.array(table.values.T, order="C")
    missing = np.isnan(columns)
    if null in ("gaussian", "independent") and missing.any():
        raise ValueError(f"null={null!r} cannot take missing cells (NaN); null='robust' can.")
    kept, changes = _screen(columns, table.names, k)
    columns, design = columns[kept], _design(covariates, len(table.values))
    rows = np.flatnonzero(~missing[kept].all(axis=0))
    if len(rows) < len(table.values):
        columns, design = columns[:, rows].copy(), design[:, rows]
    changes = replace(
        changes,
        empty_rows=len(table.values) - len(rows),
        missing_cells=int(np.isnan(columns).sum()),
    )
    originals = np.arange(len(rows))
    if replicates is not None:
        originals = _first_of_each_label(replicates, len(table.values), rows)
    elif steps.copies:
        originals = copied_rows(columns)
    firsts, groups = np.unique(originals, return_inverse=True)
    if len(firsts) < len(rows):
        if null == "gaussian":
            raise ValueError("null='gaussian' cannot take replicates; null='robust' can.")
        columns, design = average_rows(columns, groups).copy(), average_rows(design, groups)
        changes, rows = replace(changes, merged_rows=len(rows) - len(firsts)), rows[firsts]
    row_names = (
        table.row_names if len(rows) == len(table.values) else [table.row_names[t] for t in rows]
    )
    n = len(rows)
    if null == "gaussian":
        if not 1e-100 < np.abs(columns).max() < 1e100:
            raise ValueError("null='gaussian' expects cells of variance 1, and these are far off.")
        return Prepared(
            null, columns / np.sqrt(n), kept, table.names, row_names, n, np.empty((0, n)), changes
        )
    basis = orthonormal(design)
    if n - len(basis) < MIN_ROWS - 1:
        raise ValueError(
            f"Too few rows: {n} distinct sample(s) are left for {len(basis) - 1} covariate(s), "
            f"and {MIN_ROWS + len(basis) - 1} are needed."
        )
    if steps.ranks:
        from scipy.stats import rankdata

        columns = np.ascontiguousarray(rankdata(columns, axis=1, nan_policy="omit"))
    columns = standardised(columns)
    if len(basis) > 1:
        columns = residuals(columns, basis)
    varies = squared_norms(columns) > 1e-16
    if not varies.all():
        gone = tuple(table.names[j] for j in kept[~varies])
        changes = replace(changes, constant_columns=changes.constant_columns + gone)
        columns, kept = columns[varies], kept[varies]
        _check_enough_left(len(kept), k)
    changes = replace(changes, ranks=steps.ranks, covariates=len(basis) - 1)
    columns = unit(columns)
    if null == "robust":
        _check_steps_fit(steps, n - len(basis), len(kept))
        done = adjust(columns, design, candidate_sizes(k, len(kept), "greedy"), steps)
        columns, basis, changes = done.columns, done.nuisance, _record(changes, done, row_names)
    return Prepared(null, columns, kept, table.names, row_names, n, basis, changes)


def prepare_matrix(matrix: Any, n_samples: int, k: int | str, method: str) -> Prepared:
    """A stand-in table that has the correlations of a covariance matrix."""
    _check_options(method, "independent", None, False)
    table = as_table(matrix, min_columns=2)
    if table.values.shape[0] != table.values.shape[1]:
        raise ValueError(f"Expected a square matrix, not one of shape {table.values.shape}.")
    if not isinstance(n_samples, numbers.Integral) or n_samples < MIN_ROWS:
        raise ValueError(f"n_samples must be a whole number from {MIN_ROWS}, not {n_samples!r}.")
    check_problem(len(table.names), 1, "spectral")
    candidate_sizes(k, len(table.names), method)
    A = symmetric_matrix(table.values)
    if A.diagonal().min() < 0:
        name = table.names[A.diagonal().argmin()]
        raise ValueError(f"This is no covariance matrix: the variance of {name!r} is negative.")
    scales = 1 / np.sqrt(np.where(A.diagonal() > 0, A.diagonal(), np.inf))
    correlations = A * scales * scales[:, None]
    values, vectors = np.linalg.eigh(correlations)
    # Correlations printed to two decimals can be indefinite by this much.
    if values[0] < -0.01 * np.sqrt(len(A)):
        raise ValueError(
            f"This is no covariance matrix: as correlations it has the eigenvalue {values[0]:.3g}."
        )
    root = unit(vectors[:, values > 1e-12] * np.sqrt(values[values > 1e-12]))
    originals = (np.abs(correlations) > 1 - 1e-12).argmax(axis=1)
    kept, changes = _set_aside(scales == 0, originals, table.names, k)
    constant = np.empty((1, 0))
    return Prepared(
        "independent", root[kept], kept, table.names, None, int(n_samples), constant, changes
    )


def _check_options(
    method: str, null: str, adjustments: Adjustments | None, has_covariates: bool
) -> Adjustments:
    if not isinstance(null, str) or null not in HYPOTHESES:
        raise ValueError(f"Unknown null {null!r}. Choose from {', '.join(HYPOTHESES)}.")
    if method == "diagonal" and null != "gaussian":
        raise ValueError(
            f"method='diagonal' compares variances, but null={null!r} works on correlations, "
            "whose diagonal is all 1. Use null='gaussian', or another method."
        )
    if adjustments is not None and not isinstance(adjustments, Adjustments):
        raise ValueError(f"adjustments must be an Adjustments object, not {adjustments!r}.")
    steps = adjustments or Adjustments()
    if null == "robust":
        return steps
    if null != "permutation" and (steps.ranks or has_covariates):
        raise ValueError(f"null={null!r} cannot take ranks or covariates; null='robust' can.")
    if replace(steps, ranks=False) not in (Adjustments(), Adjustments.none()):
        raise ValueError(f"These adjustments belong to null='robust', not to null={null!r}.")
    return replace(Adjustments.none(), ranks=steps.ranks)


def _check_steps_fit(steps: Adjustments, df: int, p: int) -> None:
    if steps.lags != "auto" and steps.lags > df // 2:
        raise ValueError(f"lags={steps.lags} is more than half of the rows.")
    if steps.factors != "auto" and steps.factors > (most := min(df // 2, (p - 1) // 2)):
        raise ValueError(f"factors={steps.factors} is too many: this table can bear {most}.")


def _screen(columns: Floats, names: Sequence[Hashable], k: int | str) -> tuple[Indices, Changes]:
    constant = constant_columns(columns)
    varying = np.flatnonzero(~constant)
    originals = np.arange(len(columns))
    originals[varying] = varying[first_copies(columns[varying])]
    return _set_aside(constant, originals, names, k)


def _set_aside(
    constant: Any, originals: Indices, names: Sequence[Hashable], k: int | str
) -> tuple[Indices, Changes]:
    copy = ~constant & (originals != np.arange(len(names)))
    kept = np.flatnonzero(~constant & ~copy)
    _check_enough_left(len(kept), k)
    return kept, Changes(
        constant_columns=tuple(names[j] for j in np.flatnonzero(constant)),
        duplicate_columns=tuple((names[j], names[originals[j]]) for j in np.flatnonzero(copy)),
    )


def _check_enough_left(p: int, k: int | str) -> None:
    needed = 2 if isinstance(k, str) else max(k, 2)
    if p < needed:
        raise ValueError(
            f"Only {p} column(s) are left once constant and duplicate ones are set aside, "
            f"and k={k!r} needs {needed}."
        )


def _design(covariates: Any, n: int) -> Floats:
    """The constant and the covariates in rows, with a row for each level of a text covariate."""
    if covariates is None:
        return np.ones((1, n))
    import pandas as pd

    frame = pd.DataFrame(covariates).infer_objects()
    if len(frame) != n:
        raise ValueError(f"covariates has {len(frame)} rows, but the table has {n}.")
    if frame.isna().any(axis=None):
        raise ValueError(f"Covariate {frame.columns[frame.isna().any()][0]!r} has missing cells.")
    design = as_table(pd.get_dummies(frame)).values.T
    return np.vstack([np.ones(n), standardised(design[~constant_columns(design)])])


def _first_of_each_label(replicates: Any, n: int, rows: Indices) -> Indices:
    labels = np.asarray(replicates, object)
    if labels.shape != (n,):
        raise ValueError(
            f"replicates needs one label for each of the {n} rows, not {labels.shape}."
        )
    import pandas as pd

    if pd.isna(labels).any():
        raise ValueError(f"replicates has no label for row {pd.isna(labels).argmax()}.")
    firsts: dict[Hashable, int] = {}
    return np.array([firsts.setdefault(label, t) for t, label in enumerate(labels[rows])])


def _record(changes: Changes, done: Adjusted, row_names: Sequence[Hashable]) -> Changes:
    return replace(
        changes,
        lags=done.lags,
        rows_rescaled=done.row_scales is not None,
        clipped_cells=done.clipped_cells,
        factors=done.factors,
        lone_rows=tuple(row_names[t] for t in done.lone_rows),
    )
