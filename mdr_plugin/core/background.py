"""Which of a file's variants are looked at to tell relatives and ancestry: a few thousand common ones, by lot."""

import zlib

import numpy as np
from numpy.typing import NDArray

MOST_VARIANTS = 4096
"""Those with the lowest lots are taken."""
UNINHERITED = ("X", "Y", "XY", "MT", "Z", "W")
"""Chromosomes that relatives do not share as they do the autosomes."""
_LEAST_FREQUENCY = 0.05
_LEAST_CALL_RATE = 0.8
_LOW_BITS = np.uint64(0x5555555555555555)


def lot(name: str) -> int:
    """It depends on the name alone, so neither the format, nor the files' order, nor a selection changes the draw."""
    return zlib.crc32(name.encode(errors="replace")) * 0x9E3779B1 % 2**32


def is_telling(counts: NDArray[np.int64], samples: int) -> NDArray[np.bool_]:
    """`counts` is from `genotype_counts`."""
    called, copies = counts.sum(0), counts[1] + 2 * counts[2]
    is_common = np.minimum(copies, 2 * called - copies) >= 2 * _LEAST_FREQUENCY * called
    return np.asarray(is_common & (called >= _LEAST_CALL_RATE * samples) & (counts.max(0) < called))


def genotype_counts(packed: NDArray[np.uint8], samples: int) -> NDArray[np.int64]:
    """Count each variant's calls of 0, 1 and 2, one row for each."""
    words = np.zeros((len(packed), -(-packed.shape[1] // 8)), np.uint64)
    words.view(np.uint8)[:, : packed.shape[1]] = packed
    low, high = words & _LOW_BITS, (words >> np.uint64(1)) & _LOW_BITS
    odd, large, missing = (np.bitwise_count(bits).sum(axis=1, dtype=np.int64) for bits in (low, high, low & high))
    return np.array([samples - odd - large + missing, odd - missing, large - missing])
