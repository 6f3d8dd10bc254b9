"""The k-sparse eigenvalue by branch and bound."""

import numpy as np

from . import branching
from .eigen import EPSILON, component_on
from .goal import Goal
from .greedy import greedy_support, round_to_support, row_bound
from .row_bounds import cut_rows
from .solution import Floats, Indices, Solution

WORK_BETWEEN_PAUSES = 50_000_000


class Search:
    """A search for at most k variables that reach `level`, which can pause and go on.

    `level` must exceed every diagonal entry, and `candidates` marks who may take part.
    """

    def __init__(self, A: Floats, k: int, level: float, candidates: Floats) -> None:
        self.A, self.k, self.depth = A, k, 0
        p = len(A)
        width = (p // branching.LANES + 1) * branching.LANES
        room = level - A.diagonal()
        self.slack = rounding_slack(p, k) * max(room.max(), abs(level))
        self.stack = stack = branching.Stack(
            np.zeros(width), np.zeros(k, np.intp), *np.zeros((7, k + 2, width)), np.zeros(width)
        )
        stack.room[0] = 1.0
        stack.room[0, :p] = room
        stack.caps[:p] = caps = np.sqrt(room.min() / room)
        cuts, excesses = cut_rows(A, caps * candidates, k - 1)
        stack.cuts[0, :p] = stack.guesses[0, :p] = cuts
        stack.excesses[0, :p] = excesses
        reach = ((k - 1) * cuts + excesses + self.slack) / room * candidates
        stack.ratios[0, :p] = reach / caps
        stack.weights[0, :p] = np.minimum(reach, caps)

    def advance(self, goal: Goal) -> int:
        """Do a short stretch of work, and give one of `branching`'s outcomes."""
        row_work = len(self.stack.row) + 200
        rows = int(min(WORK_BETWEEN_PAUSES, max(goal.work_left, 0.0)) // row_work) + 1
        outcome, self.depth, built = branching.advance(
            self.A, self.stack, self.k, self.depth, self.slack, rows
        )
        goal.spend(built * row_work)
        return outcome

    def found(self) -> Indices:
        return self.stack.path[: self.depth + 2]

    def candidates_left(self) -> Floats:
        """Marks the variables not yet ruled out, which stay out at any higher level."""
        candidates = (self.stack.weights[0, : len(self.A)] > 0).astype(float)
        candidates[self.stack.path[0]] = 1.0
        return candidates


def rounding_slack(p: int, k: int) -> float:
    """Relative error of a row's reach: k entries of k terms each, in a sum over p."""
    return (4 * k * k + p) * EPSILON


def solve_exact(A: Floats, k: int, goal: Goal) -> Solution:
    support = greedy_support(A, k)
    value, vector = component_on(A, support)
    if k in (1, len(A)):
        return Solution(value, value, value, support, vector, "optimal")
    # Rounding in the eliminations amounts to a change of at most this norm in the matrix.
    margin = rounding_slack(len(A), k) * (k + 1) * goal.largest_entry
    goal.tol = max(goal.tol, 8 * rounding_slack(len(A), k) * (k + 1))
    upper, candidates, search = np.inf, np.ones(len(A)), None
    while (status := goal.status(value, upper)) is None:
        if search is None:
            level = value + 0.5 * goal.allowed_gap(value)
            if goal.threshold is not None:
                level = max(level, goal.threshold - 2 * margin)
            search = Search(A, k, level, candidates)
        outcome = search.advance(goal)
        if outcome == branching.EXHAUSTED:
            upper = level + margin
        elif outcome == branching.FOUND:
            support = round_to_support(A, k, component_on(A, search.found())[1])
            value, vector = component_on(A, support)
            candidates, search = search.candidates_left(), None
    if upper == np.inf:
        upper = max(value, row_bound(A, k))
    return Solution(value, value, upper, support, vector, status)
