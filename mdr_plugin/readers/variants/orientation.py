"""Makes calls count the minor allele, whichever one their file counts."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.dataset import Factor, pack
from mdr_plugin.plugins.reader import Variant
from mdr_plugin.readers.tables.spellings import Calls


def orient(variants: Sequence[Variant], calls: Calls, packed: Calls, counts: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Change `packed` in place, and say whose alleles were swapped. `counts` is from `genotype_counts`."""
    swap = _counts_major_allele(calls, counts) & np.array([bool(variant.alleles) for variant in variants], bool)
    _swap_homozygotes(packed, swap, calls.shape[1])
    return swap


def as_factor(name: str, variant: Variant, chromosome: str | None, swapped: bool) -> Factor:
    alleles, levels = _oriented(variant.alleles, swapped) if variant.alleles else (None, variant.levels)
    return Factor(name, levels, "variant", chromosome, variant.position, alleles)


def _counts_major_allele(calls: Calls, counts: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Where the alleles are equally common, the first homozygote's is major: no format changes that."""
    major = counts[2] > counts[0]
    for row in np.flatnonzero((counts[2] == counts[0]) & (counts[0] > 0)):
        major[row] = np.argmax(calls[row] == 2) < np.argmax(calls[row] == 0)
    return major


def _swap_homozygotes(packed: Calls, rows: NDArray[np.bool_], samples: int) -> None:
    """Flip the high bit of each call whose low bit is clear, but not in the padding."""
    if rows.any():
        real = pack(np.ones((1, samples), np.uint8))
        chosen = packed[rows]
        packed[rows] = chosen ^ ((~chosen & real) * np.uint8(2))


@lru_cache(maxsize=4096)
def _oriented(alleles: tuple[str, str], swapped: bool) -> tuple[tuple[str, str], tuple[str, ...]]:
    major, minor = alleles[::-1] if swapped else alleles
    joint = "" if len(major) == len(minor) == 1 and not (major + minor).isdigit() else "/"
    pairs = ((major, major), sorted(alleles), (minor, minor))
    return (major, minor), tuple(map(joint.join, pairs))
