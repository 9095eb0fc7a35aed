"""The variants by which relatives and ancestry are judged."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from mdr_plugin.core.background import MOST_VARIANTS, UNINHERITED, genotype_counts, is_telling, lot
from mdr_plugin.core.contingency import ratio
from mdr_plugin.core.dataset import Dataset, unpack

Indices = NDArray[np.intp]

_CALLS_OF_BYTE = unpack(np.arange(256, dtype=np.uint8)[:, None], 4).view(np.int8)
"""A missing call is -1."""
_MOST_LD = 0.25
_NEIGHBOURS = 256
_BYTES_FOR_LD = 128
_BLOCK_CALLS = 1 << 18


class Panel:
    """A few thousand common variants, drawn by lot from the searched ones and the background, in genome order."""

    def __init__(self, dataset: Dataset) -> None:
        self.samples, background = len(dataset.sample_ids), dataset.background
        factors = [*dataset.factors, *(background.factors if background else ())]
        entered = np.flatnonzero([one.kind == "variant" and one.chromosome not in UNINHERITED for one in factors])
        queue = entered[np.argsort([lot(factors[index].name) for index in entered.tolist()], kind="stable")]

        def row(index: int) -> NDArray[np.uint8]:
            own = len(dataset.factors)
            return background.packed[index - own] if background and index >= own else dataset.packed[index]

        drawn, counts, step = list[int](), list[NDArray[np.int64]](), max(1, 16 * _BLOCK_CALLS // self.samples)
        for start in range(0, len(queue), step):
            if len(drawn) < MOST_VARIANTS:
                some = queue[start : start + step]
                counted = genotype_counts(np.array(list(map(row, some.tolist()))), self.samples)
                is_kept = is_telling(counted, self.samples)
                drawn += some[is_kept].tolist()
                counts += list(counted.T[is_kept])
        places = [(factors[index].chromosome or "", factors[index].position or 0, index) for index in drawn]
        order = sorted(range(min(len(drawn), MOST_VARIANTS)), key=places.__getitem__)
        self._rows = [row(drawn[place]) for place in order]
        self.factors = [factors[drawn[place]] for place in order]
        self.chromosomes = np.array([places[place][0] for place in order])
        self.positions = np.array([places[place][1] for place in order])
        self.counts = np.array(counts).reshape(-1, 3)[order]
        called = self.counts.sum(1)
        self.means = self.counts @ np.arange(3) / called
        self._scales = np.sqrt(self.samples / (self.counts @ np.arange(3) ** 2 - called * self.means**2))

    def __len__(self) -> int:
        return len(self._rows)

    def _packed(self, variants: Indices) -> NDArray[np.uint8]:
        return np.array([self._rows[variant] for variant in variants.tolist()])

    def calls(self, variants: Indices) -> NDArray[np.int8]:
        """A missing call is -1."""
        return unpack(self._packed(variants), self.samples).view(np.int8)

    def scores(self, variants: Indices, dtype: DTypeLike = float, step: int = 1) -> NDArray[Any]:
        """Return variants by samples, with mean 0 and variance 1. A missing call is 0.

        With `step`, only every so-manyth four of the samples are taken.
        """
        packed = self._packed(variants)
        packed = packed[:, :-1:step] if step > 1 else packed
        scores = _CALLS_OF_BYTE.astype(dtype).take(packed, axis=0).reshape(len(packed), -1)[:, : self.samples]
        means = self.means[variants, None].astype(dtype)
        if (self.counts[variants].sum(1) < self.samples).any():
            np.copyto(scores, means, where=scores < 0)
        scores -= means
        scores *= self._scales[variants, None].astype(dtype)
        return scores

    def blocks(self, variants: Indices, least: int = 1) -> Iterator[Indices]:
        """Cut into blocks whose scores stay in cache, unless a product needs at `least` so many to be quick."""
        step = max(least, _BLOCK_CALLS // self.samples)
        return (variants[start : start + step] for start in range(0, len(variants), step))

    def thinned(self, variants: Indices) -> Indices:
        """Drop each that is in LD with an earlier one. The second pass brings together what the first left."""
        step = max(1, self.samples // (4 * _BYTES_FOR_LD))
        for _ in range(2):
            kept = [variants[:0]]
            for block in np.array_split(variants, -(-len(variants) // _NEIGHBOURS)) if len(variants) else ():
                scores = self.scores(block, step=step)
                scores *= ratio(np.ones(1), np.linalg.norm(scores, axis=1))[:, None]
                is_close = np.triu((scores @ scores.T) ** 2 > _MOST_LD + 10 / scores.shape[1], 1)
                is_kept = np.ones(len(block), bool)
                for variant in np.flatnonzero(is_close.any(1)).tolist():
                    is_kept &= ~(is_close[variant] & is_kept[variant])
                kept.append(block[is_kept])
            before, variants = len(variants), np.concatenate(kept)
            if len(variants) > 0.9 * before:
                break
        return variants

    @cached_property
    def everything(self) -> Indices:
        return np.arange(len(self))
