from itertools import permutations
from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.mining.oracle import clique, connected_graphs, edge_set, small_graphs, star
from topolens.errors import InvalidInputError
from topolens.mining.graphs import GraphSet, Pattern
from topolens.mining.matcher import Matcher
from topolens.mining.miner import mine


def graphlet(graph, pattern, images):
    """The vertices and edges that the pattern covers, or None if it does not fit there."""
    edges = edge_set((images[a], images[b], label) for a, b, label in pattern.edges)
    labels = tuple(graph.vertices[vertex] for vertex in images)
    if labels == pattern.vertices and edges <= edge_set(graph.edges):
        return frozenset(images), edges
    return None


@given(st.lists(small_graphs(edges=13), max_size=3), st.lists(connected_graphs(5), max_size=6))
def test_the_matcher_agrees_with_brute_force(graphs, patterns):
    packed = GraphSet.of(graphs)
    patterns += mine(packed, 1, max_vertices=5).patterns[::40]
    result = Matcher(patterns).match(packed)
    found = []
    for g, p, row in zip(result.graph, result.pattern, result.vertices, strict=True):
        size = len(patterns[p].vertices)
        assert np.all(row[size:] == -1)
        images = (row[:size] - packed.vertex_starts[g]).tolist()
        found.append((g, p, graphlet(graphs[g], patterns[p], images)))
    assert found == sorted(found, key=lambda row: row[:2])
    assert len(found) == len(set(found))
    assert set(found) == {
        (g, p, covered)
        for g, graph in enumerate(graphs)
        for p, pattern in enumerate(patterns)
        for images in permutations(range(len(graph.vertices)), len(pattern.vertices))
        if (covered := graphlet(graph, pattern, images))
    }


@given(st.lists(small_graphs(), max_size=4))
def test_graphlets_lie_in_the_supporting_graphs(graphs):
    packed = GraphSet.of(graphs)
    mined = mine(packed, 1, max_vertices=4)
    result = Matcher(mined.patterns).match(packed)
    for pattern in range(len(mined)):
        assert set(result.graph[result.pattern == pattern]) == set(mined.graphs(pattern))


def test_symmetric_patterns_count_once_per_subgraph():
    result = Matcher([clique(1), clique(5), star(4)]).match(GraphSet.of([clique(12)]))
    assert np.bincount(result.pattern).tolist() == [12, comb(12, 5), 12 * comb(11, 4)]
    assert result.vertices.dtype == np.int32


def test_patterns_must_be_in_connected_order():
    with pytest.raises(InvalidInputError, match="touches no earlier"):
        Matcher([Pattern((0, 0, 0), ((0, 2, 0), (1, 2, 0)))])
