"""A clique hidden in a random graph: tests, recovery, bounds and the links to sparse PCA."""

from .detection import METHODS, detect_clique
from .model import CliqueThresholds, clique_thresholds, risk_lower_bound, sample_planted_clique
from .recovery import recover_clique
from .reductions import REDUCTIONS, clique_by_sparse_eigenvalue, reduce_to_table

__all__ = [
    "METHODS",
    "REDUCTIONS",
    "CliqueThresholds",
    "clique_by_sparse_eigenvalue",
    "clique_thresholds",
    "detect_clique",
    "recover_clique",
    "reduce_to_table",
    "risk_lower_bound",
    "sample_planted_clique",
]
