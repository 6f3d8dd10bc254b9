import numpy as np
import pytest

from sparsepca_detect import solve, theory


@pytest.mark.parametrize("method", ["exact", "mdp", "diagonal", "spectral"])
@pytest.mark.parametrize("law", ["signs", "uniform"])
def test_subgaussian_thresholds_hold(law, method, rng, assert_level):
    n, p, k, theta = 400, 8, 3, 2.0
    bounds = theory.subgaussian_separation(n, p, k, method, delta=0.1)
    spike = np.isin(range(p), range(k)) / np.sqrt(k)
    stretch = np.eye(p) + (np.sqrt(1 + theta) - 1) * np.outer(spike, spike)
    cells = rng.uniform(-np.sqrt(3), np.sqrt(3), (60, n, p))
    tables = np.sign(cells) * (1 - 1e-6) if law == "signs" else cells  # not quite correlations
    null, spiked = (
        np.array([solve(X.T @ X / n, k, method).value for X in batch])
        for batch in (tables, tables @ stretch)
    )
    assert_level(np.where(null > bounds.null, 0, 1), 0.1)
    assert_level(np.where(spiked < bounds.alternative(theta), 0, 1), 0.1)
    assert theory.detection_level(n, p, k, method, alpha=0.1, beta=0.1) < bounds.level < 5


@pytest.mark.parametrize("method", ["exact", "sdp", "mdp"])
def test_adversarial_thresholds_hold_and_are_reached(method, rng):
    p, k, epsilon, theta = 9, 3, 0.05, 1.0
    bounds = theory.adversarial_separation(k, epsilon)
    block = np.outer(*2 * [np.arange(p) < k])
    spiked = np.eye(p) + theta * block / k
    for _ in range(10):
        upper = np.triu(rng.choice([-epsilon, epsilon], (p, p)))
        noise = upper + np.triu(upper, 1).T
        assert solve(np.eye(p) + noise, k, method).lower <= bounds.null + 1e-12
        assert solve(spiked + noise, k, method).upper >= bounds.alternative(theta) - 1e-12
    at_level = np.eye(p) + bounds.level * block / k
    assert at_level - epsilon * block == pytest.approx(np.eye(p) + epsilon * block)
    assert solve(at_level - epsilon * block, k, method).value == pytest.approx(bounds.null, 1e-3)


def weakly_sparse(p, q, decay):
    """A unit vector with a power-law tail, and the least k whose ball holds it."""
    v = np.arange(1.0, p + 1) ** -decay
    v /= np.linalg.norm(v)
    return v, int(np.ceil((v**q).sum() ** (1 / (1 - q / 2))))


@pytest.mark.parametrize("q", [0.3, 1, 1.7])
@pytest.mark.parametrize("decay", [0.6, 1, 3])
def test_weak_sparsity_loss_bounds_the_tail(q, decay):
    v, k = weakly_sparse(200, q, decay)
    for size in (1, 5, 30, 150):
        assert (v[size:] ** 2).sum() <= theory.weak_sparsity_loss(k, q, size) <= 1


def test_a_weakly_sparse_spike_is_found_at_its_level(rng, assert_level):
    n, p, q = 200, 200, 0.5
    v, k = weakly_sparse(p, q, decay=3)
    bounds = theory.weak_sparsity_separation(n, p, k, q, delta=0.1)
    assert k <= bounds.k < p
    shared = np.sqrt(bounds.level) * rng.standard_normal((80, n, 1)) * v
    tables = rng.standard_normal((80, n, p)) + shared
    values = np.array([solve(X.T @ X / n, bounds.k, threshold=bounds.null).lower for X in tables])
    assert_level(np.where(values < bounds.null, 0, 1), 0.1)
    with pytest.raises(ValueError, match="q must"):
        theory.weak_sparsity_separation(n, p, k, 2)
