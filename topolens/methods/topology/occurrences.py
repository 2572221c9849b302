"""Find a vocabulary's topologies in images, and say how strong each occurrence is."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import softmax

from topolens.methods.topology.batch import Batch
from topolens.methods.topology.codebook import assign
from topolens.methods.topology.discovery import Vocabulary
from topolens.mining.matcher import Graphlets
from topolens.types import Array
from topolens.vision.graph import RegionGraph

IMAGES_AT_ONCE = 500  # few enough that their occurrences take little memory


@dataclass(frozen=True)
class Occurrences:
    """Regions are numbered through all the images."""

    vocabulary: Vocabulary
    batch: Batch
    vectors: Array  # (regions, dimensions)
    codes: Array  # (regions,)
    graphlets: Graphlets

    @classmethod
    def find(cls, vocabulary: Vocabulary, graphs: list[RegionGraph], vectors: list[Array]) -> Self:
        batch, stacked = Batch(graphs), np.concatenate(vectors, dtype=np.float32)
        codes = assign(stacked, vocabulary.codebook)
        found = vocabulary.matcher.match(batch.coded([codes]))
        return cls(vocabulary, batch, stacked, codes, found)

    @cached_property
    def strengths(self) -> Array:
        """Per graphlet, its weakest region's area times the squared certainty of its code.

        So neither a large bystander nor a region that barely fits its code adds much.
        """
        certainty = softmax(self.vectors @ self.vocabulary.codebook.T, axis=1).max(axis=1)
        padded = np.append(self.batch.areas * certainty**2, np.float32(1))  # for the -1 that pads
        strengths: Array = padded[self.graphlets.vertices].min(axis=1, initial=1)
        return strengths

    def presence(self) -> Array:
        """Return (images, topologies): the square root of each one's summed strengths."""
        return np.sqrt(self.totals(self.strengths).astype(np.float32))

    def totals(self, values: Array | None = None) -> Array:
        """Return (images, topologies): the graphlets' summed `values`, or their number."""
        shape = len(self.batch.graphs), len(self.vocabulary.topologies)
        cells = self.graphlets.graph.astype(np.int64) * shape[1] + self.graphlets.pattern
        return np.bincount(cells, values, shape[0] * shape[1]).reshape(shape)

    def strongest(self) -> Array:
        """The row in `graphlets` of each topology's strongest occurrence in each image."""
        graph, pattern = self.graphlets.graph, self.graphlets.pattern  # sorted by both
        starts_run = (np.diff(graph, prepend=-1) != 0) | (np.diff(pattern, prepend=-1) != 0)
        run = np.cumsum(starts_run) - 1
        peaks = np.maximum.reduceat(self.strengths, np.flatnonzero(starts_run))
        rows = np.flatnonzero(self.strengths == peaks[run])
        first_of_ties: Array = rows[np.diff(run[rows], prepend=-1) != 0]
        return first_of_ties
