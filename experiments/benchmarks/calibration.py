"""Calibration and planning, beside the scripts that one would write with SciPy."""

from functools import partial

import numpy as np
from scipy.sparse.linalg import eigsh

from sparsepca_detect import sample_spiked
from sparsepca_detect.calibration import calibrate, calibrated_group
from sparsepca_detect.detection import detect
from sparsepca_detect.planning import estimate_power
from sparsepca_detect.preparation import prepare

from . import Case

DRAWS = 999


def _largest_eigenvalue(A):
    return eigsh(A, 1, which="LA", v0=np.ones(len(A)), return_eigenvectors=False)[0]


def _mdp_on_a_grid(A, k):
    """MDP as it is usually computed: the best of 100 thresholds."""
    cuts = np.linspace(0, np.abs(A - np.diag(A.diagonal())).max(), 100)
    return min(np.linalg.eigvalsh(A - A.clip(-z, z))[-1] + k * z for z in cuts)


def _sdp_by_cvxpy(A, k):
    import cvxpy as cp

    Z = cp.Variable(A.shape, PSD=True)
    constraints = [cp.trace(Z) == 1, cp.sum(cp.abs(Z)) <= k]
    return cp.Problem(cp.Maximize(cp.trace(A @ Z)), constraints).solve(cp.SCS)


def _plain_draws(statistic, n, p, k, theta, count):
    tables = (sample_spiked(n, p, k, theta, random_state=seed)[0] for seed in range(count))
    return [statistic(X.T @ X / n) for X in tables]


def _plain_power(statistic, n, p, k, theta, count):
    threshold = np.quantile(_plain_draws(statistic, n, p, k, 0, count), 0.95)
    return np.mean(np.array(_plain_draws(statistic, n, p, k, theta, count)) > threshold)


def _reuse(X, k, calibration):
    table = prepare(X, k, "greedy", "gaussian")
    return calibrated_group(table, k, "greedy", 0.05, calibration)


def cases():
    ours = {"n_draws": DRAWS, "n_jobs": 1, "random_state": 0}
    for method, (n, p, k), name, statistic, count in (
        ("mdp", (200, 100, 10), "100-point grid, NumPy", partial(_mdp_on_a_grid, k=10), 10),
        ("sdp", (200, 30, 5), "CVXPY with SCS", partial(_sdp_by_cvxpy, k=5), 10),
        ("spectral", (5000, 100, 10), "SciPy eigsh", _largest_eigenvalue, 30),
    ):
        yield Case(
            f"calibrate {method}, n={n}, p={p}, k={k}",
            partial(calibrate, n, p, k, method=method, **ours),
            name,
            partial(_plain_draws, statistic, n, p, k, 0, count),
            count / DRAWS,
        )
    yield Case(
        "power of mdp, n=200, p=50, k=5",
        partial(estimate_power, 200, 50, 5, 1.0, method="mdp", n_trials=DRAWS, **ours),
        "100-point grid, NumPy",
        partial(_plain_power, partial(_mdp_on_a_grid, k=5), 200, 50, 5, 1.0, 20),
        20 / DRAWS,
    )
    X = sample_spiked(200, 200, 8, 3.0, random_state=0)[0]
    yield Case(
        "one more table with a calibration, n=200, p=200, k=8",
        partial(_reuse, X, 8, calibrate(200, 200, 8, **ours)),
        "detect without one",
        partial(detect, X, 8, null="gaussian", **ours),
    )
