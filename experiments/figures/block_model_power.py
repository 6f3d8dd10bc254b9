"""The block-model test and its split, across the Kesten-Stigum threshold."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure

from sparsepca_detect import MonteCarlo
from sparsepca_detect.problems.communities import (
    block_probabilities,
    detect_communities,
    sample_block_model,
)

MEAN_DEGREE = 5
RATIOS = (0, 0.5, 0.75, 1, 1.15, 1.3, 1.5, 1.75, 2)


def _trial(vertices, ratio, rng):
    n = vertices // 2
    chances = block_probabilities(n, MEAN_DEGREE, ratio)
    adjacency, clusters = sample_block_model(n, *chances, random_state=rng)
    result = detect_communities(adjacency, n_draws=19, n_jobs=1, random_state=rng)
    return result.detected, abs(2 * np.mean(result.details["sides"] == clusters) - 1)


def simulate(quick):
    trials = {40: 1, 80: 1} if quick else {250: 200, 1000: 100, 4000: 60}
    engine = MonteCarlo(random_state=0)

    def means(vertices, ratio):
        streams = engine.branch(f"{vertices} {ratio}")
        return np.mean(streams.map(partial(_trial, vertices, ratio), trials[vertices]), axis=0)

    curves = [[means(vertices, ratio) for ratio in RATIOS] for vertices in trials]
    return {"trials": list(trials.items()), "curves": curves}


def draw(numbers):
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for column, label in enumerate(["power", "overlap of the split with the clusters"]):
        ax = panels[column]
        for (vertices, trials), curve in zip(numbers["trials"], numbers["curves"], strict=True):
            name = f"N={vertices:,} ({trials} graphs)"
            ax.plot(RATIOS, np.array(curve)[:, column], "o-", ms=4, label=name)
        ax.axvline(1, color="0.5", ls="-.", lw=1, label="Kesten-Stigum threshold")
        ax.set(xlabel=r"$(a - b)^2 \,/\, 2(a + b)$", ylabel=label)
    panels[0].axhline(0.05, color="0.5", ls=":")
    panels[1].legend(loc="upper left")
    figure.suptitle(f"mean degree {MEAN_DEGREE}, degree-preserving null, 5% level")
    return figure
