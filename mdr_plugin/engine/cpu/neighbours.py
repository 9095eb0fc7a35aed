"""Finds each sample's nearest others, by the bits in which their rows differ."""

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.engine.cpu.compiler import Kernel, Pointer, scratch
from mdr_plugin.engine.cpu.lanes import count_bits

_WORDS = 16
ROW_BITS = 64 * _WORDS
_TILE = 128


def nearest_earlier(rows: NDArray[np.uint8], kept: int) -> NDArray[np.int64]:
    """Return samples by `kept`: the nearest of the samples that come before, or -1. A row has `ROW_BITS` bits."""
    words, distances = np.ascontiguousarray(rows).view(np.int64), scratch(_TILE, np.int64)
    # A key is a distance above a sample's number, so that the least keys are the same in any order of work.
    keys = Pointer(np.full((len(rows), kept), np.iinfo(np.int64).max))
    for start in range(0, len(rows), _TILE):
        tile = np.zeros((_WORDS, _TILE), np.int64)
        tile[:, : len(words) - start] = words[start : start + _TILE].T
        _offer(Pointer(words), len(rows), Pointer(tile), start, distances, keys, kept)
    return np.where(keys.array >> 32 <= ROW_BITS, keys.array & 0xFFFFFFFF, -1)


@Kernel
def _offer(
    words: Pointer, samples: int, tile: Pointer, start: int, distances: Pointer, keys: Pointer, kept: int
) -> None:
    """Offer a tile's samples, which lie word by word, to each later sample. Its keys are in rising order."""
    for sample in range(start + 1, samples):
        for other in range(_TILE):
            distances[other] = 0
        # Four words a pass, since storing the sums costs more than counting.
        for word in range(0, _WORDS, 4):
            at, row = sample * _WORDS + word, word * _TILE
            a, b, c, d = words[at], words[at + 1], words[at + 2], words[at + 3]
            for other in range(_TILE):
                distances[other] += (
                    count_bits(a ^ tile[row + other])
                    + count_bits(b ^ tile[row + _TILE + other])
                    + count_bits(c ^ tile[row + 2 * _TILE + other])
                    + count_bits(d ^ tile[row + 3 * _TILE + other])
                )
        first, last, least = sample * kept, sample * kept + kept - 1, ROW_BITS
        for other in range(_TILE):
            least = min(least, distances[other])
        for other in range(min(_TILE, sample - start) if least << 32 < keys[last] else 0):
            key, place = distances[other] << 32 | start + other, last
            if key < keys[last]:
                while place > first and keys[place - 1] > key:
                    keys[place] = keys[place - 1]
                    place -= 1
                keys[place] = key
