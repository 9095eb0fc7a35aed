"""Linkage disequilibrium, as the squared correlation of allele counts."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.contingency import Floats, ratio
from mdr_plugin.core.dataset import MISSING, Dataset, unpack
from mdr_plugin.result import Linkage

STRONG_LD = 0.8
PROXY_LD = 0.2
_BYTES_SCANNED = 2048
_VARIANTS_PER_BLOCK = 256


def r_squared(variants: NDArray[np.uint8], other: NDArray[np.uint8]) -> Floats:
    """Correlate each row of calls with `other`, over the samples called at both."""
    called = (variants != MISSING) & (other != MISSING)
    x, y = variants * called, other * called
    size, sum_x, sum_y, xx, xy, yy = (part.sum(-1).astype(float) for part in (called, x, y, x * x, x * y, y * y))
    return ratio((size * xy - sum_x * sum_y) ** 2, (size * xx - sum_x**2) * (size * yy - sum_y**2))


def strong_ld(dataset: Dataset, model: Sequence[int]) -> list[Linkage]:
    variants = {
        dataset.factors[factor].name: dataset.calls(factor) for factor in model if factor not in dataset.exposures
    }
    pairs = (Linkage([a, b], float(r_squared(variants[a], variants[b]))) for a, b in combinations(variants, 2))
    return [pair for pair in pairs if pair.r_squared >= STRONG_LD]


def is_proxy(dataset: Dataset, factor: int, other: int) -> bool:
    if factor in dataset.exposures or other in dataset.exposures:
        return factor == other
    return bool(r_squared(dataset.calls(factor), dataset.calls(other)) >= PROXY_LD)


def proxies(dataset: Dataset, factor: int) -> list[int]:
    """Return a variant's proxies on its chromosome, judged on a few thousand samples spread over the cohort."""
    if factor in dataset.exposures:
        return []
    chromosome = dataset.factors[factor].chromosome
    nearby = [
        index
        for index, other in enumerate(dataset.factors)
        if other.chromosome == chromosome and index != factor and index not in dataset.exposures
    ]
    whole_bytes = len(dataset.sample_ids) // 4
    sampled = dataset.packed[:, : whole_bytes : whole_bytes // _BYTES_SCANNED + 1]
    samples = 4 * sampled.shape[1]
    calls, found = unpack(sampled[factor], samples), []
    for start in range(0, len(nearby), _VARIANTS_PER_BLOCK):
        block = np.array(nearby[start : start + _VARIANTS_PER_BLOCK])
        found += block[r_squared(unpack(sampled[block], samples), calls) >= PROXY_LD].tolist()
    return found
