import math

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.special import airy
from scipy.stats import kstest

from sparsepca_detect import sample_spiked, theory


@pytest.mark.parametrize(("n", "p"), [(600, 150), (150, 450)])
def test_the_null_spectrum_follows_marchenko_and_pastur(n, p, rng):
    X = rng.standard_normal((n, p))
    spectrum = np.linalg.svd(X, compute_uv=False) ** 2 / n
    low, high = theory.marchenko_pastur_edges(p / n)
    assert spectrum[[-1, 0]] == pytest.approx([low, high], abs=0.04 * high)
    for end in np.linspace(low, high, 5)[1:]:
        mass = quad(theory.marchenko_pastur_density, low, end, (p / n,))[0]
        assert mass == pytest.approx((spectrum <= end).sum() / p, abs=0.02)
    assert mass == pytest.approx(min(1, n / p))


@pytest.mark.parametrize("theta", [0.2, 3])
def test_the_bbp_limits_match_large_tables(theta):
    n, p, found = 400, 200, []
    for seed in range(8):
        X, spike = sample_spiked(n, p, p, theta, random_state=seed)
        values, vectors = np.linalg.eigh(X.T @ X / n)
        found.append((values[-1], (vectors[:, -1] @ spike) ** 2))
    value, overlap = np.mean(found, axis=0)
    assert value == pytest.approx(theory.bbp_eigenvalue(theta, p / n), rel=0.06)
    assert overlap == pytest.approx(theory.bbp_overlap(theta, p / n), abs=0.04)


def test_tracy_widom_has_its_known_mean_and_far_tail():
    mean = quad(theory.tracy_widom_tail, -8, 12, epsabs=1e-6)[0] - 8
    assert mean == pytest.approx(-1.2065336, abs=1e-6)
    for s in (8, 30):  # far out, the determinant's first term is all that is left
        trace = quad(lambda x: airy(x)[0], s, s + 10, epsabs=0)[0] / 2
        assert theory.tracy_widom_tail(s) == pytest.approx(trace, rel=1e-6, abs=0)
    assert theory.tracy_widom_tail(-math.inf) == pytest.approx(1)
    assert theory.tracy_widom_tail(math.inf) > 0


@pytest.mark.parametrize(("shape", "centre"), [((60, 15), False), ((12, 80), True)])
def test_tracy_widom_pvalues_are_uniform(shape, centre, rng, assert_level):
    tables = rng.standard_normal((300, *shape)) + 5 * centre
    verdicts = [theory.tracy_widom_test(X, centre=centre) for X in tables]
    pvalues = [verdict.pvalue for verdict in verdicts]
    assert_level(pvalues, 0.05)
    assert kstest(pvalues, "uniform").pvalue > 1e-3
    assert all(v.detected == (v.statistic > v.threshold) for v in verdicts)


def test_tracy_widom_test_refuses_missing_cells():
    with pytest.raises(ValueError, match="missing cells"):
        theory.tracy_widom_test([[1, 2], [3, math.nan]])
