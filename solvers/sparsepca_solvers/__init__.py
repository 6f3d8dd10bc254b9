"""Sparse eigenvalues and their relaxations: a symmetric matrix in, certified bounds out."""

from .methods import METHODS, solve
from .solution import EarlyStopWarning, Solution

__all__ = ["METHODS", "EarlyStopWarning", "Solution", "solve"]
