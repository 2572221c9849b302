"""Bring samples of any depth to 8 bits.

Files rarely say how many of their 16 bits are in use, so the brightest sample decides: white is
the top of the smallest of 8, 10, 12, 14 and 16 bits that holds it.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO

import numpy as np
from PIL import Image, ImageFile, TiffImagePlugin

from topolens.errors import InvalidInputError
from topolens.types import Array

_BAND_PIXELS = 1_000_000
_OVERSHOOT = 0.25  # How far resampling and filters may push floats past black or white.
_OTHER_BYTE = {"16L": "16B", "16B": "16L", "16N": "16B" if sys.byteorder == "little" else "16L"}


def from_array(array: Array) -> Image.Image:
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


def load(image: ImageFile.ImageFile, file: IO[bytes]) -> Image.Image:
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
    image.paste(from_array(samples))
    return image


def grey_converter(image: Image.Image) -> Callable[[Image.Image], Image.Image]:
    """Handle 16-bit, 32-bit and float grey. Measurements such as heights span black to white."""
    low, high, spare = np.inf, -np.inf, 0
    for band in bands(image):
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


def bands(image: Image.Image, multiple: int = 1) -> Iterator[Image.Image]:
    """Horizontal strips from top to bottom, whose heights are a multiple of `multiple`."""
    rows = multiple * max(1, _BAND_PIXELS // (image.width * multiple))
    for top in range(0, image.height, rows):
        yield image.crop((0, top, image.width, min(top + rows, image.height)))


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
