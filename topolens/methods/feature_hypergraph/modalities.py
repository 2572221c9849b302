"""Six kinds of feature for one image, side by side in one row."""

from dataclasses import dataclass

import numpy as np

from topolens.features import whole_image
from topolens.features.codebook import bag_of_words, nearest_words
from topolens.features.pixels import fit_within, grey, resize
from topolens.features.sift import dense_sift, root_sift
from topolens.types import Array
from topolens.vision.decode import Picture

FIXED_SIZES = {"colour moments": 45, "HOG": 144, "LBP": 118, "Gabor": 60, "wavelets": 30}
SIDE = 256
GABOR_SIDE = 128
SIFT_STEP = 8


@dataclass(frozen=True)
class Features:
    """An image's features, or a table's row."""

    values: Array
    descriptors: Array | None = None  # an image's dense SIFT, which awaits the codebook

    def row(self, codebook: Array) -> Array:
        if self.descriptors is None:
            return self.values
        bag = bag_of_words(nearest_words(root_sift(self.descriptors), codebook), len(codebook))
        return np.concatenate([self.values, np.sqrt(bag)])


def describe(picture: Picture) -> Features:
    image = fit_within(grey(picture.pixels), SIDE, 32)
    values = [
        whole_image.colour_moments(picture.pixels),
        whole_image.hog(image),
        whole_image.local_binary_patterns(image),
        whole_image.gabor_energies(resize(image, GABOR_SIDE, GABOR_SIDE)),
        whole_image.wavelet_energies(image),
    ]
    descriptors = np.rint(dense_sift(image, SIFT_STEP).reshape(-1, 128) * 255).astype(np.uint8)
    return Features(np.concatenate(values, dtype=np.float32), descriptors)


def column_modalities(words: int) -> Array:
    """The modality of each column of an image's row."""
    return np.repeat([*FIXED_SIZES, "SIFT words"], [*FIXED_SIZES.values(), words])
