"""Do a few of many sensors pick up a common signal, or does each record its own noise?"""

from .detection import detect_common_signal
from .model import log_likelihood_ratio, optimal_risk, risk_lower_bound, sample_sensors

__all__ = [
    "detect_common_signal",
    "log_likelihood_ratio",
    "optimal_risk",
    "risk_lower_bound",
    "sample_sensors",
]
