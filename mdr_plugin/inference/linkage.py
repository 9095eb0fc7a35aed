"""Linkage disequilibrium, as the squared correlation of allele counts, and how far it reaches in a cohort."""

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.contingency import Floats, ratio
from mdr_plugin.core.dataset import MISSING, Dataset, unpack
from mdr_plugin.inference.cells import spread_out
from mdr_plugin.result import Linkage

Indices = NDArray[np.intp]

STRONG_LD = 0.8
PROXY_LD = 0.2
_BYTES_SCANNED = 2048
_VARIANTS_PER_BLOCK = 256
_APART = 2.0**38
"""Chromosomes are placed further apart than any reach."""
_NEIGHBOURS = 25
_ANCHORS = 20_000
_PAIRS_PER_DISTANCE = 300
_TELLING_PAIRS = 20
_DISTANCE_STEP = 1.5
_LEAST_EXCESS = 0.003
"""Of the mean r² at some distance, over the background."""
_MOST_BACKGROUND = 0.05
"""More than this between the ends of one chromosome is LD, and not ancestry."""
_LEAST_REACHES = 10
_LEAST_BRIDGE = 0.05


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


_maps: WeakKeyDictionary[Dataset, "LinkageMap"] = WeakKeyDictionary()


def linkage_of(dataset: Dataset) -> "LinkageMap":
    if dataset not in _maps:
        _maps[dataset] = LinkageMap(dataset)
    return _maps[dataset]


