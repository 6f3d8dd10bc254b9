"""False alarms of the graph tests, and the clique search's success.

Run ``python -m experiments.graph_checks``.
"""

from functools import partial

import numpy as np

from sparsepca_detect import MonteCarlo
from sparsepca_detect.problems.communities import NULLS, detect_communities
from sparsepca_detect.problems.geometric import detect_geometry
from sparsepca_detect.problems.planted_clique import (
    METHODS,
    REDUCTIONS,
    detect_clique,
    sample_planted_clique,
)

N, TRIALS = 200, 400
HUBS = 15 * np.outer(*[np.arange(1, N + 1) ** -0.7] * 2)
CHANCES = {"density 0.5": 0.5, "density 0.02": 0.02, "unequal degrees": HUBS / (1 + HUBS)}


def _alarms(test, chances, rng):
    upper = np.triu(rng.random((N, N)) < chances, 1)
    return test(upper | upper.T, n_draws=19, n_jobs=1, random_state=rng).detected


def _recovers(k, rng):
    adjacency, members = sample_planted_clique(1000, 32, random_state=rng)
    result = detect_clique(adjacency, k, n_jobs=1, random_state=rng)
    return result.detected and np.array_equal(result.support, members)


def _tests():
    """Each test's name, its function, and the graphs to try it on."""
    for option, names in ("method", METHODS), ("reduction", REDUCTIONS):
        for name in names:
            known = {"density": 0.5} if name == "edges" else {}
            yield name, partial(detect_clique, k=14, **{option: name}, **known), ["density 0.5"]
    yield "signed triangles", detect_geometry, ["density 0.5", "density 0.02"]
    for null in NULLS:
        graphs = ["density 0.02", "unequal degrees"]
        yield f"communities, {null} null", partial(detect_communities, null=null), graphs


def main():
    engine = MonteCarlo(random_state=0)
    print(f"Detections at the 5% level in {TRIALS} graphs of {N} vertices, with nothing planted")
    for name, test, graphs in _tests():
        for graph in graphs:
            alarms = engine.branch(name + graph).map(partial(_alarms, test, CHANCES[graph]), TRIALS)
            print(f"  {name}, {graph}: {np.mean(alarms):.1%}", flush=True)
    print("Cliques of 32 among 1,000 vertices that the default detects and recovers exactly")
    for k, trials in (32, 400), (None, 100):
        print(f"  k={k}: {sum(engine.map(partial(_recovers, k), trials))} of {trials}")


if __name__ == "__main__":
    main()
