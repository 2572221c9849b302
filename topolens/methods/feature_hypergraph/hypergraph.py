"""Sections II-B and II-C: build the hypergraph by Algorithm 1, and cut it into partitions."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.linalg import eigh
from sklearn.cluster import KMeans

from topolens.methods.feature_hypergraph.entropy import shared_entropies
from topolens.parallel import batches, map_threads
from topolens.types import Array, Progress, quiet

Edge = tuple[int, ...]
BATCH = 20_000


@dataclass(frozen=True)
class Hypergraph:
    """Features, and sets of them weighted by their shared entropy."""

    vertices: int
    edges: dict[Edge, float]

    def adjacency(self) -> Array:
        """Equation 6, ``H W H^T``."""
        matrix = np.zeros((self.vertices, self.vertices))
        for edge, weight in self.edges.items():
            for first in edge:
                for second in edge:
                    matrix[first, second] += weight
        return matrix


def build_hypergraph(
    codes: Array, depth: int, minimum: float, per_feature: int, progress: Progress = quiet
) -> Hypergraph:
    """Algorithm 1 on `codes` (features, rows).

    A hyperedge needs `minimum` shared entropy and all its parents, which it then replaces. At
    each degree it must also be among the `per_feature` heaviest of one of its features.
    """
    level = _admit(codes, [(feature,) for feature in range(len(codes))], minimum, 1, progress)
    edges = dict(level)
    for _ in range(2, depth + 1):
        level = _admit(codes, _candidates(level, progress), minimum, per_feature, progress)
        edges |= level
        for edge in level:
            for parent in combinations(edge, len(edge) - 1):
                edges.pop(parent, None)
    return Hypergraph(len(codes), edges)


def _candidates(level: dict[Edge, float], progress: Progress) -> list[Edge]:
    """Join hyperedges that differ in their last vertex, if the other parents exist too."""
    endings = defaultdict(list)
    for edge in sorted(level):
        endings[edge[:-1]].append(edge[-1])
    candidates: list[Edge] = []
    for number, (stem, last) in enumerate(endings.items()):
        progress("joining hyperedges", number / len(endings))
        others = list(combinations(stem, len(stem) - 1)) if stem else []
        candidates += (
            stem + pair
            for pair in combinations(last, 2)
            if all(other + pair in level for other in others)
        )
    return candidates


def _admit(
    codes: Array, candidates: list[Edge], minimum: float, per_feature: int, progress: Progress
) -> dict[Edge, float]:
    if not candidates:
        return {}
    sets = np.array(candidates)
    parts = [sets[part] for part in batches(len(sets), BATCH)]
    shared = np.concatenate(
        map_threads(lambda part: shared_entropies(codes, part), parts, progress, "shared entropy")
    )
    passed = np.flatnonzero(shared >= minimum)
    passed = passed[np.argsort(-shared[passed], kind="stable")]
    members = sets[passed].ravel()
    order = np.argsort(members, kind="stable")  # by feature, heaviest hyperedge first
    rank = np.arange(len(order)) - np.searchsorted(members[order], members[order])
    kept = passed[np.unique(order[rank < per_feature] // sets.shape[1])]
    return {candidates[index]: float(shared[index]) for index in kept}


def partition(adjacency: Array, count: int, seed: int) -> Array:
    """Number each feature's partition by spectral clustering; there are at most `count`."""
    size = len(adjacency)
    if count >= size:
        return np.arange(size)
    links = adjacency - np.diag(adjacency.diagonal())
    # A faint link between all features keeps a stray few from using up a partition.
    links += max(0.05 * links.mean(), 1e-12)
    roots = np.sqrt(links.sum(axis=1))
    _, vectors = eigh(links / np.outer(roots, roots), subset_by_index=(size - count, size - 1))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12
    labels = KMeans(count, n_init=5, random_state=seed).fit_predict(vectors)
    numbers: Array = np.unique(labels, return_inverse=True)[1]
    return numbers
