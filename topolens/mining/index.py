"""Turn a graph set into the arrays that the search reads."""

from typing import NamedTuple

import numpy as np

from topolens.mining.arrays import adjacency, group_by, ranks
from topolens.mining.graphs import GraphSet, starts_of
from topolens.types import Array


class Index(NamedTuple):
    """The edges that can be part of a frequent pattern, by vertex and by kind.

    Vertices are numbered across all graphs. What the search uses as a subscript is unsigned,
    which spares numba its check for negative subscripts.
    """

    kinds: Array
    """(K, 3) lower vertex label, edge label and higher vertex label, in ascending order."""
    seed_starts: Array
    """(K + 1,) where each kind's rows begin in `seeds`."""
    seeds: Array
    """(S, 3) graph and both ends of each edge, lower label first; both ways if they are equal."""
    arc_starts: Array
    """(V + 1,) where each vertex's rows begin in `arcs`."""
    arcs: Array
    """(A, 2) target and kind."""
    most_vertices: int
    most_edges: int


def build_index(graphs: GraphSet, least_support: int, seeds: Array | None) -> Index:
    """Keep the kinds of edge that are among `seeds` and occur in `least_support` graphs."""
    labels = np.asarray(graphs.vertex_labels, np.int64)
    edge_labels = np.asarray(graphs.edge_labels, np.int64)
    edge_counts = np.diff(graphs.edge_starts)
    graph = np.repeat(np.arange(len(graphs), dtype=np.uint32), edge_counts)
    a, b = _ends(graphs, graph, labels)
    kind, count = _kinds(labels, a, edge_labels, b)
    starts, order = group_by(kind, count)
    example = order[starts[:-1]]
    kinds = np.column_stack([labels[a[example]], edge_labels[example], labels[b[example]]])

    new_graph = np.diff(graph[order], prepend=-1) != 0
    new_graph[starts[:-1]] = True
    wanted = np.diff(starts_of(new_graph)[starts]) >= least_support
    if seeds is not None:
        listed = {(min(x, y), label, max(x, y)) for x, y, label in np.asarray(seeds).tolist()}
        wanted &= np.array([tuple(triple) in listed for triple in kinds.tolist()], bool)

    kept = wanted[kind]
    renumbered = np.cumsum(wanted, dtype=np.int32) - 1
    arc_starts, targets, arc_kinds = adjacency(
        _columns(a[kept], b[kept]), renumbered[kind[kept]], len(labels)
    )
    copies = wanted * (1 + (kinds[:, 0] == kinds[:, 2]))
    edge = np.repeat(order, np.repeat(copies, np.diff(starts)))
    rows = _columns(graph[edge], a[edge], b[edge])
    second = np.flatnonzero(np.diff(edge, prepend=-1) == 0)
    rows[second, 1:] = rows[second, :0:-1]
    return Index(
        kinds[wanted],
        starts_of((copies * np.diff(starts))[wanted]),
        rows,
        arc_starts.astype(np.uint32),
        _columns(targets, arc_kinds),
        int(np.diff(graphs.vertex_starts).max(initial=0)),
        int(edge_counts.max(initial=0)),
    )


def _ends(graphs: GraphSet, graph: Array, labels: Array) -> tuple[Array, Array]:
    """Each edge's vertices, numbered across all graphs, the one with the lower label first."""
    offset = np.asarray(graphs.vertex_starts, np.uint32)[graph]
    a, b = np.asarray(graphs.edges, np.uint32).reshape(-1, 2).T + offset
    swap = labels[a] > labels[b]
    return np.where(swap, b, a), np.where(swap, a, b)


def _kinds(labels: Array, a: Array, edge_labels: Array, b: Array) -> tuple[Array, int]:
    """Rank the edges by lower vertex label, edge label and higher vertex label."""
    vertex_rank, vertex_ranks = ranks(labels)
    edge_rank, edge_ranks = ranks(edge_labels)
    half_kind, _ = ranks(vertex_rank[a] * edge_ranks + edge_rank)
    return ranks(half_kind * vertex_ranks + vertex_rank[b])


def _columns(*columns: Array) -> Array:
    return np.stack(columns, axis=1, dtype=np.uint32, casting="unsafe")
