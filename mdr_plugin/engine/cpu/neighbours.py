"""Finds each sample's nearest others, by the bits in which their rows differ."""

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.engine.cpu.compiler import Kernel, Pointer
from mdr_plugin.engine.cpu.lanes import count_bits

_WORDS = 16
ROW_BITS = 64 * _WORDS
_ROWS_IN_CACHE = 256


def nearest_earlier(rows: NDArray[np.uint8], kept: int) -> NDArray[np.int64]:
    """Return samples by `kept`: the nearest of the samples that come before, or -1. A row has `ROW_BITS` bits."""
    words = Pointer(np.ascontiguousarray(rows).view(np.int64))
    # A key is a distance above a sample's number, so that the least keys are the same in any order of work.
    keys = Pointer(np.full((len(rows), kept), np.iinfo(np.int64).max))
    for start in range(0, len(rows), _ROWS_IN_CACHE):
        _compare(words, len(rows), start, start + _ROWS_IN_CACHE, keys, kept)
    return np.where(keys.array >> 32 <= ROW_BITS, keys.array & 0xFFFFFFFF, -1)


@Kernel
def _compare(words: Pointer, samples: int, start: int, stop: int, keys: Pointer, kept: int) -> None:
    """Offer the samples from `start` to `stop` to each later one, whose keys are in rising order."""
    for sample in range(start + 1, samples):
        first = sample * kept
        worst = keys[first + kept - 1]
        for other in range(start, min(stop, sample)):
            distance = 0
            for word in range(_WORDS):
                distance += count_bits(words[sample * _WORDS + word] ^ words[other * _WORDS + word])
            key = distance << 32 | other
            if key < worst:
                place = first + kept - 1
                while place > first and keys[place - 1] > key:
                    keys[place] = keys[place - 1]
                    place -= 1
                keys[place] = key
                worst = keys[first + kept - 1]
