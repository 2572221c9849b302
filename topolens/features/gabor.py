"""A bank of Gabor filters, 5 scales by 6 orientations, applied in the frequency domain."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from scipy import fft

from topolens.types import Array

FREQUENCIES = (0.32, 0.18, 0.1, 0.056, 0.032)  # cycles per pixel
ANGLES = tuple(np.pi * step / 6 for step in range(6))
BANDWIDTH = 0.283  # standard deviation over centre frequency, for a band of one octave
MARGIN = 8


def gabor_magnitudes(grey: Array) -> Iterator[Array]:
    """Yield the magnitude (rows, columns) of each of the 30 responses, finest scale first."""
    rows, columns = grey.shape
    padded = np.pad(grey.astype(np.float32), MARGIN, mode="reflect")
    spectrum = fft.fft2(padded - padded.mean())
    for gain in _bank(*padded.shape):
        response = fft.ifft2(spectrum * gain, overwrite_x=True)
        yield np.abs(response)[MARGIN : MARGIN + rows, MARGIN : MARGIN + columns]


@lru_cache(maxsize=4)
def _bank(rows: int, columns: int) -> list[Array]:
    """Each filter's gain: a Gaussian around its frequency."""
    v, u = np.meshgrid(fft.fftfreq(rows), fft.fftfreq(columns), indexing="ij")
    bank = []
    for frequency in FREQUENCIES:
        for angle in ANGLES:
            offset = np.hypot(u - frequency * np.cos(angle), v - frequency * np.sin(angle))
            gain = np.exp(-0.5 * (offset / (BANDWIDTH * frequency)) ** 2)
            bank.append(np.where(gain > 1e-6, gain, 0).astype(np.float32))
    return bank
