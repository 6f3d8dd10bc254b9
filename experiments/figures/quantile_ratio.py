"""The 5% quantile under the alternative over the 95% quantile under the null."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure

from sparsepca_detect import MonteCarlo, solve
from sparsepca_detect.planning.study import SpikedDraw

METHODS = {"sdp": "SDP", "mdp": "MDP", "spectral": "largest eigenvalue"}


def _statistics(draw_table, rng):
    columns = draw_table(rng)
    A = columns @ columns.T
    return [solve(A, draw_table.k, method).value for method in METHODS]


def simulate(quick):
    n, p, k, trials = (100, 8, 2, 4) if quick else (500, 50, 5, 1000)
    engine, thetas = MonteCarlo(random_state=0), np.linspace(0.4, 0.75, 8)

    def quantiles(streams, theta, level):
        values = engine.branch(streams).map(
            partial(_statistics, SpikedDraw(n, p, k, theta)), trials
        )
        return np.quantile(values, level, axis=0)

    spiked = np.array([quantiles("spiked", theta, 0.05) for theta in thetas])
    title = f"n={n}, p={p}, k={k}, {trials:,} trials"
    return {"title": title, "thetas": thetas, "ratios": (spiked / quantiles("null", 0, 0.95)).T}


def draw(numbers):
    figure = Figure(figsize=(6, 4), layout="constrained")
    ax = figure.subplots()
    for label, ratios in zip(METHODS.values(), numbers["ratios"], strict=True):
        ax.plot(numbers["thetas"], ratios, "o-", ms=4, label=label)
    ax.axhline(1, color="0.5", ls=":", label="both errors at 5%")
    ax.set(xlabel=r"$\theta$", ylabel="5% spiked quantile / 95% null quantile")
    ax.set_title(numbers["title"])
    ax.legend()
    return figure
