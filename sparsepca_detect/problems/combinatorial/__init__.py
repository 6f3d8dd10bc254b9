"""Is a vector of z-scores pure noise, or is its mean raised on one set of a known family?

The model and its bounds are those of Addario-Berry, Broutin, Devroye and Lugosi.
"""

from .bipartite import Bicliques, PerfectMatchings
from .bounds import (
    averaging_risk,
    gaussian_maximum_bounds,
    negative_association_bound,
    overlap_bound,
    revealed_set_bound,
    scan_risk_bound,
)
from .complete_graph import Cliques, SpanningTrees, Stars
from .detection import detect_mean_shift, posterior_probability
from .family import Family
from .paths import GridPaths
from .reduction import clone_to_table
from .sets import DisjointSets, ExplicitSets, Intervals, KSets
from .simulation import Risk, optimal_risk, sample_mean_shift, scan_risk

__all__ = [
    "Bicliques",
    "Cliques",
    "DisjointSets",
    "ExplicitSets",
    "Family",
    "GridPaths",
    "Intervals",
    "KSets",
    "PerfectMatchings",
    "Risk",
    "SpanningTrees",
    "Stars",
    "averaging_risk",
    "clone_to_table",
    "detect_mean_shift",
    "gaussian_maximum_bounds",
    "negative_association_bound",
    "optimal_risk",
    "overlap_bound",
    "posterior_probability",
    "revealed_set_bound",
    "sample_mean_shift",
    "scan_risk",
    "scan_risk_bound",
]
