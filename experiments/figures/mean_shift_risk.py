"""The optimal risk of combinatorial mean testing against mu, between its bounds."""

import numpy as np
from matplotlib.figure import Figure

from sparsepca_detect.problems import combinatorial as problem

LOOKS = {
    "optimal test, simulated": {"color": "k", "marker": "o", "ms": 3},
    "scan, simulated": {"color": "C1", "marker": "s", "ms": 3},
    "averaging, exact": {"color": "C0"},
    "scan, upper bound": {"color": "C1", "ls": ":"},
    "overlap lower bound": {"color": "C2", "ls": "--"},
    "negative-association lower bound": {"color": "C3", "ls": ":"},
    "revealed-set lower bound": {"color": "0.5", "ls": "--"},
}
FORMULAS = {
    "averaging, exact": problem.averaging_risk,
    "scan, upper bound": problem.scan_risk_bound,
    "overlap lower bound": problem.overlap_bound,
    "revealed-set lower bound": problem.revealed_set_bound,
}
SIMULATED = {"optimal test, simulated": problem.optimal_risk, "scan, simulated": problem.scan_risk}


def _curves(family, largest, points, n_draws):
    formulas = dict(FORMULAS)
    if family.negatively_associated:
        formulas["negative-association lower bound"] = problem.negative_association_bound
    fine, coarse = np.linspace(0, largest, 8 * points), np.linspace(0, largest, points)
    curves = {name: [fine, [risk(family, mu) for mu in fine]] for name, risk in formulas.items()}
    for name, risk in SIMULATED.items():
        risks = [risk(family, mu, n_draws=n_draws, random_state=0) for mu in coarse]
        curves[name] = [coarse, *np.transpose(risks)]
    return curves


def simulate(quick):
    panels = {
        "10-sets of 1,000": (problem.KSets(1000, 10), 5),
        "Paths across a 20 x 20 grid": (problem.GridPaths(20, 20), 2.5),
        "Spanning trees on 30 vertices": (problem.SpanningTrees(30), 4),
        "Perfect matchings of 12 x 12": (problem.PerfectMatchings(12), 4),
    }
    effort = (3, 4) if quick else (17, 1000)
    return {title: _curves(*panel, *effort) for title, panel in panels.items()}


def draw(numbers):
    figure = Figure(figsize=(9, 7), layout="constrained")
    axes = figure.subplots(2, 2, sharey=True).ravel()
    for ax, (title, curves) in zip(axes, numbers.items(), strict=True):
        for name in filter(curves.__contains__, LOOKS):
            mu, risk, *error = curves[name]
            ax.errorbar(
                mu, risk, 2 * np.array(error[0]) if error else None, label=name, **LOOKS[name]
            )
        ax.set(title=title, xlabel=r"$\mu$", ylim=(-0.02, 1.03))
    figure.supylabel("risk: false alarms plus misses", fontsize="medium")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure
