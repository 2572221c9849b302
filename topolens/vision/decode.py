"""Turn a file or an array into upright 8-bit RGB pixels.

Files rarely say how many of their 16 bits are in use, so the brightest sample decides: white is
the top of the smallest of 8, 10, 12, 14 and 16 bits that holds it.

Importing this module registers Pillow's HEIF plug-in and moves Pillow's process-wide pixel limit
to `MAX_PIXELS`.
"""

import hashlib
import io
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import IO, TypeAlias

import numpy as np
import pi_heif
from PIL import ExifTags, Image, ImageCms, ImageFile, TiffImagePlugin, UnidentifiedImageError

from topolens.errors import InvalidInputError, LimitError
from topolens.types import Array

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
_BAND_PIXELS = 1_000_000
_OVERSHOOT = 0.25  # How far resampling and filters may push floats past black or white.
_OTHER_BYTE = {"16L": "16B", "16B": "16L", "16N": "16B" if sys.byteorder == "little" else "16L"}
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
        source = _from_array(source)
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
        return _picture(_load(image, source), size, max_side)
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
        bands = [convert(band).reduce((across, down)) for band in _bands(image, down)]
        reduced = Image.fromarray(np.concatenate([np.asarray(band) for band in bands]))
    box = (0, 0, image.width / across, image.height / down)
    return reduced.resize(target, Image.Resampling.BILINEAR, box)


