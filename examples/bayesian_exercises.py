"""Four exercises in Bayes' rule, each answered by a formula and checked by simulation.

Run ``python examples/bayesian_exercises.py``. It fails if a simulation contradicts its formula.
Each exercise yields a question, its exact answer, and independent trials with that mean.
"""

import sys

import numpy as np

from sparsepca_detect.problems import communities

TRIALS = 200_000
MOST_STANDARD_ERRORS = 4


def coins(rng, w=0.3):
    """Three tosses of a fair coin, with chance w, or else of one that shows 0 or 2 heads."""
    fair = rng.random(TRIALS) < w
    first, second, third = rng.random((3, TRIALS)) < 0.5
    first = np.where(fair, first, second ^ third)
    agree, even = second == third, ~(first ^ second ^ third)
    yield "Fair coin: P(first is heads | the others agree) = 1/2", 1 / 2, first[fair & agree]
    yield "Zero-parity coin: the same = 0", 0, first[~fair & agree]
    yield "Unknown coin: the same = w/2", w / 2, first[agree]
    yield "P(fair | even number of heads) = w/(2-w)", w / (2 - w), fair[even]
    yield "P(fair | odd number of heads) = 1", 1, fair[~even]


def channel(rng, p=0.2, e=0.1):
    """A bit is 1 with chance p, and the channel flips it with chance e."""
    sent = rng.random(TRIALS) < p
    received = sent ^ (rng.random(TRIALS) < e)
    one = p * (1 - e) + (1 - p) * e
    yield "Channel: P(1 received) = p(1-e) + (1-p)e", one, received
    yield "P(1 sent | 1 received) = p(1-e) / that", p * (1 - e) / one, sent[received]


def block_model(rng, n=4, p=0.7, q=0.2):
    """Two clusters of n vertices, with edge chances p inside and q across.

    The sampler shuffles the vertices, so 0 and 1 are a random pair.
    """
    graphs = (communities.sample_block_model(n, p, q, random_state=rng) for _ in range(3000))
    pairs = [(adjacency[0, 1], clusters[0] == clusters[1]) for adjacency, clusters in graphs]
    joined, mates = np.array(pairs, bool).T
    edge, same = communities.edge_probability(n, p, q), communities.same_cluster_posterior(n, p, q)
    yield "Block model: P(edge) = ((n-1)p + nq) / (2n-1)", edge, joined
    yield "P(same cluster | edge) = (n-1)p / ((n-1)p + nq)", same, mates[joined]


def classifier(rng, p=0.3, threshold=5.0):
    """A point is positive with chance p, and lies uniformly within 1 of the threshold, on its side.

    From one point x the learner estimates x - p if it is positive, and x + 1 - p if not.
    """
    positive = rng.random((2, TRIALS)) < p
    training, new = threshold + rng.random((2, TRIALS)) - ~positive
    estimate = np.where(positive[0], training - p, training + 1 - p)
    wrong, error = (new > estimate) != positive[1], p * (1 - p) / 2
    yield "Classifier: error after a negative point = p(1-p)/2", error, wrong[~positive[0]]
    yield "Error after a positive point = p(1-p)/2", error, wrong[positive[0]]
    yield "Error overall = p(1-p)/2", error, wrong


def agrees(exact, trials):
    standard_error = np.sqrt(exact * (1 - exact) / len(trials))
    return abs(trials.mean() - exact) <= MOST_STANDARD_ERRORS * standard_error


def main():
    rng = np.random.default_rng(0)
    print(f"{'':56}{'exact':>7}{'simulated':>11}")
    for exercise in coins, channel, block_model, classifier:
        for question, exact, trials in exercise(rng):
            print(f"{question:56}{exact:7.4f}{trials.mean():11.4f}")
            if not agrees(exact, trials):
                sys.exit("The simulation contradicts this formula.")


if __name__ == "__main__":
    main()
