"""Small random graphs, and brute-force answers that share no logic with the miner."""

from functools import cache
from itertools import combinations, permutations

from hypothesis import strategies as st

from topolens.mining.graphs import Pattern


@st.composite
def small_graphs(draw, vertices=6, edges=8):
    """A graph with few labels, so that symmetries are common. It may be disconnected or empty."""
    size = draw(st.integers(0, vertices))
    labels = st.sampled_from(draw(st.sampled_from([[0], [0, 3], [0, 3, 10**12]])))
    edge_labels = st.sampled_from(draw(st.sampled_from([[0], [0, 7]])))
    pairs = draw(st.permutations(list(combinations(range(size), 2))))
    return Pattern(
        tuple(draw(labels) for _ in range(size)),
        tuple(
            (*draw(st.permutations(pair)), draw(edge_labels))
            for pair in pairs[: edges - draw(st.integers(0, edges))]
        ),
    )


@st.composite
def connected_graphs(draw, vertices=6):
    """A random tree, each vertex hung on an earlier one, with further edges."""
    extra = draw(small_graphs(vertices, edges=2 * vertices).filter(lambda graph: graph.vertices))
    edges = {frozenset(edge[:2]): edge for edge in extra.edges}
    for vertex in range(1, len(extra.vertices)):
        earlier = draw(st.integers(0, vertex - 1))
        edges.setdefault(frozenset((earlier, vertex)), (earlier, vertex, 0))
    return Pattern(extra.vertices, tuple(edges.values()))


def clique(size):
    return Pattern((0,) * size, tuple((a, b, 0) for a, b in combinations(range(size), 2)))


def star(leaves):
    return Pattern((0,) * (leaves + 1), tuple((0, leaf + 1, 0) for leaf in range(leaves)))


def renumbered(graph, order):
    """The part of the graph on the vertices in `order`, numbered that way."""
    place = {vertex: position for position, vertex in enumerate(order)}
    return Pattern(
        tuple(graph.vertices[vertex] for vertex in order),
        tuple((place[a], place[b], label) for a, b, label in graph.edges),
    )


def edge_set(edges):
    return frozenset((min(a, b), max(a, b), label) for a, b, label in edges)


@cache
def shape(graph):
    """Equal for two graphs exactly when they are isomorphic."""
    labels = sorted(graph.vertices)
    return tuple(labels), min(
        tuple(sorted(edge_set(renumbered(graph, order).edges)))
        for order in permutations(range(len(labels)))
        if [graph.vertices[vertex] for vertex in order] == labels
    )


def connected_shapes(graph):
    """The shape of every connected set of edges."""
    shapes = set()
    for count in range(1, len(graph.edges) + 1):
        for edges in combinations(graph.edges, count):
            reached = set(edges[0][:2])
            for _ in edges:
                reached |= {v for edge in edges if reached & set(edge[:2]) for v in edge[:2]}
            if all(edge[0] in reached for edge in edges):
                part = renumbered(Pattern(graph.vertices, edges), sorted(reached))
                shapes.add(shape(Pattern(part.vertices, edge_set(part.edges))))
    return shapes


def holders(graphs):
    """The graphs that contain each shape."""
    found = {}
    for number, graph in enumerate(graphs):
        for key in connected_shapes(graph):
            found.setdefault(key, []).append(number)
    return found


def answer(mined):
    """A mining result in the form of `holders`."""
    found = {shape(p): mined.graphs(i).tolist() for i, p in enumerate(mined.patterns)}
    assert len(found) == len(mined.patterns), "a pattern was reported twice"
    assert mined.supports.tolist() == [len(graphs) for graphs in found.values()]
    return found
