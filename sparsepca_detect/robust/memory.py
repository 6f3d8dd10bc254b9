"""Remove what each column's own past predicts."""

import numpy as np
from numba import njit
from scipy.special import chdtri

from sparsepca_solvers.solution import Floats

from ..columns import centred

MAX_LAGS = 12
FALSE_FILTER_RATE = 1e-3  # for each lag and each of its three tests


def partial_autocorrelations(columns: Floats, lags: int | None = None) -> Floats:
    """Each column's coefficients at lags 1, 2, ..., by Burg's method, up to the last one needed.

    A table's columns tend to share their dynamics, and one filter for all keeps their relations
    intact. So each coefficient is the table's mean, plus as much of the column's own departure
    from it as is more than noise. A fixed number of `lags` gives every column its own.
    """
    p, n = columns.shape
    forward = centred(columns)
    backward = forward.copy()
    found = np.zeros((p, min(MAX_LAGS, n // 8) if lags is None else lags))
    for lag in range(1, found.shape[1] + 1):
        estimates, counts = _burg_estimates(forward, backward, lag)
        found[:, lag - 1] = _pool(estimates, counts) if lags is None else estimates
        _advance(forward, backward, lag, found[:, lag - 1].copy())
    used = np.flatnonzero(found.any(axis=0))
    return found[:, : used[-1] + 1 if len(used) else 0].copy()


def _pool(estimates: Floats, counts: Floats) -> Floats:
    p = len(estimates)
    # Centring alone gives white noise an autocorrelation of -1 / n.
    mean = np.average(estimates, weights=counts)
    if (mean + 1 / counts.mean()) ** 2 * counts.sum() < chdtri(1, FALSE_FILTER_RATE):
        mean = 0.0
    noise = (1 - mean**2) / counts + 4 / counts**2
    departures = (estimates - mean) ** 2 / noise
    varied = departures.sum() > chdtri(p, FALSE_FILTER_RATE)
    trust = np.full(p, 1 - p / departures.sum() if varied else 0.0)
    trust[departures > chdtri(1, FALSE_FILTER_RATE / p)] = 1.0
    return mean + trust * (estimates - mean)


@njit(cache=True, nogil=True, fastmath={"reassoc", "nsz", "contract"})
def _burg_estimates(forward: Floats, backward: Floats, lag: int) -> tuple[Floats, Floats]:
    """The correlation of the errors of predicting forwards and backwards, and its cell count."""
    estimates, counts = np.empty(len(forward)), np.empty(len(forward))
    for j in range(len(forward)):
        late, early = forward[j, lag:], backward[j]
        products, squares, count = 0.0, 1e-300, 0.0
        for t in range(len(late)):
            product = late[t] * early[t]
            present = product == product
            products += product if present else 0.0
            squares += late[t] * late[t] + early[t] * early[t] if present else 0.0
            count += 1.0 if present else 0.0
        estimates[j] = 2 * products / squares * (1 - 1e-9) if count >= 5 else 0.0
        counts[j] = max(count, 1.0)
    return estimates, counts


@njit(cache=True, nogil=True)
def _advance(forward: Floats, backward: Floats, lag: int, weights: Floats) -> None:
    for j, weight in enumerate(weights):
        if weight != 0.0:
            late, early = forward[j, lag:], backward[j]
            for t in range(len(late)):
                late[t], early[t] = late[t] - weight * early[t], early[t] - weight * late[t]


@njit(cache=True, nogil=True)
def innovations(columns: Floats, weights: Floats) -> Floats:
    """The errors of predicting each cell from those before it, by a lattice filter.

    No row is lost: the first cells use the lags that exist, scaled to the variance of the rest.
    A missing cell stays missing, and its prediction stands in for it afterwards.
    """
    errors = np.full(columns.shape, np.nan)
    lags = weights.shape[1]
    for j in range(len(columns)):
        backward, seen = np.zeros(lags + 1), 0
        for t in range(columns.shape[1]):
            present, depth = columns[j, t] == columns[j, t], min(seen, lags)
            if not (present or seen):
                continue
            error = columns[j, t] if present else 0.0
            if not present:
                for m in range(depth):
                    error += weights[j, m] * backward[m]
            carried = error
            for m in range(depth):
                earlier, backward[m] = backward[m], carried
                carried = earlier - weights[j, m] * error
                error -= weights[j, m] * earlier
            backward[depth] = carried
            for m in range(depth, lags):
                error *= np.sqrt(1 - weights[j, m] ** 2)
            if present:
                errors[j, t] = error
            seen += 1
    return errors
