"""The region adjacency graphs (RAGs) of one image, at five levels."""

import zlib
from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit
from safetensors.numpy import load, save

from topolens.types import Array

LEVEL_SIZES = (32, 24, 16, 12, 8)


@dataclass(frozen=True)
class Pieces:
    """Superpixels and their geometry. Lengths and areas are in pixels of the square map."""

    map: Array  # (side, side) int16
    areas: Array  # (pieces,)
    centres: Array  # (pieces, 2) x and y, from 0 to 1
    borders: Array  # (pieces, pieces) length of the shared border
    perimeters: Array  # (pieces,) including the image's edge

    @classmethod
    def measure(cls, piece_map: Array) -> Self:
        return cls(piece_map, *_measure(piece_map, int(piece_map.max()) + 1))


@dataclass(frozen=True)
class RegionGraph:
    """Regions are numbered through all levels, finest first; edges stay within a level."""

    levels: Array  # (regions,) uint8
    areas: Array  # (regions,) share of the image
    centres: Array  # (regions, 2) x and y, from 0 to 1
    edges: Array  # (edges, 2) uint8, the lower region first
    borders: Array  # (edges,) shared border, in image sides
    descriptors: Array  # (regions, dimensions) int8
    whole: Array  # (dimensions,) float16, for the image as a whole
    members: Array  # (levels, pieces) uint8, the region that each piece belongs to
    packed_pieces: Array  # the map of pieces, compressed; see `piece_map`

    def piece_map(self) -> Array:
        """Return (side, side); ``members[level][piece_map()]`` is a level's map of regions."""
        flat = np.frombuffer(zlib.decompress(self.packed_pieces.tobytes()), "<i2")
        return flat.reshape(round(len(flat) ** 0.5), -1)

    def to_bytes(self) -> bytes:
        return bytes(save({name: np.ascontiguousarray(each) for name, each in vars(self).items()}))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(**load(data))


def number_regions(groups: Array) -> Array:
    """Turn any group names (levels, pieces) into region numbers that run through the levels."""
    level = np.arange(len(groups))[:, None]
    _, members = np.unique(groups + level * (groups.max() + 1), return_inverse=True)
    return members.reshape(groups.shape).astype(np.uint8)


def build_graph(pieces: Pieces, members: Array, descriptors: Array, whole: Array) -> RegionGraph:
    """Link the regions that touch. `descriptors` (regions, dimensions) lie between -1 and 1."""
    levels = np.empty(len(descriptors), np.uint8)
    levels[members] = np.arange(len(members))[:, None]
    first, second = np.nonzero(pieces.borders)
    pairs = members[:, first].astype(np.intp) * len(levels) + members[:, second]
    lengths = np.tile(pieces.borders[first, second], len(members))
    borders = np.bincount(pairs.ravel(), lengths, len(levels) ** 2).reshape(len(levels), -1)
    edges = np.argwhere(np.triu(borders, 1))
    areas = np.bincount(members.ravel(), np.tile(pieces.areas, len(members)))
    return RegionGraph(
        levels=levels,
        areas=(areas / pieces.map.size).astype(np.float32),
        centres=region_means(pieces.centres, pieces.areas, members),
        edges=edges.astype(np.uint8),
        borders=(borders[edges[:, 0], edges[:, 1]] / len(pieces.map)).astype(np.float32),
        descriptors=np.rint(np.clip(descriptors, -1, 1) * 127).astype(np.int8),
        whole=whole.astype(np.float16),
        members=members,
        packed_pieces=np.frombuffer(zlib.compress(pieces.map.astype("<i2").data, 1), np.uint8),
    )


@njit(cache=True, nogil=True, fastmath=True)
def region_means(values: Array, areas: Array, members: Array) -> Array:
    """Average `values` (pieces, dimensions) over each region, by area."""
    sums = np.zeros((members.max() + 1, values.shape[1]), np.float32)
    totals = np.zeros((len(sums), 1), np.float32)
    for level in members:
        for piece, region in enumerate(level):
            totals[region, 0] += areas[piece]
            for column in range(values.shape[1]):
                sums[region, column] += areas[piece] * values[piece, column]
    return sums / totals


@njit(cache=True, nogil=True)
def piece_means(image: Array, piece_map: Array, areas: Array) -> Array:
    """Average `image` (side, side, channels) over each piece."""
    sums = np.zeros((len(areas), image.shape[2]), np.float32)
    for y in range(len(image)):
        for x in range(len(image)):
            for channel in range(image.shape[2]):
                sums[piece_map[y, x], channel] += image[y, x, channel]
    return sums / areas.reshape(-1, 1)


@njit(cache=True, nogil=True)
def _measure(piece_map: Array, count: int) -> tuple[Array, Array, Array, Array]:
    side = len(piece_map)
    areas = np.zeros(count, np.float32)
    centres = np.zeros((count, 2), np.float32)
    borders = np.zeros((count, count), np.float32)
    rim = np.zeros(count, np.float32)
    for y in range(side):
        for x in range(side):
            piece = piece_map[y, x]
            areas[piece] += 1
            centres[piece, 0] += x + 0.5
            centres[piece, 1] += y + 0.5
            rim[piece] += (x == 0) + (y == 0) + (x == side - 1) + (y == side - 1)
            for other in (piece_map[y, max(x - 1, 0)], piece_map[max(y - 1, 0), x]):
                if other != piece:
                    borders[piece, other] += 1
                    borders[other, piece] += 1
    centres /= areas.reshape(-1, 1) * side
    return areas, centres, borders, rim + borders.sum(axis=1)
