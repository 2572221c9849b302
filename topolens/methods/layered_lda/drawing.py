"""Draw topics as edges: each word is a stroke in its cell, as bright as it is likely."""

import numpy as np
from PIL import Image

from topolens.features.sift import CELL, ORIENTATIONS, PATCH
from topolens.methods.layered_lda.layers import STEP, WINDOW, WINDOW_PIXELS
from topolens.types import Array

ZOOM = 3
COLUMNS = 16
GAP = 2


def draw_bottom(topics: Array) -> Image.Image:
    """Draw topics (topics, 128), in rows of 16."""
    return _sheet(_descriptor_tiles(topics) ** 1.5)


def draw_top(composed: Array) -> Image.Image:
    """Draw topics (topics, 16 * 128), each descriptor at its place in the window."""
    places = composed.reshape(len(composed), WINDOW, WINDOW, -1)
    tiles = np.zeros((len(composed), WINDOW_PIXELS * ZOOM, WINDOW_PIXELS * ZOOM), dtype=np.float32)
    for down, right in np.ndindex(WINDOW, WINDOW):
        top, left = down * STEP * ZOOM, right * STEP * ZOOM
        part = tiles[:, top : top + PATCH * ZOOM, left : left + PATCH * ZOOM]
        np.maximum(part, _descriptor_tiles(places[:, down, right]), out=part)
    return _sheet(tiles**2)


def _descriptor_tiles(topics: Array) -> Array:
    """Return (topics, pixels, pixels). An edge runs across its gradient."""
    y, x = np.indices((CELL * ZOOM, CELL * ZOOM)) - (CELL * ZOOM - 1) / 2
    angles = np.arange(ORIENTATIONS)[:, None, None] * (2 * np.pi / ORIENTATIONS)
    strokes = np.maximum(1.2 - np.abs(x * np.cos(angles) + y * np.sin(angles)), 0).clip(max=1)
    cells = topics.reshape(len(topics), PATCH // CELL, PATCH // CELL, ORIENTATIONS, 1, 1)
    drawn: Array = (cells * strokes.astype(np.float32)).max(axis=3)
    return drawn.transpose(0, 1, 3, 2, 4).reshape(len(topics), PATCH * ZOOM, PATCH * ZOOM)


def _sheet(tiles: Array) -> Image.Image:
    tiles = tiles / tiles.max(axis=(1, 2), keepdims=True)
    columns = min(COLUMNS, len(tiles))
    margins = ((0, -len(tiles) % columns), (GAP, GAP), (GAP, GAP))
    framed = np.pad((tiles * 255).astype(np.uint8), margins, constant_values=96)
    side = framed.shape[1]
    rows = framed.reshape(-1, columns, side, side).transpose(0, 2, 1, 3)
    return Image.fromarray(rows.reshape(-1, columns * side))
