"""Draws the background: of the variants that a selection leaves out, the telling ones with the lowest lots."""

import heapq
from collections.abc import Callable, Sequence
from functools import cache
from itertools import count

import numpy as np
from numpy.typing import ArrayLike

from mdr_plugin.core.background import MOST_VARIANTS, UNINHERITED, genotype_counts, is_telling, lot
from mdr_plugin.core.dataset import Background, Factor, pack
from mdr_plugin.plugins.reader import BLOCK_CALLS, Block, Dosages, Variant
from mdr_plugin.readers.checks import checked_calls, checked_dosages
from mdr_plugin.readers.samples.sex import Sex, sex_linked_rows
from mdr_plugin.readers.tables.columns import Rows
from mdr_plugin.readers.variants.hard_calls import rounded
from mdr_plugin.readers.variants.orientation import as_factor, orient
from mdr_plugin.readers.variants.regions import may_be_x, reveals_sex

_LOTS = 2**32
_MOST_WAITING = 1024
"""The threshold falls only when those that wait are judged."""


class Draw:
    """Once it is full, only a lot below its highest can enter. So few of a long file's variants are decoded."""

    def __init__(
        self,
        chromosome: Callable[[str], str],
        name: Callable[[Variant], str],
        samples: int,
        sex: Sex | None,
        sought: Sequence[Factor] = (),
    ) -> None:
        """Those that are `sought`, by name or place, are kept whatever their lots."""
        self._sought_names = {factor.name for factor in sought}
        self._sought_places = {(factor.chromosome, factor.position) for factor in sought if factor.position}
        self._chromosome, self._name, self._samples = chromosome, name, samples
        self._sex = sex if sex and sex.is_mixed else None
        self._is_inherited = cache(lambda own: not own or _is_inherited(chromosome(own)))
        self._may_be_x = cache(lambda own: may_be_x(own and chromosome(own)))
        self._threshold, self._arrivals = _LOTS, count()
        self._held: list[tuple[int, int, Variant, bool, bytes]] = []
        """A heap by the negated lot and turn, so that the first is the next to go."""
        self._found: list[tuple[int, int, Variant, bool, bytes]] = []
        self._waiting: list[tuple[Variant, ArrayLike]] = []

    def start_file(self, columns: Rows, width: int, reader: str) -> None:
        """The analysed samples are at `columns` of the file's `width`."""
        self._judge()
        self._columns, self._width, self._reader = columns, width, reader

    def could_take(self, variant: Variant) -> bool:
        # A .map has no alleles, so the name of a variant with no ID is known only from its calls.
        is_low = lot(self._name(variant)) < self._threshold or (variant.id == "." and not variant.alleles)
        return (is_low or self._is_sought(variant)) and self._is_inherited(variant.chromosome)

    def _is_sought(self, variant: Variant) -> bool:
        if not self._sought_names:
            return False
        place = variant.chromosome and self._chromosome(variant.chromosome), variant.position
        return variant.id in self._sought_names or place in self._sought_places

    def offer(self, variant: Variant, calls: ArrayLike | Dosages, hard_call_threshold: float) -> None:
        if isinstance(calls, Dosages):
            dosages = checked_dosages([variant], calls[np.newaxis], self._width, self._reader)
            calls = rounded(dosages, hard_call_threshold).calls[0]
        self._waiting.append((variant, np.array(calls)))
        if len(self._waiting) >= min(_MOST_WAITING, BLOCK_CALLS // self._width):
            self._judge()

    def _judge(self) -> None:
        if not self._waiting:
            return
        (variants, rows), self._waiting = zip(*self._waiting, strict=True), []
        calls = checked_calls(Block(variants, np.array(rows)), self._width, self._reader)
        if len(self._columns) != self._width or (np.diff(self._columns) != 1).any():
            calls = calls.take(self._columns, axis=1)
        packed = pack(calls)
        counts = genotype_counts(packed, self._samples)
        telling = is_telling(counts, self._samples)
        if self._sex and any(unsure := [self._may_be_x(variant.chromosome) for variant in variants]):
            telling[unsure] &= ~sex_linked_rows(packed[unsure], self._sex)
        swapped = orient(variants, calls, packed, counts).tolist()
        for row in np.flatnonzero(telling).tolist():
            variant = variants[row]
            entry = -lot(self._name(variant)), -next(self._arrivals), variant, swapped[row], packed[row].tobytes()
            if len(self._held) < MOST_VARIANTS:
                heapq.heappush(self._held, entry)
            elif self._is_sought((dropped := heapq.heappushpop(self._held, entry))[2]):
                self._found.append(dropped)
        if len(self._held) == MOST_VARIANTS:
            self._threshold = -self._held[0][0]

    def background(self) -> Background | None:
        self._judge()
        factors, packed = [], bytearray()
        for _, _, variant, swapped, row in sorted(self._held + self._found, key=lambda entry: -entry[1]):
            chromosome = variant.chromosome and self._chromosome(variant.chromosome)
            factors.append(as_factor(self._name(variant), variant, chromosome, swapped))
            packed += row
        return Background(factors, np.frombuffer(packed, np.uint8).reshape(len(factors), -1)) if factors else None


def _is_inherited(chromosome: str) -> bool:
    return chromosome not in UNINHERITED and not reveals_sex(chromosome)
