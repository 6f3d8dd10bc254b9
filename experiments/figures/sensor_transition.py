"""The sensors' transition: the risk falls once times x rho is a small multiple of log(sensors)."""

import math

import numpy as np
from matplotlib.figure import Figure

from sparsepca_detect.problems import sensors
from sparsepca_detect.problems.combinatorial import KSets
from sparsepca_detect.problems.sensors import statistics

RHO = 0.4
FEW, K = 40, 3


def _best_threshold(noise, signal):
    cuts = np.concatenate([noise, signal])[:, None]
    return cuts[np.argmin((noise > cuts).mean(axis=1) + (signal <= cuts).mean(axis=1)), 0]


def _risk(statistic, times, count):
    """Each half of the draws is judged at the threshold that is best for the other half."""
    family, rng = statistic.family, np.random.default_rng(0)

    def value(rho):
        X, _ = sensors.sample_sensors(times, family.n, family, rho, random_state=rng)
        return statistic.bounds(np.ascontiguousarray(X.T), None)[0]

    halves = np.array([[[value(rho) for _ in range(count // 2)] for rho in (0, RHO)] for _ in "ab"])
    cuts = [_best_threshold(*half) for half in halves[::-1]]
    return np.mean(
        [(h[0] > c).mean() + (h[1] <= c).mean() for h, c in zip(halves, cuts, strict=True)]
    )


def _by_test(lengths, count):
    family = KSets(FEW, K)
    tests = {
        "scan": lambda times: statistics.Scan(family),
        "largest correlation": lambda times: statistics.LargestCorrelation(family),
        "clique": lambda times: statistics.CorrelationClique(family, times, None),
        "global sum": lambda times: statistics.GlobalSum(family),
    }
    return {
        "times": lengths,
        "tests": {
            name: [_risk(make(d), d, count) for d in lengths] for name, make in tests.items()
        },
        "optimal": [
            sensors.optimal_risk(d, FEW, K, RHO, n_draws=count // 2, random_state=0).value
            for d in lengths
        ],
        "bound": [sensors.risk_lower_bound(d, FEW, K, RHO) for d in lengths],
    }


def _by_scale(n, multiples, count):
    lengths = [round(multiple * math.log(n) / RHO) for multiple in multiples]
    return {
        "scaled": [d * RHO / math.log(n) for d in lengths],
        "scan": [_risk(statistics.Scan(KSets(n, K)), d, count) for d in lengths],
        "bound": [sensors.risk_lower_bound(d, n, K, RHO) for d in lengths],
    }


def simulate(quick):
    lengths = [4, 8] if quick else [3, 5, 8, 12, 20, 30, 45, 65, 90, 130, 180]
    multiples = [1, 2] if quick else [0.3, 0.6, 1, 1.7, 3, 4.5, 6.5, 9, 13, 18]
    count = 4 if quick else 1000
    return {
        "tests": _by_test(lengths, count),
        "scales": {n: _by_scale(n, multiples, count // 2 + 2) for n in (25, 125, 625)},
    }


def draw(numbers):
    figure = Figure(figsize=(10, 5), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    few = numbers["tests"]
    for name, risks in few["tests"].items():
        left.plot(few["times"], risks, marker="o", ms=3, label=name)
    left.plot(few["times"], few["optimal"], "k", marker="o", ms=3, label="optimal test")
    left.plot(few["times"], few["bound"], "k--", label="lower bound")
    left.set(
        title=f"{K} of {FEW} sensors", xlabel="times, d", ylabel="risk: false alarms plus misses"
    )
    for number, (n, curves) in enumerate(numbers["scales"].items()):
        color = f"C{4 + number}"
        right.plot(curves["scaled"], curves["scan"], color, marker="o", ms=3, label=f"scan, n={n}")
        right.plot(curves["scaled"], curves["bound"], color, ls="--", label=f"lower bound, n={n}")
    right.set(title=f"{K} of n sensors", xlabel=r"$d\,\rho\,/\,\log n$")
    for ax, ticks in (left, [3, 10, 30, 100]), (right, [0.3, 1, 3, 10]):
        ax.set_xscale("log")
        ax.set_xticks(ticks, ticks)
        ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.15), ncols=3, fontsize="small")
    figure.suptitle(rf"A common signal with $\rho$ = {RHO}")
    return figure
