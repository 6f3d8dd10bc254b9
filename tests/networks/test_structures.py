import itertools

import networkx as nx
import numpy as np
import pytest
import rustworkx as rx

from experiments.benchmarks.networks import plain_planar_graph
from sparsepca_detect.networks import from_matrix, identify, planar


def weights_of(kind, p, rng):
    """Orders of edges that grow trees, rings, hubs, blocks and bipartite parts first."""
    noise, index = rng.random((p, p)), np.arange(p)
    groups, sides, points = (
        rng.integers(p // 4 + 1, size=p),
        rng.random(p) < 0.3,
        rng.random((p, 2)),
    )
    weights = {
        "noise": noise - 0.5,
        "ties": rng.integers(-1, 2, (p, p)).astype(float),
        "plane": -np.linalg.norm(points[:, None] - points, axis=2),
        "ring": noise + np.isin(abs(index[:, None] - index), (1, p - 1)),
        "hubs": np.outer(points[:, 0], points[:, 0]) + 0.05 * noise,
        "blocks": (groups[:, None] == groups) + 1.1 * noise,
        "bipartite": (sides[:, None] != sides) + 1.1 * noise,
        "tree": noise + (index[:, None] == (rng.random(p) * index).astype(int)),
    }[kind]
    return np.triu(weights, 1) + np.triu(weights, 1).T


KINDS = ["noise", "ties", "plane", "ring", "hubs", "blocks", "bipartite", "tree"]


def plain_tree(weights):
    parts, tree = nx.utils.UnionFind(), np.zeros(weights.shape, bool)
    for i, j in sorted(itertools.combinations(range(len(weights)), 2), key=lambda e: -weights[e]):
        if parts[i] != parts[j]:
            parts.union(i, j)
            tree[i, j] = tree[j, i] = True
    return tree


def check_filters(weights):
    tree, pmfg = from_matrix(weights, "mst"), from_matrix(weights, "pmfg")
    np.testing.assert_array_equal(tree.adjacency, plain_tree(weights))
    np.testing.assert_array_equal(pmfg.adjacency, plain_planar_graph(weights))
    assert pmfg.n_edges == max(3 * (len(weights) - 2), 1)
    assert pmfg.adjacency[tree.adjacency].all()


@pytest.mark.parametrize("kind", KINDS)
def test_tree_and_pmfg_equal_their_plain_constructions(rng, kind):
    for p in [*range(2, 15)] * 5 + [20, 30, 45]:
        check_filters(weights_of(kind, p, rng))


def test_pauses_do_not_change_the_pmfg(rng):
    # The budget is compiled in, so only a large graph pauses.
    p = int(np.sqrt(planar.WORK_BETWEEN_PAUSES / 30)) + 50
    weights = weights_of("plane", p, rng)
    adjacency = from_matrix(weights, "pmfg").adjacency
    assert adjacency.sum() == 6 * (p - 2)
    assert rx.is_planar(rx.PyGraph.from_adjacency_matrix(adjacency.astype(float)))
    for i, j in rng.choice(np.argwhere(np.triu(~adjacency & (weights > -0.1), 1)), 20):
        earlier = 1.0 * (adjacency & (weights > weights[i, j]))
        earlier[i, j] = earlier[j, i] = 1
        assert not rx.is_planar(rx.PyGraph.from_adjacency_matrix(earlier))


@pytest.mark.parametrize("similarity", ["pearson", "sign"])  # signs tie all the time
def test_structures_of_real_returns(data, similarity):
    returns = data.stock_returns()[0]
    pmfg = identify(returns, "pmfg", similarity=similarity)
    check_filters(pmfg.weights[:70, :70])
    assert pmfg.n_edges == 1350
    assert nx.is_planar(pmfg.graph)
    assert pmfg.adjacency[plain_tree(pmfg.weights)].all()
    graph = from_matrix(pmfg.weights[:150, :150], "threshold", threshold=0.64)
    assert len(graph.maximum_clique().variables) == max(map(len, nx.find_cliques(graph.graph)))


def test_negative_weights_stay_as_they_are():
    powers = 2.0 ** np.arange(5)
    graph = from_matrix(-(powers[:, None] + powers) / 100, "pmfg").graph
    expected = {(i, j): -(2**i + 2**j) / 100 for i, j in itertools.combinations(range(5), 2)}
    del expected[3, 4]
    assert nx.get_edge_attributes(graph, "weight") == expected


def test_zero_weights_are_edges_and_missing_ones_are_not():
    weights = np.zeros((4, 4))
    assert from_matrix(weights).graph.number_of_edges() == 3
    weights[3] = weights[:, 3] = np.nan
    for structure, n_edges in ("mst", 2), ("pmfg", 3):
        graph = from_matrix(weights, structure).graph
        assert (graph.number_of_edges(), graph.degree[3]) == (n_edges, 0)


def test_a_weight_at_the_threshold_is_no_edge():
    weights = [[1, 0.1 + 0.2, 0.31], [0.1 + 0.2, 1, -0.9], [0.31, -0.9, 1]]
    assert list(from_matrix(weights, "threshold", threshold=0.3).graph.edges) == [(0, 2)]


def test_concentration_graph_is_the_pattern_of_the_inverse():
    precision = np.eye(6) + 0.4 * (np.eye(6, k=1) + np.eye(6, k=-1))
    network = from_matrix(np.linalg.inv(precision), "concentration")
    assert sorted(network.graph.edges) == [(j, j + 1) for j in range(5)]
    np.testing.assert_allclose(network.edges["weight"], -0.4)


@pytest.mark.parametrize("kind", ["noise", "ties"])
def test_clique_and_independent_set_equal_brute_force(rng, kind):
    for _ in range(15):
        weights = weights_of(kind, 10, rng) + weights_of("noise", 10, rng) * (kind == "noise")
        network = from_matrix(weights, "threshold", threshold=0)
        for found, graph, sign in (
            (network.maximum_clique(), network.graph, 1),
            (network.maximum_independent_set(), nx.complement(network.graph), -1),
        ):
            merit = {
                tuple(sorted(group)): (len(group), sign * weights[np.ix_(group, group)].sum())
                for group in nx.find_cliques(graph)
            }
            assert found.proven
            assert merit[found.variables] == pytest.approx(max(merit.values()))


def test_a_search_out_of_budget_says_so(rng):
    network = from_matrix(weights_of("noise", 150, rng), "threshold", threshold=-0.4)
    with pytest.warns(UserWarning, match="unproven"):
        found = network.maximum_clique(max_work=1000)
    assert not found.proven
    assert 10 < len(found.variables) < found.upper
    assert nx.density(network.graph.subgraph(found.variables)) == 1


@pytest.mark.parametrize(
    ("matrix", "structure", "message"),
    [
        (np.ones((2, 3)), "mst", "square"),
        ([[1, 0.5], [0.4, 1]], "mst", "not symmetric.*0.5 and 0.4"),
        (np.ones((3, 3)), "concentration", "positive definite"),
    ],
)
def test_bad_matrices(matrix, structure, message):
    with pytest.raises(ValueError, match=message):
        from_matrix(matrix, structure)
