"""Plan a study: the power, the rows needed, or the smallest signal that would be found."""

from .plan import Plan
from .questions import estimate_power, rows_needed, smallest_theta
from .study import Power

__all__ = ["Plan", "Power", "estimate_power", "rows_needed", "smallest_theta"]