class LinkageMap:
    """Which variants could tag one and the same untyped variant. LD is judged on a few thousand of the samples.

    A variant's place is its position. Where the data give none, it is its place among the columns.
    """

    def __init__(self, dataset: Dataset) -> None:
        factors = dataset.factors
        self._packed, self._samples = dataset.packed, len(dataset.sample_ids)
        self._is_variant = np.array([factor.kind == "variant" for factor in factors])
        positions = np.array([factor.position or 0 for factor in factors])
        self.has_positions = 2 * len(np.unique(positions[self._is_variant])) > max(2, self._is_variant.sum() / 50)
        numbers: dict[str | None, int] = {}
        self._chromosomes = np.array([numbers.setdefault(factor.chromosome, len(numbers)) for factor in factors])
        self._places = self._chromosomes * _APART + (positions if self.has_positions else np.arange(len(factors)))
        variants = np.flatnonzero(self._is_variant)
        self._sorted = variants[np.argsort(self._places[variants], kind="stable")]
        self._turns = np.zeros(len(factors), np.intp)
        self._turns[self._sorted] = np.arange(len(variants))
        self._span = np.ptp(self._places[variants] % _APART) if len(variants) else 0
        self._chance = 1 / min(len(dataset.sample_ids), 4 * _BYTES_SCANNED)
        self._close_proxies: dict[int, set[int]] = {}
        self._bridges: dict[int, bool] = {}

    def holds_linked(self, model: Sequence[int]) -> bool:
        return any(self.are_linked(*pair) for pair in combinations(model, 2))

    def are_linked(self, one: int, other: int) -> bool:
        """Tell whether LD reaches from one to the other, or some variant is a proxy of both."""
        if not self._share_chromosome(one, other):
            return one == other
        if self.are_near(np.array(one), np.array(other)) and (self.has_positions or self._is_bridged(one, other)):
            return True
        return bool(self.proxies_among([one, other])[0, 1]) or not self._nearby(one).isdisjoint(self._nearby(other))

    def are_near(self, ones: Indices, others: Indices) -> NDArray[np.bool_]:
        distances = np.abs(self._places[ones] - self._places[others])
        return np.asarray((distances < self.reach) & self._is_variant[ones] & self._is_variant[others])

    def proxies_among(self, factors: Sequence[int]) -> NDArray[np.bool_]:
        """Tell which of these are proxies of each other. Each is its own."""
        indices = np.array(factors)
        scores = self._scores(indices)
        is_proxy = ((scores @ scores.T) ** 2 >= PROXY_LD) & self._share_chromosome(indices[:, None], indices)
        return np.asarray(is_proxy | (indices[:, None] == indices))

    def tags(self, factor: int) -> list[int]:
        """Return the other variants that may tell more of what this one tags: its proxies, and those within reach."""
        others = np.flatnonzero(self._share_chromosome(factor, np.arange(len(self._places))))
        others, scores, found = others[others != factor], self._scores(np.array([factor]))[0], []
        for start in range(0, len(others), _VARIANTS_PER_BLOCK):
            block = others[start : start + _VARIANTS_PER_BLOCK]
            is_near = self.are_near(block, np.array(factor)) & self.has_positions
            found += block[is_near | ((self._scores(block) @ scores) ** 2 >= PROXY_LD)].tolist()
        return found

    @cached_property
    def reach(self) -> int:
        """Twice the distance at which LD fades into the background, since an untyped variant may lie midway."""
        reach = self._reach_over(self._background)
        if reach and not self._chromosomes[self._sorted].std() and self._span < _LEAST_REACHES * reach:
            # In so short a stretch, what passed for the background may be LD that has not yet faded.
            return self._reach_over(self._chance)
        return reach

    def _reach_over(self, background: float) -> int:
        places, anchors = self._places[self._sorted], spread_out(np.arange(len(self._sorted)), _ANCHORS)
        distance, reach, misses = 1, 0, 0
        while distance <= self._span and misses < 2:
            further = int(distance * _DISTANCE_STEP + 0.5)
            starts, stops = (np.searchsorted(places, places[anchors] + end) for end in (distance, further))
            chosen = spread_out(np.flatnonzero(stops > starts), _PAIRS_PER_DISTANCE)
            squares = self._paired(self._sorted[anchors[chosen]], self._sorted[(starts + stops)[chosen] // 2])
            noise = 4 * background * np.sqrt(2 / max(1, len(squares) - 1))
            if _mean_but_largest(squares) > background + max(_LEAST_EXCESS, background / 2) + noise:
                reach, misses = 2 * further, 0
            else:
                misses += len(squares) >= _TELLING_PAIRS
            distance = further
        return reach

    @cached_property
    def _background(self) -> float:
        """The mean r² that chance, ancestry and kinship give to variants that are far apart."""
        half = len(self._sorted) // 2
        ones, others = self._sorted[:half], self._sorted[len(self._sorted) - half :]
        apart = np.flatnonzero(self._chromosomes[ones] != self._chromosomes[others])
        chosen = spread_out(apart if len(apart) else np.arange(half), _PAIRS_PER_DISTANCE)
        mean = _mean_but_largest(self._paired(ones[chosen], others[chosen]))
        return max(self._chance, mean if len(apart) else min(mean, _MOST_BACKGROUND))

    def _is_bridged(self, one: int, other: int) -> bool:
        """Tell whether LD crosses every gap between two columns. Where none does, one locus ends and another starts."""
        first, last = sorted(self._turns[[one, other]].tolist())
        least = min(PROXY_LD, max(_LEAST_BRIDGE, 20 * self._background))
        for gap in range(first + 1, last + 1):
            if gap not in self._bridges:
                before, after = self._sorted[max(0, gap - _NEIGHBOURS) : gap], self._sorted[gap : gap + _NEIGHBOURS]
                self._bridges[gap] = bool(((self._scores(before) @ self._scores(after).T) ** 2).max() >= least)
            if not self._bridges[gap]:
                return False
        return True

    def _nearby(self, factor: int) -> set[int]:
        """Return a variant's proxies among its neighbours, itself included."""
        if factor not in self._close_proxies:
            turn = self._turns[factor]
            others = self._sorted[max(0, turn - _NEIGHBOURS) : turn + _NEIGHBOURS + 1]
            squares = (self._scores(others) @ self._scores(np.array([factor]))[0]) ** 2
            self._close_proxies[factor] = {factor, *others[squares >= PROXY_LD].tolist()}
        return self._close_proxies[factor]

    def _share_chromosome(self, ones: Indices | int, others: Indices | int) -> NDArray[np.bool_]:
        alike = self._chromosomes[ones] == self._chromosomes[others]
        return np.asarray(alike & self._is_variant[ones] & self._is_variant[others])

    def _paired(self, ones: Indices, others: Indices) -> Floats:
        return np.asarray(np.einsum("ij,ij->i", self._scores(ones), self._scores(others)) ** 2)

    def _scores(self, factors: Indices) -> Floats:
        """Return calls whose products sum to correlations. A missing call counts as the mean."""
        packed, samples = self._packed, self._samples
        stride = packed.shape[1] // _BYTES_SCANNED + 1
        calls = unpack(packed[:, ::stride][factors], samples if stride == 1 else samples // 4 // stride * 4)
        called = calls != MISSING
        means = ratio((calls * called).sum(1).astype(float), called.sum(1).astype(float))
        deviations = (calls - means[:, None]) * called
        return ratio(deviations, np.sqrt(np.einsum("ij,ij->i", deviations, deviations))[:, None])


def _mean_but_largest(squares: Floats) -> float:
    """An interaction can itself correlate one pair, among cases."""
    return float(np.sort(squares)[:-1].mean()) if len(squares) > 1 else 0
