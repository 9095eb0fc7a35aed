"""A dataset's calls as kernels read them."""

from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.dataset import MISSING, Dataset, unpack
from mdr_plugin.engine.cpu.compiler import Pointer, step


class Calls(NamedTuple):
    samples: int
    factors: int
    packed: Pointer
    exposures: Pointer
    exposure_row: Pointer
    """For each factor, its row in `exposures`, or -1."""
    levels: Pointer
    """For each factor, its number of levels (at least 3), which is also the code of a missing call."""

    def most_cells(self, order: int) -> int:
        """Return the number of cells of the largest model of this order."""
        return prod(np.sort(self.levels.array)[::-1][:order].tolist())

    def unpacked(self, factors: NDArray[np.int64]) -> NDArray[np.uint8]:
        codes, rows = unpack(self.packed.array[factors], self.samples), self.exposure_row.array[factors]
        for index in np.flatnonzero(rows >= 0):
            exposure = self.exposures.array[rows[index]]
            codes[index] = np.where(exposure == self.levels[factors[index]], MISSING, exposure)
        return codes


def calls_of(dataset: Dataset) -> Calls:
    samples, factors = len(dataset.sample_ids), len(dataset.factors)
    if dataset.packed.shape != (factors, -(-samples // 4)) or dataset.packed.dtype != np.uint8:
        raise ValueError("The dataset's packed calls do not fit its samples and factors.")
    levels, rows = np.full(factors, 3), np.full(factors, -1)
    exposures = np.zeros((len(dataset.exposures), samples), np.uint8)
    for row, (factor, values) in enumerate(dataset.exposures.items()):
        levels[factor], rows[factor] = max(3, len(dataset.factors[factor].levels)), row
        exposures[row] = np.minimum(values, levels[factor])
    return Calls(samples, factors, Pointer(dataset.packed), Pointer(exposures), Pointer(rows), Pointer(levels))


def count_levels(calls: Calls) -> NDArray[np.int64]:
    """Return factors by codes: how many samples have each."""
    counts = np.zeros((calls.factors, calls.most_cells(1) + 1), np.int64)
    rows = max(1, 2**18 // calls.packed.array.shape[1])
    for start in range(0, calls.factors, rows):
        packed = calls.packed.array[start : start + rows]
        low, high = packed & 0x55, packed >> 1 & 0x55
        for code, bits in enumerate((low & ~high, high & ~low, low & high), 1):
            counts[start : start + rows, code] = np.bitwise_count(bits).sum(1, np.uint32)
    counts[:, 0] = calls.samples - counts.sum(1)
    for factor in np.flatnonzero(calls.exposure_row.array >= 0).tolist():
        counts[factor] = np.bincount(calls.exposures.array[calls.exposure_row[factor]], minlength=counts.shape[1])
    return counts


@step
def decode(calls: Calls, factor: int, codes: Pointer) -> None:
    """Write a factor's level for each sample. Up to three more codes are overwritten."""
    if calls.exposure_row[factor] >= 0:
        start = calls.exposure_row[factor] * calls.samples
        for sample in range(calls.samples):
            codes[sample] = calls.exposures[start + sample]
    else:
        length = (calls.samples + 3) >> 2
        for index in range(length):
            byte = calls.packed[factor * length + index]
            codes[4 * index], codes[4 * index + 1] = byte & 3, byte >> 2 & 3
            codes[4 * index + 2], codes[4 * index + 3] = byte >> 4 & 3, byte >> 6


@step
def assign_cells(calls: Calls, factors: Pointer, start: int, stop: int, codes: Pointer, cells: Pointer) -> int:
    """Give each sample its cell of `factors[start:stop]`, from 1, or 0 if a call is missing. Return the last cell."""
    count = 1
    for sample in range(calls.samples):
        cells[sample] = 1
    for position in range(start, stop):
        levels = calls.levels[factors[position]]
        decode(calls, factors[position], codes)
        for sample in range(calls.samples):
            cell, code = cells[sample], codes[sample]
            cells[sample] = cell + code * count if (cell != 0) & (code != levels) else 0
        count *= levels
    return count
