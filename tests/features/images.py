"""Generated images for the tests of the published methods."""

import cv2
import numpy as np


def texture(seed, rows=96, columns=128):
    """Blurred grey noise."""
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(rows, columns)), (0, 0), 2)
    return np.clip(128 + 50 * noise / noise.std(), 0, 255).astype(np.uint8)


def grating(frequency, angle, rows=96, columns=128):
    y, x = np.indices((rows, columns))
    wave = np.sin(2 * np.pi * frequency * (x * np.cos(angle) + y * np.sin(angle)))
    return np.rint(128 + 100 * wave).astype(np.uint8)


def shapes(kind, seed):
    """Scattered discs, crosses or bars, wide enough to keep the methods quick."""
    random = np.random.default_rng(seed)
    image = np.full((90, 300, 3), 60, dtype=np.uint8)
    for x, y in random.integers((10, 10), (290, 80), (30, 2)).tolist():
        white = (230, 230, 230)
        if kind == "discs":
            cv2.circle(image, (x, y), 6, white, -1)
        elif kind == "crosses":
            cv2.drawMarker(image, (x, y), white, cv2.MARKER_TILTED_CROSS, 14, 2)
        else:
            cv2.rectangle(image, (x - 2, y - 9), (x + 2, y + 9), white, -1)
    return image


def labelled_shapes(per_class, seed=0):
    labels = ["bars", "crosses", "discs"] * per_class
    return [shapes(kind, [seed, number]) for number, kind in enumerate(labels)], labels
