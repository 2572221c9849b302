"""Section 4.5: rank patches by how much likelier they are in their class than in the others."""

import numpy as np

from topolens.features.codebook import learn_codebook, nearest_words, squared_distances
from topolens.parallel import map_threads
from topolens.types import Array, Progress, quiet

REFERENCE_PATCHES = 10_000


def log_density(points: Array, reference: Array, bandwidth: float) -> Array:
    """The log of the Parzen estimate at `points`, with a Gaussian on each `reference` point."""
    exponents = squared_distances(points, reference)
    exponents /= -2 * bandwidth**2
    peak = exponents.max(axis=1, keepdims=True)
    exponents -= peak
    np.maximum(exponents, -60, out=exponents)  # denormal numbers are slow
    volume = points.shape[1] * np.log(bandwidth * np.sqrt(2 * np.pi))
    density: Array = peak[:, 0] + np.log(np.exp(exponents).mean(axis=1)) - volume
    return density


def log_likelihood_ratios(
    patches: Array, y: Array, bandwidth: float, seed: int, progress: Progress = quiet
) -> Array:
    """Return log L for `patches` (images, patches, features), without each one's own image.

    The densities rest on the same number of random patches from every image.
    """
    images, each, features = patches.shape
    random = np.random.default_rng(seed)
    drawn = max(1, REFERENCE_PATCHES // images)
    reference = np.stack([image[random.permutation(each)[:drawn]] for image in patches])

    def ratios(image: int) -> Array:
        own = (y == y[image]) & (np.arange(images) != image)
        if not own.any():
            return np.zeros(each)
        inside, outside = (
            log_density(patches[image], reference[rows].reshape(-1, features), bandwidth)
            for rows in (own, y != y[image])
        )
        ratio: Array = inside - outside
        return ratio

    return np.stack(map_threads(ratios, range(images), progress, "ranking patches"))


def top_patches(patches: Array, ranks: Array, count: int, varied: bool, seed: int) -> Array:
    """Choose up to `count` of one class's `patches` (patches, features), the highest first.

    The very highest are near copies of each other. With `varied`, the patches are clustered into
    `count` looks, and each look gives its highest.
    """
    order = np.argsort(-ranks, kind="stable")
    if not varied or count >= len(patches):
        return order[:count]
    drawn = np.random.default_rng(seed).permutation(len(patches))[: 20 * count]
    looks = nearest_words(patches, learn_codebook(patches[drawn], count, seed))
    return order[np.sort(np.unique(looks[order], return_index=True)[1])]
