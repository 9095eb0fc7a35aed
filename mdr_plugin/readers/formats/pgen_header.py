"""Tells which variants of a .pgen have dosages. pgenlib does not say, and reads calls alone far faster."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

_FIXED_CALLS = (b"\x01", b"\x02")
_VARIABLE = (b"\x10", b"\x11")
_VARIANTS_IN_BLOCK = 1 << 16
_DOSAGE_BITS = 0x60


def with_dosages(pgen: Path, variants: int) -> NDArray[np.bool_]:
    """Read the types of the records from a header that pgenlib has accepted."""
    with pgen.open("rb") as stream:
        start = stream.read(12)
        if start[2:3] not in _VARIABLE:
            return np.full(variants, start[2:3] not in _FIXED_CALLS)
        control = start[11]
        # Only types of a whole byte have room for the bits.
        if control & 0b1100 != 0b0100:
            return np.zeros(variants, bool)
        # After a block's types come its records' lengths, its counts of alleles and its marks of provisional REFs.
        bits_between = 8 * (1 + (control & 3)) + 8 * (control >> 4 & 3) + (control >> 6 == 3)
        starts, types = range(0, variants, _VARIANTS_IN_BLOCK), bytearray()
        stream.seek(8 * len(starts), 1)
        for first in starts:
            types += stream.read(min(_VARIANTS_IN_BLOCK, variants - first))
            stream.seek(bits_between * _VARIANTS_IN_BLOCK // 8, 1)
    return np.frombuffer(types, np.uint8) & _DOSAGE_BITS != 0
