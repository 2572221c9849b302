"""Bring pixels to the size and form that a feature expects."""

import cv2

from topolens.types import Array


def grey(pixels: Array) -> Array:
    """Turn (rows, columns, 3) RGB into (rows, columns) of the same type."""
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def resize(pixels: Array, rows: int, columns: int) -> Array:
    shrinking = rows * columns < pixels.shape[0] * pixels.shape[1]
    blend = cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
    return cv2.resize(pixels, (columns, rows), interpolation=blend)


def fit_within(pixels: Array, longest: int, shortest: int) -> Array:
    """Scale the longer side to `longest`, and stretch the other if it falls below `shortest`."""
    factor = longest / max(pixels.shape[:2])
    rows, columns = (max(shortest, round(side * factor)) for side in pixels.shape[:2])
    return resize(pixels, rows, columns)


def box(left: float, top: float, width: float, height: float) -> list[tuple[float, float]]:
    """The outline of a rectangle, as (x, y) corners."""
    right, bottom = left + width, top + height
    return [(left, top), (right, top), (right, bottom), (left, bottom)]
