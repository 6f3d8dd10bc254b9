"""The power of each test of a mean shift. Run ``python -m experiments.mean_shift_power``."""

from functools import partial

import click
import numpy as np

from sparsepca_detect.problems import combinatorial as problem
from sparsepca_solvers.table import greedy_in_table

FAMILIES = (
    problem.KSets(500, 4),
    problem.KSets(500, 60),
    problem.DisjointSets(500, 10),
    problem.Intervals(500, 10),
    problem.Stars(30),
    problem.GridPaths(15, 15),
    problem.SpanningTrees(30),
    problem.PerfectMatchings(12),
    problem.PerfectMatchings(25),
    problem.Cliques(20, 4),
    problem.Cliques(32, 10),
    problem.Bicliques(12, 12, 3, 3),
    problem.Bicliques(24, 24, 6, 6),
)
MULTIPLES = (0.7, 1.3)  # of the design shift, so that the default is never told the truth
TESTS = ("default", "ratio at the true shift", "scan", "averaging", "greedy on clones")


def _on_clones(k, rng, x):
    table = problem.clone_to_table(x, random_state=rng)
    return greedy_in_table(np.ascontiguousarray(table.T), np.array([k]))[0][0]


def powers(family, count):
    """At level 5%, for each of the `TESTS` and each of the `MULTIPLES`."""
    rng = np.random.default_rng(0)
    noises = rng.standard_normal((count, family.n))
    shifts = [multiple * family.design_shift for multiple in MULTIPLES]
    signals = {
        mu: [problem.sample_mean_shift(family, mu, random_state=rng)[0] for _ in noises]
        for mu in shifts
    }

    def power(statistic, shifts):
        threshold = np.quantile(list(map(statistic, noises)), 0.95)
        return [np.mean([statistic(x) > threshold for x in signals[mu]]) for mu in shifts]

    return [
        power(partial(family.log_likelihood_ratio, mu=family.design_shift), shifts),
        [power(partial(family.log_likelihood_ratio, mu=mu), [mu])[0] for mu in shifts],
        power(family.scan, shifts),
        power(np.sum, shifts),
        power(partial(_on_clones, family.size, rng), shifts),
    ]


@click.command()
@click.option("--vectors", default=1000, show_default=True, help="Of noise, and at each shift.")
def main(vectors):
    click.echo(f"| Family | Design shift | {' | '.join(TESTS)} |\n|---|--:|" + "--:|" * len(TESTS))
    for family in FAMILIES:
        cells = [" / ".join(f"{100 * p:.0f}" for p in pair) for pair in powers(family, vectors)]
        mark = ", approximate" if family.ratio_approximation else ""
        click.echo(f"| `{family}`{mark} | {family.design_shift:.2f} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
