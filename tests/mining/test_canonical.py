import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.mining.oracle import clique, connected_graphs, renumbered, shape, star
from topolens.errors import InvalidInputError
from topolens.mining.canonical import canonical
from topolens.mining.graphs import Pattern


@given(connected_graphs(vertices=10), st.data())
def test_the_order_of_vertices_and_edges_does_not_matter(graph, data):
    other = renumbered(graph, data.draw(st.permutations(range(len(graph.vertices)))))
    edges = data.draw(st.permutations([(b, a, label) for a, b, label in other.edges]))
    assert canonical(Pattern(other.vertices, tuple(edges))) == canonical(graph)


@given(connected_graphs())
def test_the_canonical_form_is_the_same_graph_in_connected_order(graph):
    result = canonical(graph)
    assert shape(result) == shape(graph)
    assert [b for a, b, _ in result.edges if a < b] == list(range(1, len(graph.vertices)))


@pytest.mark.parametrize("graph", [clique(15), star(40)])
def test_symmetric_patterns_are_not_walked_in_every_order(graph):
    assert canonical(renumbered(graph, range(len(graph.vertices))[::-1])) == canonical(graph)


@pytest.mark.parametrize(
    "pattern",
    [
        Pattern((), ()),
        Pattern((1, 1), ()),
        Pattern((1, 1), ((0, 2, 0),)),
        Pattern((1,), ((0, 0, 0),)),
        Pattern((1, 1), ((0, 1, 0), (1, 0, 0))),
    ],
)
def test_only_connected_simple_graphs_have_a_code(pattern):
    with pytest.raises(InvalidInputError, match="connected"):
        canonical(pattern)
