"""The region graphs of many images, end to end."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from topolens.mining.graphs import GraphSet, starts_of
from topolens.types import Array
from topolens.vision.graph import LEVEL_SIZES, RegionGraph


@dataclass(frozen=True)
class Batch:
    graphs: list[RegionGraph]

    @cached_property
    def starts(self) -> Array:
        """Where each image's regions begin, and where the last ones end."""
        return starts_of([len(graph.areas) for graph in self.graphs])

    @cached_property
    def areas(self) -> Array:
        """Each region's area, scaled so that an image's regions at all levels add up to 1."""
        shares: Array = np.concatenate([graph.areas for graph in self.graphs]) / len(LEVEL_SIZES)
        return shares

    def coded(self, codes: list[Array]) -> GraphSet:
        """One graph per image, its levels as separate components, labelled by `codes`."""
        edges = np.concatenate([graph.edges for graph in self.graphs])
        edge_starts = starts_of([len(graph.edges) for graph in self.graphs])
        unlabelled = np.zeros(len(edges), np.uint8)
        return GraphSet(np.concatenate(codes), self.starts, edges, unlabelled, edge_starts)
