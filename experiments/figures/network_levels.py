"""Each edge test's family-wise error where it is hardest to hold, and its power."""

import math

import numpy as np
from matplotlib.figure import Figure

from sparsepca_detect.networks import risk

LAWS = {"Gaussian": math.inf, "t(3)": 3}
TESTS = (
    ("pearson", "robust"),
    ("pearson", "jackknife"),
    ("pearson", "gaussian"),
    ("sign", "robust"),
    ("kendall", "robust"),
    ("spearman", "robust"),
    ("partial", "robust"),
    ("partial", "gaussian"),
)


def simulate(quick):
    p, trials = (4, (2, 2)) if quick else (50, (1_000, 50))
    neighbours = np.eye(p, k=1) + np.eye(p, k=-1)
    results = {law: {} for law in LAWS}
    for law, df in LAWS.items():
        for similarity, test in TESTS:
            if similarity == "spearman" and df < math.inf:
                continue
            choices = {"similarity": similarity, "test": test, "df": df, "random_state": 0}
            if similarity == "partial":
                choices["structure"] = "concentration"
                null, signal = np.eye(p), np.linalg.inv(np.eye(p) - 0.25 * neighbours)
            else:
                choices |= {
                    "structure": "threshold",
                    "threshold": 0.5,
                    "threshold_scale": "pearson",
                }
                null, signal = (rho + (1 - rho) * np.eye(p) for rho in (0.5, 0.7))
            level = risk(null, 100, n_trials=trials[0], **choices).family_wise_error_rate
            missed = risk(signal, 400, n_trials=trials[1], **choices).missed.mean()
            edges = p - 1 if similarity == "partial" else p * (p - 1) / 2
            results[law][f"{similarity}, {test}"] = [level, 1 - missed / edges]
    return results


def draw(numbers):
    figure = Figure(figsize=(10, 4.6), layout="constrained")
    axes, names = figure.subplots(1, 2, sharey=True), list(numbers["Gaussian"])
    titles = "Tables with a false edge (%), 100 rows", "True edges found (%), 400 rows"
    for column, (ax, title) in enumerate(zip(axes, titles, strict=True)):
        for shift, (law, results) in zip((-0.2, 0.2), numbers.items(), strict=True):
            places = [names.index(name) + shift for name in results]
            values = [100 * result[column] for result in results.values()]
            ax.bar_label(ax.barh(places, values, 0.4, label=law), fmt="%.1f", padding=2, size=8)
        ax.set(title=title, xlim=(0, 110))
    axes[0].axvline(5, color="0.5", linestyle="dotted", zorder=0, label="nominal level")
    axes[0].set_yticks(range(len(names)), names)
    axes[0].invert_yaxis()
    axes[0].legend(loc="center right")
    return figure
