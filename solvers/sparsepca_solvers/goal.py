"""When a solver may stop."""

import math
import time
from dataclasses import dataclass

from .solution import Status


@dataclass
class Goal:
    """A gap to close or a threshold to decide, within limits on time and work.

    Work is a solver's own estimate of its arithmetic, in units of about one multiplication.
    Unlike time it is the same on every machine.
    """

    tol: float
    largest_entry: float
    threshold: float | None = None
    deadline: float = math.inf
    work_left: float = math.inf
    n_jobs: int = 1
    solve_above: bool = False  # only a value under the threshold ends the work early

    def allowed_gap(self, value: float) -> float:
        return self.tol * max(abs(value), self.largest_entry)

    def sufficient_upper(self, lower: float) -> float:
        """An upper bound that would end the work, with a little room for rounding."""
        closing = lower + 0.99 * self.allowed_gap(lower)
        if self.threshold is None:
            return closing
        return max(closing, self.threshold - 0.01 * self.allowed_gap(lower))

    def spend(self, work: float) -> None:
        self.work_left -= work

    def status(self, lower: float, upper: float) -> Status | None:
        """The reason to stop at these bounds, or None to go on."""
        if upper - lower <= self.allowed_gap(lower):
            return "optimal"
        if self.threshold is not None and (
            upper < self.threshold or (lower >= self.threshold and not self.solve_above)
        ):
            return "threshold decided"
        return self.limit_reached()

    def limit_reached(self) -> Status | None:
        if self.work_left <= 0:
            return "out of work"
        if time.monotonic() >= self.deadline:
            return "out of time"
        return None
