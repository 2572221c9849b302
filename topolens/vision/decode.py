"""Turn a file or an array into upright 8-bit RGB pixels."""

import io
import os
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from PIL import Image, ImageOps

from topolens.types import Array

MAX_SIDE = 512


@dataclass(frozen=True)
class Picture:
    """An upright image: a working copy of its pixels, and the size of the original."""

    pixels: Array  # (rows, columns, 3) uint8, at most MAX_SIDE along either side
    width: int
    height: int


ImageSource: TypeAlias = str | os.PathLike[str] | bytes | Array | Image.Image | Picture


def read_image(source: ImageSource, max_side: int = MAX_SIDE) -> Picture:
    """Decode a path, a file's bytes, an array or a Pillow image."""
    if isinstance(source, Picture):
        return source
    if isinstance(source, np.ndarray):
        source = Image.fromarray(source)
    if not isinstance(source, Image.Image):
        source = Image.open(io.BytesIO(source) if isinstance(source, bytes) else source)
    image = ImageOps.exif_transpose(source).convert("RGB")
    width, height = image.size
    image.thumbnail((max_side, max_side))
    return Picture(np.asarray(image), width, height)