def _bands(image: Image.Image, multiple: int = 1) -> Iterator[Image.Image]:
    """Horizontal strips from top to bottom, whose heights are a multiple of `multiple`."""
    rows = multiple * max(1, _BAND_PIXELS // (image.width * multiple))
    for top in range(0, image.height, rows):
        yield image.crop((0, top, image.width, min(top + rows, image.height)))


def _converter(image: Image.Image) -> Callable[[Image.Image], Image.Image]:
    """The function that turns this image, or any strip of it, into opaque 8-bit grey or RGB."""
    if image.mode == "F" or image.mode.startswith("I"):
        return _deep_grey_converter(image)
    if image.mode == "CMYK" and image.info.get("icc_profile"):
        with suppress(ImageCms.PyCMSError):  # Without a usable profile the plain formula applies.
            profile = io.BytesIO(image.info["icc_profile"])
            screen = ImageCms.createProfile("sRGB")
            return ImageCms.buildTransform(profile, screen, "CMYK", "RGB").apply
    if image.has_transparency_data:
        return _on_white
    return lambda band: band if band.mode in ("L", "RGB") else band.convert("RGB")


def _from_array(array: Array) -> Image.Image:
    """An 8-bit image from a (rows, columns) or (rows, columns, 1, 3 or 4) array."""
    array = np.atleast_3d(array)
    if array.dtype == np.bool_:
        array = array * np.uint8(255)
    elif array.dtype.kind == "u" and array.dtype.itemsize == 2:
        shifts = [_spare_bits(array[..., :3])] * array.shape[2]
        if array.shape[2] == 4:
            shifts[3] = max(shifts[0], _spare_bits(array[..., 3]))
        array = (array >> np.array(shifts, np.uint8)).astype(np.uint8)
    elif array.dtype.kind == "f":
        low, high = float(array.min()), float(array.max())
        white = _float_white(low, high)
        if white is None:
            raise InvalidInputError(
                f"a float image array holds values in 0..1 or 0..255, not {low:g}..{high:g}"
            )
        array = _stretch(array, 0, white)
    elif array.dtype != np.uint8:
        raise InvalidInputError(
            f"an image array holds uint8, uint16, float or bool values, not {array.dtype}"
        )
    return Image.fromarray(array[..., 0] if array.shape[2] == 1 else array)


def _load(image: ImageFile.ImageFile, file: IO[bytes]) -> Image.Image:
    """Decode an image just opened from `file`, minding 16-bit colour that uses fewer bits.

    Pillow keeps the high byte of such samples, which leaves 12-bit values nearly black. Decoding
    again in the opposite byte order gives the low byte.
    """
    layouts = _deep_colour_layouts(image)
    _load_as(image, layouts)
    if not layouts or _is_bright(image):
        return image
    again = Image.open(file, formats=[str(image.format)])
    _load_as(again, [layout[:-3] + _OTHER_BYTE[layout[-3:]] for layout in layouts])
    samples = np.asarray(image).astype(np.uint16)
    samples <<= 8
    samples |= np.asarray(again)
    image.paste(_from_array(samples))
    return image


def _is_bright(image: Image.Image) -> bool:
    """Whether the high bytes show that more than 14 bits are in use."""
    return bool(np.reshape(image.histogram(), (-1, 256))[:3, 64:].any())


def _deep_colour_layouts(image: ImageFile.ImageFile) -> list[str]:
    """Pillow's raw mode for each tile of a 16-bit colour image; empty for other images."""
    if image.format not in ("PNG", "TIFF") or image.mode not in ("RGB", "RGBA"):
        return []
    layouts = [str(t.args[0] if isinstance(t.args, tuple) else t.args) for t in image.tile]
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        tags = image.tag_v2
        if 16 in tags.get(TiffImagePlugin.BITSPERSAMPLE, ()):
            # Pillow takes colour planes that are stored apart for 8-bit ones.
            depth = ";16L" if tags.prefix == b"II" else ";16B"
            layouts = [name + depth if len(name) == 1 else name for name in layouts]
    return layouts if all(name[-3:] in _OTHER_BYTE for name in layouts) else []


def _load_as(image: ImageFile.ImageFile, layouts: list[str]) -> None:
    for number, layout in enumerate(layouts):
        tile = image.tile[number]
        args = (layout, *tile.args[1:]) if isinstance(tile.args, tuple) else layout
        image.tile[number] = tile._replace(args=args)
    image.load()


def _deep_grey_converter(image: Image.Image) -> Callable[[Image.Image], Image.Image]:
    """Handle 16-bit, 32-bit and float grey. Measurements such as heights span black to white."""
    low, high, spare = np.inf, -np.inf, 0
    for band in _bands(image):
        values = np.asarray(band)
        values = values[np.isfinite(values)] if image.mode == "F" else values
        if values.size:
            low, high = min(low, float(values.min())), max(high, float(values.max()))
            spare = max(spare, _spare_bits(values))
    scale: Callable[[Array], Array]
    if image.mode == "F" and (white := _float_white(low, high)):
        scale = partial(_stretch, black=0, white=white)
    elif low >= 0 and high < 2**16:
        scale = partial(_shift, bits=spare)
    else:
        scale = partial(_stretch, black=low, white=max(high, low + 1))

    def convert(band: Image.Image) -> Image.Image:
        values = np.asarray(band)
        grey = scale(values)
        if "transparency" in image.info:
            grey[values == image.info["transparency"]] = 255
        return Image.fromarray(grey)

    return convert


def _spare_bits(values: Array) -> int:
    """How many low bits to drop to be left with eight."""
    high = values.max()
    if 0 < high < 2**14 and high % 257 == 0 and not (values % 257).any():
        return 8  # A dark 8-bit picture, widened by repeating each byte.
    return next((bits for bits in (0, 2, 4, 6) if high < 256 << bits), 8)


def _float_white(low: float, high: float) -> int | None:
    for white in (1, 255):
        if low >= -_OVERSHOOT * white and high <= (1 + _OVERSHOOT) * white:
            return white if white == 1 or high > 1 + _OVERSHOOT else None
    return None


def _shift(values: Array, bits: int) -> Array:
    return (np.nan_to_num(values).clip(0, 2**16 - 1).astype(np.uint16) >> bits).astype(np.uint8)


def _stretch(values: Array, black: float, white: float) -> Array:
    scaled = (values.astype(np.float32) - black) * (255 / (white - black))
    return np.asarray(np.rint(np.nan_to_num(scaled).clip(0, 255)), np.uint8)


def _on_white(image: Image.Image) -> Image.Image:
    layer = image.convert("LA" if image.mode == "La" else "RGBA").convert("RGBA")
    page = Image.new("RGB", image.size, "white")
    page.paste(layer, mask=layer)
    return page
