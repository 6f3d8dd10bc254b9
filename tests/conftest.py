import os

# Test workers already fill the cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("MPLBACKEND", "agg")

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import settings
from scipy.stats import binom

from experiments import datasets
from sparsepca_detect.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def data():
    """The public data sets; the test is skipped without them."""
    if not datasets.available():
        pytest.skip("the public data sets are absent")
    return datasets


@pytest.fixture
def assert_level():
    """Fails if more null p-values are at most alpha than a valid test gives once in 1,000."""

    def check(pvalues, alpha):
        alarms, most = np.sum(np.asarray(pvalues) <= alpha), binom.isf(1e-3, len(pvalues), alpha)
        assert alarms <= most, f"{alarms} false alarms in {len(pvalues)} at alpha={alpha}"

    return check


@pytest.fixture
def command():
    """Runs the command in this process. An exception that would be a traceback propagates."""

    def run(*arguments, stdin=None):
        return CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)

    return run
