"""Find where a rising, noisy power curve reaches a target."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from .study import Power


@dataclass(frozen=True)
class Axis:
    """The quantity that is sought: a field of `Power`, its range, and the ratio between probes."""

    name: str
    least: float
    most: float
    step: float

    def snap(self, x: float) -> float:
        x = min(max(x, self.least), self.most)
        return math.ceil(x) if self.name == "n" else x


def first_reaching(
    power_at: Callable[[float], float], target: float, axis: Axis, start: float, halvings: int
) -> float:
    """About where `power_at` reaches `target`: bracket by doubling, then halve the bracket.

    It is infinite if the target is not reached within the axis.
    """
    x = axis.snap(start)
    reached = power_at(x) >= target
    while True:
        following = axis.snap(x / 2 if reached else x * 2)
        if following == x:
            return x if reached else math.inf
        if (power_at(following) >= target) != reached:
            break
        x = following
    low, high = sorted((x, following))
    for _ in range(halvings):
        middle = math.sqrt(low * high)
        low, high = (low, middle) if power_at(axis.snap(middle)) >= target else (middle, high)
    return math.sqrt(low * high)


def probes_around(
    power_at: Callable[[float], Power], target: float, axis: Axis, start: float
) -> list[Power]:
    """Rising probes, from clearly under the target to clearly over it if the axis allows."""

    def extend(x: float, direction: int, clear: Callable[[Power], bool]) -> None:
        ratio = axis.step
        while not clear(probes[x]) and (following := axis.snap(x * ratio**direction)) != x:
            x, ratio = following, ratio**1.25  # a bad start must not cost many probes
            probes[x] = power_at(x)

    first = sorted({axis.snap(start * axis.step**side) for side in (-0.5, 0.5)})
    probes = {x: power_at(x) for x in first}
    extend(first[-1], 1, lambda probe: probe.low > target)
    extend(first[0], -1, lambda probe: probe.high < target)
    return [probes[x] for x in sorted(probes)]


def crossing(probes: list[Power], curve: str, target: float, axis: Axis, n_trials: int) -> float:
    """Where the probes' `curve` reaches the target, or infinity if it never does.

    Between probes, the normal score of the power is taken to be a line in the log of the axis.
    """
    places = np.array([getattr(probe, axis.name) for probe in probes], float)
    powers = np.maximum.accumulate([getattr(probe, curve) for probe in probes])
    if powers[-1] < target:
        return math.inf
    if powers[0] >= target:
        return axis.snap(float(places[0]))
    margin = min(0.5 / n_trials, target / 2)
    scores = ndtri(powers.clip(margin, 1 - margin))
    return axis.snap(math.exp(np.interp(ndtri(target), scores, np.log(places))))
