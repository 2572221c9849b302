"""Turn a file or an array into upright 8-bit RGB pixels.

Importing this module registers Pillow's HEIF plug-in and moves Pillow's process-wide pixel limit
to `MAX_PIXELS`.
"""

import hashlib
import io
import os
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, TypeAlias

import numpy as np
import pi_heif
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

from topolens.errors import InvalidInputError, LimitError
from topolens.types import Array
from topolens.vision import depth

MAX_SIDE = 512
MAX_PIXELS = 200_000_000
MAX_ORIGINAL_SIDE = 100_000  # Decoders allocate per row, so a thin strip costs more than its area.

FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF", "BMP", "GIF", "JPEG2000", "PPM")

_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_TOO_MANY_PIXELS = f"the image has more than {MAX_PIXELS:,} pixels; scale it down or cut it up"

pi_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("error", category=Image.DecompressionBombWarning)


@dataclass(frozen=True)
class Picture:
    """An upright image: a working copy of its pixels, and the size of the original."""

    pixels: Array  # (rows, columns, 3) uint8, at most MAX_SIDE along either side
    width: int
    height: int

    @cached_property
    def fingerprint(self) -> str:
        """Sixteen hex digits that are equal for pictures with the same working pixels."""
        digest = hashlib.sha256(str(self.pixels.shape).encode())
        digest.update(np.ascontiguousarray(self.pixels).data)
        return digest.hexdigest()[:16]


ImageSource: TypeAlias = str | os.PathLike[str] | bytes | Array | Image.Image | Picture


def read_image(source: ImageSource, max_side: int = MAX_SIDE) -> Picture:
    """Decode a path, a file's bytes, an array or a Pillow image. Safe to call from many threads.

    The result is the first page or frame, turned upright, with transparency laid on white, and
    scaled down (never up) to at most `max_side` pixels along either side. An array is
    (rows, columns) or (rows, columns, 1, 3 or 4), of uint8, uint16, bool, or floats in 0..1 or
    0..255.

    Raises `LimitError` past `MAX_PIXELS` or `MAX_ORIGINAL_SIDE`, before decoding, and
    `InvalidInputError` for anything else that cannot be read.

    >>> read_image(np.zeros((600, 1024), np.uint8)).pixels.shape
    (300, 512, 3)
    """
    if isinstance(source, Picture):
        if max(source.pixels.shape[:2]) <= max_side:
            return source
        return Picture(read_image(source.pixels, max_side).pixels, source.width, source.height)
    if isinstance(source, np.ndarray):
        _check_array(source)
        source = depth.from_array(source)
    if isinstance(source, bytes | Image.Image):
        return _read(io.BytesIO(source) if isinstance(source, bytes) else source, max_side)
    if not isinstance(source, str | os.PathLike):
        raise InvalidInputError(
            f"an image is a path, bytes, an array or a Pillow image, not {type(source).__name__}"
        )
    try:
        with Path(source).open("rb") as file:
            return _read(file, max_side)
    except OSError as error:
        raise InvalidInputError(f"{source}: {error.strerror}") from error
    except InvalidInputError as error:
        raise type(error)(f"{source}: {error}") from error


def _read(source: IO[bytes] | Image.Image, max_side: int) -> Picture:
    """Decode, and put whatever goes wrong in the user's words."""
    try:
        if isinstance(source, Image.Image):
            _check_size(*source.size)
            source.load()
            return _picture(source, source.size, max_side)
        if not source.read(1):
            raise InvalidInputError("the file is empty")
        image = Image.open(source, formats=FORMATS)
        size = image.size
        _check_size(*size)
        image.draft(None, _fit(size, max_side))
        return _picture(depth.load(image, source), size, max_side)
    except InvalidInputError:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise LimitError(_TOO_MANY_PIXELS) from error
    except MemoryError as error:
        raise LimitError("there is not enough memory to decode the image") from error
    except UnidentifiedImageError as error:
        raise InvalidInputError(
            f"not an image in a supported format ({', '.join(FORMATS)}), or its header is damaged"
        ) from error
    except Exception as error:  # Each decoder has its own exceptions for broken data.
        cause = " ".join(str(error).split())
        raise InvalidInputError(f"the image is truncated or damaged: {cause}") from error


def _check_size(width: int, height: int) -> None:
    if width * height == 0:
        raise InvalidInputError("the image has no pixels")
    if width * height > MAX_PIXELS:
        raise LimitError(_TOO_MANY_PIXELS)
    if max(width, height) > MAX_ORIGINAL_SIDE:
        raise LimitError(
            f"the image is {width} x {height} pixels; the limit is {MAX_ORIGINAL_SIDE:,} a side"
        )


def _check_array(array: Array) -> None:
    if array.ndim < 2 or array.shape[2:] not in [(), (1,), (3,), (4,)]:
        raise InvalidInputError(
            "an image array has the shape (rows, columns) or (rows, columns, 1, 3 or 4), "
            f"not {array.shape}"
        )
    _check_size(array.shape[1], array.shape[0])


def _picture(image: Image.Image, size: tuple[int, int], max_side: int) -> Picture:
    """Finish a loaded image, which its decoder may already have scaled down from `size`."""
    orientation = _orientation(image)
    if orientation in _TURNS:
        image = image.transpose(_TURNS[orientation])
    if orientation in (5, 6, 7, 8):
        size = size[1], size[0]
    small = _shrink(image, _fit(size, max_side))
    return Picture(np.asarray(small if small.mode == "RGB" else small.convert("RGB")), *size)


def _orientation(image: Image.Image) -> int:
    """The EXIF orientation that the decoder has not applied itself."""
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # Broken metadata does not spoil the pixels.
        return 1


def _fit(size: tuple[int, int], max_side: int) -> tuple[int, int]:
    scale = min(1.0, max_side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def _shrink(image: Image.Image, target: tuple[int, int]) -> Image.Image:
    """Scale to `target` as 8-bit grey or RGB, without a second full-size copy of a large image."""
    convert = _converter(image)
    if image.size == target:
        return convert(image)
    across, down = (max(1, 2 * image.size[axis] // (3 * target[axis])) for axis in (0, 1))
    if image.mode in ("L", "RGB") and not image.has_transparency_data:
        reduced = image.reduce((across, down))
    else:
        bands = [convert(band).reduce((across, down)) for band in depth.bands(image, down)]
        reduced = Image.fromarray(np.concatenate([np.asarray(band) for band in bands]))
    box = (0, 0, image.width / across, image.height / down)
    return reduced.resize(target, Image.Resampling.BILINEAR, box)


def _converter(image: Image.Image) -> Callable[[Image.Image], Image.Image]:
    """The function that turns this image, or any strip of it, into opaque 8-bit grey or RGB."""
    if image.mode == "F" or image.mode.startswith("I"):
        return depth.grey_converter(image)
    if image.mode == "CMYK" and image.info.get("icc_profile"):
        with suppress(ImageCms.PyCMSError):  # Without a usable profile the plain formula applies.
            profile = io.BytesIO(image.info["icc_profile"])
            screen = ImageCms.createProfile("sRGB")
            return ImageCms.buildTransform(profile, screen, "CMYK", "RGB").apply
    if image.has_transparency_data:
        return _on_white
    return lambda band: band if band.mode in ("L", "RGB") else band.convert("RGB")


def _on_white(image: Image.Image) -> Image.Image:
    layer = image.convert("LA" if image.mode == "La" else "RGBA").convert("RGBA")
    page = Image.new("RGB", image.size, "white")
    page.paste(layer, mask=layer)
    return page
