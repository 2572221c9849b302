"""The `dinov2` descriptor: regions merged and described by a pretrained network's patches."""

import os
import threading
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
from numba import njit
from platformdirs import user_cache_path
from safetensors.numpy import load_file, save

from topolens.files import write_atomically
from topolens.parallel import cores, is_alone, map_threads
from topolens.types import Array
from topolens.vision.graph import (
    LEVEL_SIZES,
    Pieces,
    RegionGraph,
    build_graph,
    number_regions,
    piece_means,
    region_means,
)
from topolens.vision.merging import merge_pieces
from topolens.vision.superpixels import SIDE
from topolens.vision.weights import load_weights

CACHE_FILE = "dinov2-small-1.safetensors"  # renumber when the graph or the offsets change
GRID = 16
COLOUR_WEIGHT = 1 / 128  # of 8-bit Lab against unit patch vectors, when merging
DESCRIPTOR_GAIN = 3.0  # spreads a unit vector's values over the stored range
OFFSET_IMAGES = 128
MOST_THREADS = 4  # for one image
_loading = threading.Lock()


class Network:
    """Runs an image on its caller's thread, or on several if it is the only one waiting."""

    def __init__(self, graph: bytes, offsets: Array | None = None) -> None:
        self._graph = graph
        self._sessions: dict[int, onnxruntime.InferenceSession] = {}
        self._opening = threading.Lock()
        # (patches, 384): what each position adds to a patch vector
        self.offsets = _position_offsets(self) if offsets is None else offsets

    def tokens(self, rgb: Array) -> Array:
        """Return (1 + patches, 384), the class token first."""
        patches = rgb.reshape(GRID, SIDE // GRID, GRID, -1).swapaxes(1, 2).reshape(1, GRID**2, -1)
        session = self._session(min(cores(), MOST_THREADS) if is_alone() else 1)
        tokens: Array = session.run(None, {"patches": patches})[0][0]
        return tokens

    def _session(self, threads: int) -> onnxruntime.InferenceSession:
        with self._opening:
            if threads not in self._sessions:
                options = onnxruntime.SessionOptions()
                options.intra_op_num_threads = threads
                options.add_session_config_entry("session.force_spinning_stop", "1")
                self._sessions[threads] = onnxruntime.InferenceSession(
                    self._graph, options, providers=["CPUExecutionProvider"]
                )
            return self._sessions[threads]


def describe(rgb: Array, lab: Array, pieces: Pieces) -> RegionGraph:
    network = load_network()
    tokens = network.tokens(rgb)
    whole = np.concatenate([_unit(tokens[0]), _unit(tokens[1:].mean(axis=0))])
    return segment(tokens[1:] - network.offsets, whole, lab, pieces)


def segment(patches: Array, whole: Array, lab: Array, pieces: Pieces) -> RegionGraph:
    """Merge pieces by their pooled patch vectors and their colour."""
    vectors = _unit(_pool(patches, pieces.map, len(pieces.areas)))
    colours = piece_means(lab, pieces.map, pieces.areas) * COLOUR_WEIGHT
    members = number_regions(merge_pieces(pieces, np.hstack([vectors, colours]), LEVEL_SIZES))
    descriptors = region_means(vectors, pieces.areas, members) * DESCRIPTOR_GAIN
    return build_graph(pieces, members, descriptors, whole)


def load_network() -> Network:
    """Return this process's network, building it into the cache folder on first use."""
    folder = os.environ.get("TOPOLENS_CACHE") or user_cache_path("topolens")
    with _loading:
        return _load(Path(folder) / CACHE_FILE)


@cache
def _load(path: Path) -> Network:
    if not path.exists():
        from topolens.vision.network import build_network

        graph = build_network(load_weights())
        offsets = Network(graph).offsets
        write_atomically(path, save({"graph": np.frombuffer(graph, np.uint8), "offsets": offsets}))
    stored = load_file(path)
    return Network(stored["graph"].tobytes(), stored["offsets"])


def _position_offsets(network: Network) -> Array:
    """Average the patch vectors of random discs, in which position says nothing of content.

    Left in, the offsets make codes stand for places in the frame rather than for materials.
    """

    def patches(seed: int) -> Array:
        random = np.random.RandomState(seed)  # the one generator whose stream never changes
        image = np.zeros((SIDE, SIDE, 3), np.uint8)
        for radius in np.sort(4 / random.uniform(0.03, 1, 600))[::-1]:
            centre = random.randint(-SIDE // 4, SIDE * 5 // 4, 2).tolist()
            cv2.circle(image, centre, int(radius), random.randint(0, 256, 3).tolist(), -1)
        return network.tokens(image)[1:]

    mean = np.mean(map_threads(patches, range(OFFSET_IMAGES)), axis=0)
    offsets: Array = mean - mean.mean(axis=0)
    return offsets


def _unit(vectors: Array) -> Array:
    result: Array = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return result


@njit(cache=True, nogil=True, fastmath=True)
def _pool(patches: Array, piece_map: Array, count: int) -> Array:
    """Sum, over each piece's pixels, the patch vectors interpolated bilinearly."""
    lower, upper_share = np.empty(SIDE, np.int64), np.empty(SIDE, np.float32)
    for pixel in range(SIDE):
        place = min(max((pixel + 0.5) * GRID / SIDE - 0.5, 0.0), GRID - 1.001)
        lower[pixel], upper_share[pixel] = int(place), place - int(place)
    shares = np.zeros((count, GRID * GRID), np.float32)
    for y in range(SIDE):
        for x in range(SIDE):
            piece, patch = piece_map[y, x], lower[y] * GRID + lower[x]
            down, right = upper_share[y], upper_share[x]
            shares[piece, patch] += (1 - down) * (1 - right)
            shares[piece, patch + 1] += (1 - down) * right
            shares[piece, patch + GRID] += down * (1 - right)
            shares[piece, patch + GRID + 1] += down * right
    pooled = np.zeros((count, patches.shape[1]), np.float32)
    for piece in range(count):
        for patch in range(GRID * GRID):
            share = shares[piece, patch]
            if share > 0:
                for column in range(patches.shape[1]):
                    pooled[piece, column] += share * patches[patch, column]
    return pooled
