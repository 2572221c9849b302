"""Score an image by its layout: one linear learner per topology, fitted jointly."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from topolens.methods.topology.batch import Batch
from topolens.methods.topology.codebook import assign
from topolens.methods.topology.discovery import Search, Vocabulary, discover
from topolens.methods.topology.ridge import Linear, fit_ridge
from topolens.types import Array
from topolens.vision.graph import RegionGraph

IMAGES_AT_ONCE = 1000


@dataclass(frozen=True)
class Layout:
    vocabulary: Vocabulary
    linear: Linear

    @classmethod
    def fit(
        cls,
        codebook: Array,
        graphs: list[RegionGraph],
        vectors: list[Array],
        y: Array,
        search: Search,
    ) -> Self:
        codes = [assign(own, codebook) for own in vectors]
        vocabulary = discover(codebook, Batch(graphs).coded(codes), y, search)
        features = presence(vocabulary, graphs, codes)
        penalty = float(features.var(axis=0).sum()) + 1e-3
        return cls(vocabulary, fit_ridge(features, y, penalty)[0])

    def features(self, graphs: list[RegionGraph], vectors: list[Array]) -> Array:
        codes = [assign(own, self.vocabulary.codebook) for own in vectors]
        return presence(self.vocabulary, graphs, codes)


def presence(vocabulary: Vocabulary, graphs: list[RegionGraph], codes: list[Array]) -> Array:
    """Return (images, topologies): the square root of each one's summed graphlet sizes."""
    count = len(vocabulary.topologies)
    covered = np.zeros((len(graphs), count), np.float32)
    for start in range(0, len(graphs), IMAGES_AT_ONCE):
        part = slice(start, start + IMAGES_AT_ONCE)
        batch = Batch(graphs[part])
        found = vocabulary.matcher.match(batch.coded(codes[part]))
        cells = found.graph.astype(np.int64) * count + found.pattern
        sums = np.bincount(cells, batch.covered(found.vertices), covered[part].size)
        covered[part] = sums.reshape(covered[part].shape)
    return np.sqrt(covered)
