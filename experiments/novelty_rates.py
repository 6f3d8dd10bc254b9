"""How often the novelty test rejects: with nothing new, and with a rare digit planted.

Run it with ``python -m experiments.novelty_rates``.
"""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB

from sparsepca_detect.novelty import EVALUATORS, NoveltyDetector

from .figures.novelty import peer_scores

# Each makes n rows of one distribution; then come the sizes of the background and test sample.
NULLS = {
    "Gaussian, 2-D": (lambda rng, n: rng.normal(size=(n, 2)), 100, 100),
    "few test rows": (lambda rng, n: rng.normal(size=(n, 2)), 300, 10),
    "few background rows": (lambda rng, n: rng.normal(size=(n, 2)), 10, 300),
    "Cauchy, mixed units": (lambda rng, n: rng.standard_cauchy((n, 3)) * [1e-6, 1, 1e6], 150, 50),
    "repeated points": (lambda rng, n: rng.poisson(0.7, (n, 2)), 50, 150),
    "Gaussian, 50-D": (lambda rng, n: rng.normal(size=(n, 50)), 80, 40),
}


def null_pvalues(evaluator, null, n_tables, n_draws=99, alpha=0.05):
    """The learned synergy trains naive Bayes here, as thousands of networks would take hours."""
    make, n_background, n_test = NULLS[null]
    rng = np.random.default_rng(0)
    detector = NoveltyDetector(
        evaluator, classifier=GaussianNB(), alpha=alpha, n_draws=n_draws, n_jobs=1, random_state=rng
    )
    return [
        detector.fit(make(rng, n_background)).test(make(rng, n_test)).pvalue
        for _ in range(n_tables)
    ]


def planted_digit(digit, n_planted, rng):
    """1,000 images of the other digits, then the 620 or so left with the planted ones."""
    images, digits = load_digits(return_X_y=True)
    usual = rng.permutation(images[digits != digit])
    test = np.vstack([usual[1000:], rng.permutation(images[digits == digit])[:n_planted]])
    return usual[:1000], test, np.arange(len(test)) >= len(test) - n_planted


def _digit_trial(digit, n_planted, rng):
    background, test, is_planted = planted_digit(digit, n_planted, rng)
    result = NoveltyDetector(n_draws=199, n_jobs=1, random_state=rng).fit(background).test(test)
    found = is_planted[result.support]
    return {
        "detected": result.detected,
        "precision": found.mean() if result.detected else np.nan,
        "recall": found.sum() / n_planted if result.detected else np.nan,
        "AUC": roc_auc_score(is_planted, result.details["scores"]),
        "LOF's AUC": roc_auc_score(
            is_planted, peer_scores("LocalOutlierFactor", background, test, 0)
        ),
    }


def print_false_alarms(n_tables=200):
    print(f"False alarms in {n_tables} tables at alpha = 0.05:", *EVALUATORS)
    for null in NULLS:
        pvalues = np.array([null_pvalues(name, null, n_tables, 19) for name in EVALUATORS])
        print(f"  {null:22}", *(f"{rate:6.1%}" for rate in (pvalues <= 0.05).mean(axis=1)))


def print_digits():
    """Precision and recall are those of the trials that detect."""
    rng = np.random.default_rng(0)
    for n_planted in 15, 30, 60:
        trials = [_digit_trial(digit, n_planted, rng) for digit in list(range(10)) * 3]
        means = (f"{key} {np.nanmean([trial[key] for trial in trials]):.3f}" for key in trials[0])
        print(f"{n_planted} digits planted:", ", ".join(means))


if __name__ == "__main__":
    print_false_alarms()
    print_digits()
