import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparsepca_detect import theory


def likelihood_ratios(rng, n, p, k, theta, spiked, count=20_000):
    """The best test's statistic, averaged over every support."""
    supports = list(itertools.combinations(range(p), k))
    spikes = np.array([np.isin(range(p), support) for support in supports]) / math.sqrt(k)
    X = rng.standard_normal((count, n, p))
    if spiked:
        X += math.sqrt(theta) * rng.standard_normal((count, n, 1)) * spikes[0]
    energies = ((X @ spikes.T) ** 2).sum(axis=1)
    return np.exp(energies * theta / (2 + 2 * theta) - n / 2 * math.log1p(theta)).mean(axis=1)


def test_the_likelihood_ratio_test_obeys_the_bounds(rng):
    model = (8, 6, 2, 0.3)
    null, spiked = (likelihood_ratios(rng, *model, spiked) for spiked in (False, True))
    assert theory.minimax_error(*model) == pytest.approx(0.5 - null.std() / 4, abs=0.005)
    assert ((null > 1).mean() + (spiked <= 1).mean()) / 2 > theory.minimax_error(*model)
    best_power = (spiked > np.quantile(null, 0.95)).mean()
    assert best_power < theory.power_ceiling(*model) < 1.5 * best_power


def test_the_ceiling_is_reached_when_there_is_one_direction(rng):
    model = (8, 1, 1, 2.0)
    null, spiked = (likelihood_ratios(rng, *model, spiked) for spiked in (False, True))
    best_power = (spiked > np.quantile(null, 0.95)).mean()
    assert theory.power_ceiling(*model) == pytest.approx(best_power, abs=0.02)


@given(st.integers(1, 10**6), st.integers(1, 60), st.integers(0, 10**5), st.floats(0.01, 0.49))
def test_the_closed_form_level_follows_from_the_second_moment(n, k, others, nu):
    level = theory.minimax_level(n, k + others, k, nu=nu)
    assert theory.minimax_error(n, k + others, k, level) >= 0.5 - nu - 1e-9
    assert level < theory.detection_level(n, k + others, k)


def test_no_signal_leaves_a_coin_toss():
    assert theory.minimax_error(100, 50, 5, 0) == 0.5
    assert theory.power_ceiling(100, 50, 5, 0, alpha=0.1) == pytest.approx(0.1)
