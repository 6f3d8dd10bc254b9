"""A clique of 10 hidden among 50 vertices, and its recovery."""

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from sparsepca_detect.graphs.cliques import maximum_clique
from sparsepca_detect.problems.planted_clique import detect_clique, sample_planted_clique

N, K = 50, 10


def simulate(quick):
    noise = sample_planted_clique(N, 0, random_state=0)[0]
    planted, members = sample_planted_clique(N, K, random_state=0)  # the same noise
    result = detect_clique(planted, K, density=0.5, random_state=0)
    return {
        "noise": np.argwhere(np.triu(noise)),
        "planted": np.argwhere(np.triu(planted)),
        "by_chance": maximum_clique(noise).members,
        "members": members,
        "found": result.support,
        "pvalue": result.pvalue,
    }


def draw(numbers):
    figure = Figure(figsize=(10.5, 4), layout="constrained")
    angles = 2 * np.pi * np.arange(N) / N
    places = np.column_stack([np.cos(angles), np.sin(angles)])
    by_chance, found = numbers["by_chance"], numbers["found"]
    hits = len(set(found) & set(numbers["members"]))
    panels = (
        ("noise", by_chance, "C0", f"random graph: largest clique {len(by_chance)}"),
        ("planted", [], "C3", f"with a clique of {K} planted"),
        ("planted", found, "C3", f"found: {hits} of the {K}, p = {numbers['pvalue']:.3g}"),
    )
    for ax, (graph, clique, colour, title) in zip(figure.subplots(1, 3), panels, strict=True):
        edges = np.array(numbers[graph])
        inside = edges[np.isin(edges, clique).all(axis=1)]
        ax.add_collection(LineCollection(places[edges], colors="0.6", linewidths=0.35))
        ax.add_collection(LineCollection(places[inside], colors=colour, linewidths=1.3))
        ax.scatter(*places.T, s=12, color="0.2", zorder=3)
        ax.scatter(*places[clique].T, s=40, color=colour, zorder=4)
        ax.set(title=title, aspect="equal")
        ax.axis("off")
    figure.suptitle(f"{N} vertices, edge chance 1/2")
    return figure
