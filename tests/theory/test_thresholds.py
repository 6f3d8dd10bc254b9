"""Each bound beside its simulated quantile, and the forms beside each other."""

import functools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2

from sparsepca_detect import sample_spiked, solve, theory

METHODS = ("exact", "sdp", "mdp", "diagonal", "spectral")
DELTA, TRIALS = 0.1, 150

models = st.integers(2, 3000).flatmap(
    lambda p: st.tuples(st.integers(1, 10**5), st.just(p), st.integers(1, p))
)


@functools.cache
def statistics(n, p, k, theta):
    tables = (sample_spiked(n, p, k, theta, random_state=seed)[0] for seed in range(TRIALS))
    values = [[solve(X.T @ X / n, k, m, tol=1e-2).upper for m in METHODS] for X in tables]
    return dict(zip(METHODS, np.transpose(values), strict=True))


def as_pvalues(failures):
    return np.where(failures, 0.0, 1.0)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("n", "p", "k"), [(3, 12, 4), (300, 10, 2)])
def test_null_threshold_holds_at_small_and_large_n(n, p, k, method, assert_level):
    threshold = theory.null_threshold(n, p, k, method, delta=DELTA)
    values = statistics(n, p, k, 0)[method]
    assert_level(as_pvalues(values > threshold), DELTA)
    assert threshold - 1 < 3.5 * (np.quantile(values, 1 - DELTA) - 1)


@pytest.mark.parametrize("method", METHODS)
def test_alternative_threshold_holds(method, assert_level):
    threshold = theory.alternative_threshold(300, 2, 1.5, method, delta=DELTA)
    values = statistics(300, 10, 2, 1.5)[method]
    assert_level(as_pvalues(values < threshold), DELTA)
    assert threshold > 0.9 * np.quantile(values, DELTA)


def test_diagonal_null_threshold_is_exact():
    threshold = theory.null_threshold(40, 25, 3, "diagonal", delta=0.05)
    assert chi2.cdf(40 * threshold, 40) ** 25 == pytest.approx(0.95)


@pytest.mark.parametrize(
    ("method", "expected"), [("exact", [1.629, 1.873, 2.474]), ("mdp", [1.857, 2.501, 5.637])]
)
def test_reference_values(method, expected):
    forms = ("sharp", "closed", "slides")
    found = [theory.null_threshold(1000, 100, 5, method, form=form) for form in forms]
    assert found == pytest.approx(expected, abs=1e-3)


@given(models, st.sampled_from(METHODS), st.floats(1e-9, 0.999))
def test_simpler_forms_are_looser_wherever_they_are_given(model, method, delta):
    sharp, closed = (
        theory.null_threshold(*model, method, delta=delta, form=f) for f in ("sharp", "closed")
    )
    assert sharp <= closed
    try:
        slides = theory.null_threshold(*model, method, delta=delta, form="slides")
    except ValueError:
        slides = math.inf
    assert closed <= slides
    n, _, k = model
    floor = functools.partial(theory.alternative_threshold, n, k, 1.0, method, delta=delta)
    assert floor(form="slides") <= floor()


@pytest.mark.parametrize("k", [1, 2, 5])
@pytest.mark.parametrize("p", [5, 1000])
def test_slides_form_is_proven_at_the_first_n_that_it_allows(p, k):
    n = math.ceil(math.log(math.e * p / 0.05) / (0.73 if k == 1 else 1))
    threshold = functools.partial(theory.null_threshold, p=p, k=k, method="sdp")
    assert threshold(n, form="closed") <= threshold(n, form="slides")
    with pytest.raises(ValueError, match=f"only from n={n}"):
        threshold(n - 1, form="slides")


def test_slides_form_is_refused_where_it_is_false(rng):
    X = rng.standard_normal((3, 1000))
    t = 100 * math.log(9 * math.e * 10) + math.log(20)
    found = solve(X.T @ X / 3, 100, "greedy").value
    assert 1 + 8 * math.sqrt(t / 3) < found < theory.null_threshold(3, 1000, 100)
    with pytest.raises(ValueError, match="proven only from"):
        theory.null_threshold(3, 1000, 100, form="slides")


@pytest.mark.parametrize("method", METHODS)
def test_at_the_detection_level_the_thresholds_meet(method):
    level = theory.detection_level(400, 50, 4, method, alpha=0.01, beta=0.2)
    null = theory.null_threshold(400, 50, 4, method, delta=0.01)
    assert theory.alternative_threshold(400, 4, level, method, delta=0.2) == pytest.approx(null)
    assert theory.guaranteed_power(400, 50, 4, level, method, alpha=0.01) == pytest.approx(0.8)


def test_levels_grow_as_root_k_for_the_exact_statistic_and_as_k_for_relaxations():
    def growth(method):
        small, large = (theory.detection_level(10**10, 10**8, k, method) for k in (25, 100))
        return math.log(large / small, 4)

    assert growth("exact") == pytest.approx(0.5, abs=0.07)
    assert growth("mdp") == pytest.approx(1.0, abs=0.07)
    assert theory.detection_level(4, 10, 2, form="closed") == math.inf


@given(models, st.sampled_from(METHODS), st.floats(0.5, 3))
def test_analytic_pvalue_inverts_the_threshold(model, method, factor):
    statistic = factor * theory.null_threshold(*model, method)
    verdict = theory.analytic_verdict(statistic, *model, method)
    assert verdict.detected == (verdict.pvalue <= 0.05) == (statistic > verdict.threshold)
    assert 0 < verdict.pvalue <= 1
    if 1e-200 < verdict.pvalue < 0.99:
        at_pvalue = theory.null_threshold(*model, method, delta=verdict.pvalue)
        assert at_pvalue == pytest.approx(statistic)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: theory.null_threshold(0, 10, 2), "n must be"),
        (lambda: theory.null_threshold(10, 10, 11), "k must be"),
        (lambda: theory.null_threshold(10, 10, 2, "best"), "method must be one of"),
        (lambda: theory.null_threshold(10, 10, 2, delta=1), "delta must"),
        (lambda: theory.null_threshold(10, 10, 2, form="short"), "form must"),
        (lambda: theory.alternative_threshold(10, 2, -1), "theta must"),
        (lambda: theory.detection_level(10, 10, 2, "greedy"), "can miss the group"),
        (lambda: theory.analytic_verdict(math.nan, 10, 10, 2), "not a number"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
