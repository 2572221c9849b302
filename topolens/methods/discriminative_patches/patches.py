"""Sections 4.3 and 4.4: 140 overlapping patches, each with 6 colour and 60 Gabor statistics."""

from itertools import chain

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from topolens.features.gabor import gabor_magnitudes
from topolens.features.pixels import box, grey, resize
from topolens.methods.evidence import Region
from topolens.types import Array

HEIGHT, WIDTH = 240, 320
SIDE, STEP = 60, 20
ROWS, COLUMNS = (HEIGHT - SIDE) // STEP + 1, (WIDTH - SIDE) // STEP + 1
PATCHES = ROWS * COLUMNS


def describe_patches(pixels: Array) -> Array:
    """Return (140, 66): the means of red, green, blue and 30 Gabor magnitudes, then deviations."""
    image = resize(pixels, HEIGHT, WIDTH)
    colours = (image[..., channel].astype(np.float32) for channel in range(3))
    blocks = np.array(
        [
            [resize(power, HEIGHT // STEP, WIDTH // STEP) for power in (plane, plane * plane)]
            for plane in chain(colours, gabor_magnitudes(grey(image)))
        ]
    )  # the means of 20 x 20 blocks, of which a patch covers 3 x 3
    windows = sliding_window_view(blocks, (SIDE // STEP, SIDE // STEP), axis=(2, 3))
    mean, square = windows.mean(axis=(-2, -1)).reshape(len(blocks), 2, PATCHES).transpose(1, 2, 0)
    return np.hstack([mean, np.sqrt(np.maximum(square - mean**2, 0))])


def log_centre_weights(strength: float) -> Array:
    """The log of each patch's Gaussian centre weight, with the image's edges at -1 and 1."""
    row, column = np.divmod(np.arange(PATCHES), COLUMNS)
    x, y = (2 * STEP * column + SIDE) / WIDTH - 1, (2 * STEP * row + SIDE) / HEIGHT - 1
    weights: Array = -0.5 * strength * (x**2 + y**2)
    return weights


def patch_region(patch: int) -> Region:
    row, column = divmod(patch, COLUMNS)
    return Region(
        outline=box(column * STEP / WIDTH, row * STEP / HEIGHT, SIDE / WIDTH, SIDE / HEIGHT)
    )
