"""Max pooling over a spatial pyramid of 1 + 4 + 16 cells (Lazebnik, Schmid and Ponce, 2006)."""

from collections.abc import Iterator

import numpy as np

from topolens.types import Array

SIDES = (1, 2, 4)
CELLS = sum(side**2 for side in SIDES)


def max_pool(grid: Array) -> Array:
    """Pool (rows, columns, channels) into (21, channels), coarsest level first."""
    return np.stack([grid[cell].max(axis=(0, 1)) for cell in _cells(*grid.shape[:2])])


def max_places(grid: Array) -> Array:
    """Where each value of `max_pool` comes from, as ``row * columns + column``."""
    rows, columns, channels = grid.shape
    places = np.arange(rows * columns).reshape(rows, columns)
    return np.stack(
        [
            places[cell].ravel()[grid[cell].reshape(-1, channels).argmax(axis=0)]
            for cell in _cells(rows, columns)
        ]
    )


def _cells(rows: int, columns: int) -> Iterator[tuple[slice, slice]]:
    for side in SIDES:
        for row, column in np.ndindex(side, side):
            yield _part(rows, row, side), _part(columns, column, side)


def _part(length: int, index: int, parts: int) -> slice:
    """Rounds outwards, so that no part is empty."""
    return slice(length * index // parts, -(-length * (index + 1) // parts))
