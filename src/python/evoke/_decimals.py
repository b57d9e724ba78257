"""Floats of 32 bits as the shortest decimals that stand for them, without printing each."""

import numpy as np
from numpy.typing import NDArray

# For each exponent of a float32, the most decimal places at which decimals lie further apart than
# floats do. So at most one of those rounds to a given float, and with one place more, one must.
_PLACES = np.ceil((150 - np.arange(256)) * np.log10(2)) - 1
# Only these powers of ten are exact in a double. Other floats, zero apart, miss and are printed.
_SCALES = np.array([float(10 ** int(n)) if 0 <= n < 22 else np.nan for n in _PLACES])
_SCALES[0] = 1
_PIECE = 1 << 13  # stays in the cache


def _of_piece(floats: NDArray[np.float32]) -> NDArray[np.float64]:
    exponents = floats.view(np.uint32) >> 23 & 255
    wide, scales = floats.astype(float), _SCALES.take(exponents)
    short = np.rint(wide * scales) / scales
    scales *= 1 + np.uint8(9) * (short.astype(np.float32) != floats)  # np.where is slower
    return np.asarray(np.rint(wide * scales) / scales)


def as_decimals(array: NDArray[np.float32]) -> NDArray[np.float64]:
    """The same as `array.astype(str).astype(float)`."""
    floats, decimals = array.ravel(), np.empty(array.size)
    for start in range(0, array.size, _PIECE):
        decimals[start : start + _PIECE] = _of_piece(floats[start : start + _PIECE])
    missed = decimals.astype(np.float32) != floats
    if missed.any():
        distinct, places = np.unique(floats[missed], return_inverse=True)
        decimals[missed] = distinct.astype(str).astype(float)[places]
    return decimals.reshape(array.shape)
