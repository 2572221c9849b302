"""The two data types of mining: a set of labelled graphs, and a pattern sought in them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from topolens.types import Array


@dataclass(frozen=True, eq=False)
class GraphSet:
    """Undirected simple graphs with non-negative integer labels, stored end to end.

    Attributes
    ----------
    vertex_labels : (V,) array
    vertex_starts : (G + 1,) array
        Graph ``g`` owns the vertices from ``vertex_starts[g]`` up to ``vertex_starts[g + 1]``.
    edges : (E, 2) array
        Each edge once, as two vertex numbers that count from 0 within its graph.
    edge_labels : (E,) array
    edge_starts : (G + 1,) array
    """

    vertex_labels: Array
    vertex_starts: Array
    edges: Array
    edge_labels: Array
    edge_starts: Array

    def __len__(self) -> int:
        return len(self.vertex_starts) - 1

    @classmethod
    def of(cls, graphs: Iterable["Pattern"]) -> Self:
        """Pack graphs that are written out as patterns; these need not be connected."""
        graphs = list(graphs)
        edges = np.array([edge for graph in graphs for edge in graph.edges], np.int64)
        edges = edges.reshape(-1, 3)
        return cls(
            np.array([label for graph in graphs for label in graph.vertices], np.int64),
            starts_of([len(graph.vertices) for graph in graphs]),
            edges[:, :2],
            edges[:, 2],
            starts_of([len(graph.edges) for graph in graphs]),
        )


@dataclass(frozen=True, slots=True)
class Pattern:
    """A connected labelled graph in which each vertex after the first touches an earlier one.

    Attributes
    ----------
    vertices : the label of each vertex
    edges : ``(a, b, label)`` for each edge, where ``a`` and ``b`` are positions in `vertices`

    The miner and `canonical` list both in the order of the minimum DFS code, so two of their
    patterns are equal exactly when they are isomorphic.
    """

    vertices: tuple[int, ...]
    edges: tuple[tuple[int, int, int], ...] = ()


def starts_of(sizes: Array | list[int]) -> Array:
    """Where each run begins when runs of these sizes lie end to end, and where the last ends."""
    starts = np.zeros(len(sizes) + 1, np.int64)
    starts[1:] = np.cumsum(sizes)
    return starts
