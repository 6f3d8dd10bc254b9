"""The clique number of a random geometric graph against its dimension."""

import math

import numpy as np
from matplotlib.figure import Figure

from sparsepca_detect import MonteCarlo
from sparsepca_detect.graphs.cliques import maximum_clique
from sparsepca_detect.problems.geometric import cap_clique_size, simulate_clique_numbers
from sparsepca_detect.problems.planted_clique import sample_planted_clique

DIMENSIONS = (2, 3, 4, 6, 10, 16, 32, 64, 128, 256, 1024, 4096, 16384, 65536)


def _without_geometry(n, trials):
    def clique_number(rng):
        return maximum_clique(sample_planted_clique(n, 0, random_state=rng)[0]).upper

    return np.mean(MonteCarlo(random_state=0).map(clique_number, trials))


def simulate(quick):
    sizes, trials = ((20, 30), 2) if quick else ((100, 200, 400), 20)
    return {
        "sizes": sizes,
        "bounds": [
            [simulate_clique_numbers(n, d, n_trials=trials, random_state=d) for d in DIMENSIONS]
            for n in sizes
        ],
        "erdos_renyi": [_without_geometry(n, trials) for n in sizes],
    }


def draw(numbers):
    figure = Figure(figsize=(7, 4.4), layout="constrained")
    ax, bounds, sizes = figure.subplots(), np.array(numbers["bounds"]), numbers["sizes"]
    for n, found, limit in zip(sizes, bounds[..., 0], numbers["erdos_renyi"], strict=True):
        (line,) = ax.plot(DIMENSIONS, found.mean(axis=1), "o-", ms=4, label=f"n={n}")
        ax.fill_between(DIMENSIONS, found.min(axis=1), found.max(axis=1), alpha=0.15)
        ax.axhline(limit, color=line.get_color(), ls=":")
    ax.plot([], [], ":", color="0.3", label="without geometry")
    n, low = sizes[-1], DIMENSIONS[:4]
    ax.plot(low, [cap_clique_size(n, d) for d in low], "k--", lw=1, label=f"cap bound, n={n}")
    for power, label in enumerate([r"$\log n$", r"$\log^2 n$", r"$\log^3 n$"], 1):
        ax.axvline(math.log(n) ** power, color="0.8", lw=1, zorder=0)
        ax.text(1.08 * math.log(n) ** power, 0.95, label, transform=ax.get_xaxis_transform())
    ax.set(xscale="log", yscale="log", xlabel="dimension", ylabel="clique number")
    ticks = [10, 20, 50, 100]
    ax.set_yticks(ticks, map(str, ticks))
    proven = np.mean(bounds[..., 0] == bounds[..., 1])
    ax.set_title(
        f"edge chance 1/2; mean and range of {bounds.shape[2]} graphs; {proven:.0%} proven"
    )
    ax.legend(loc="upper right")
    return figure
