"""Checks on the model's parameters."""

import math
import numbers

from sparsepca_solvers.methods import check_problem


def check_count(name: str, value: object, least: int = 1, most: int = 10**12) -> None:
    whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    if not whole or not least <= value <= most:  # type: ignore[operator]
        raise ValueError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}.")


def check_model(n: int, p: int, k: int, method: str = "exact") -> None:
    check_count("n", n)
    check_count("p", p)
    check_problem(p, k, method, as_matrix=False)


def check_probability(name: str, value: float) -> None:
    if not isinstance(value, numbers.Real) or not 0 < value < 1:
        raise ValueError(f"{name} must lie strictly between 0 and 1, not {value!r}.")


def check_size(name: str, value: float) -> None:
    if not isinstance(value, numbers.Real) or not 0 <= value < math.inf:
        raise ValueError(f"{name} must be finite and zero or more, not {value!r}.")
