"""Trace a region as polygons in the unit square."""

from dataclasses import dataclass

import cv2
import numpy as np

from topolens.types import Array

TOLERANCE = 0.9  # pixels of the map by which a polygon may stray


@dataclass(frozen=True)
class Outline:
    outer: Array  # (points, 2) x and y
    holes: list[Array]
    centre: Array  # the point deepest inside


def trace(mask: Array) -> Outline:
    """Outline the one connected region that is true in the square `mask`."""
    side = len(mask)
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    box = np.zeros((height + 3, width + 3), np.uint8)
    box[1:-2, 1:-2] = mask[top : top + height, left : left + width]
    # Marking pixel corners instead of pixels makes the outlines of neighbours meet.
    corners = cv2.dilate(box, np.ones((2, 2), np.uint8))
    contours, tree = cv2.findContours(corners, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    origin = np.array([left - 1, top - 1])
    polygons = [(_simplify(contour)[:, 0] + origin) / side for contour in contours]
    outer = polygons.pop(int(tree[0, :, 3].argmin()))
    deepest = cv2.minMaxLoc(cv2.distanceTransform(box, cv2.DIST_L1, 3))[3]
    return Outline(outer, polygons, (origin + deepest + 0.5) / side)


def _simplify(contour: Array) -> Array:
    simple = cv2.approxPolyDP(contour, TOLERANCE, closed=True)
    return simple if len(simple) >= 3 else contour
