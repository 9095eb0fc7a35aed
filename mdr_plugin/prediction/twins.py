"""Finds the samples of one cohort that have the calls of a sample of another, whatever their IDs.

Only whether a call is heterozygous is compared, since no choice of allele or strand changes that. Samples are sorted
by such calls in many ways, and only neighbours are compared, so the time is not quadratic.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.contingency import Floats
from mdr_plugin.core.dataset import MISSING, Dataset, Factor, unpack
from mdr_plugin.inference.cells import spread_out
from mdr_plugin.inference.kinship.panel import Panel
from mdr_plugin.prediction.subsets import Rows

Packed = NDArray[np.uint8]
_Words = NDArray[np.uint64]

FEWEST_VARIANTS = 128
"""Fewer cannot give `_FEWEST_DIFFERENCES`."""
_MOST_TRIED = 16384
_MOST_VARIANTS = 1024
_MOST_UNLIKE = 0.25
"""One person's differences, as a share of two strangers'. That is up to an eighth of the calls. Siblings have 0.7."""
_FEWEST_DIFFERENCES = 64
"""Expected of two strangers. With fewer, siblings could pass for one person."""
_FEWEST_IN_A_PAIR = 48
"""The same, at the variants that are called in both."""
_LEAST_Z = 5
_STRANGERS = 4096
_ONE_REGION = 10_000_000
_FEWEST_REGIONS = 16
_MOST_CORRELATED = 256
_MOST_LD_SCORE = 0.25
"""A variant's r2 with all the others, summed, beyond chance."""
_SORTINGS = 64
"""Among 50,000, one sorting finds about a seventh of the pairs that differ in a tenth of their calls."""


class _Bits(NamedTuple):
    """Samples by words of 64 variants."""

    heterozygous: _Words
    called: _Words

    def at(self, rows: Rows) -> "_Bits":
        return _Bits(self.heterozygous[rows], self.called[rows])


def twins_in(cohort: Dataset, rows: Rows, discovery: Dataset, among: Rows) -> Rows | None:
    """Return for each of `rows` the one of `among` that has its calls, or -1. None if the variants cannot tell."""
    if (variants := _telling(cohort, discovery)) is None:
        return None
    random = np.random.default_rng(0)
    (now, own), (then, theirs) = _calls(variants[0], cohort, rows), _calls(variants[1], discovery, among)
    if not _tells_strangers_apart(theirs, random):
        return None
    found, waiting = np.full(len(rows), -1), np.arange(len(rows))
    for _ in range(_SORTINGS):
        chosen = random.choice(len(now), 64, replace=False)
        keys = _keys(then[chosen])
        order = np.argsort(keys)
        places = np.searchsorted(keys[order], _keys(now[chosen])[waiting])
        for side in (-1, 0):
            others = order.take(places + side, mode="clip")
            is_twin = _unlikeness(own.at(waiting), theirs.at(others)) <= _MOST_UNLIKE
            found[waiting[is_twin]] = among[others[is_twin]]
        waiting = waiting[found[waiting] < 0]
    return found


def _telling(cohort: Dataset, discovery: Dataset) -> tuple[list[Packed], list[Packed]] | None:
    """Return the calls in each of shared variants that are common and not in LD."""
    shared = list(shared_variants(cohort, discovery))
    if len(shared) < FEWEST_VARIANTS:
        return None
    # Two whole packs may share millions.
    factors, now, then = zip(*shared[:: -(-len(shared) // _MOST_TRIED)], strict=True)
    panel = Panel(Dataset(discovery.sample_ids, factors, np.array(then), discovery.account))
    apart = panel.thinned(panel.everything)
    shares = panel.counts[apart, 1] / panel.counts[apart].sum(1)
    differences = 2 * shares * (1 - shares)
    if differences.sum() < _FEWEST_DIFFERENCES or _is_of_few_regions(panel, apart):
        return None
    place = {id(factor): at for at, factor in enumerate(factors)}
    best = [place[id(panel.factors[at])] for at in apart[np.argsort(-differences, kind="stable")[:_MOST_VARIANTS]]]
    return [now[at] for at in best], [then[at] for at in best]


def _is_of_few_regions(panel: Panel, apart: Rows) -> bool:
    """There, siblings and even strangers can have the same haplotypes throughout. Unless there is no LD at all."""
    regions = set(zip(panel.chromosomes[apart], panel.positions[apart] // _ONE_REGION, strict=True))
    if not panel.positions.any() or len(regions) >= _FEWEST_REGIONS:
        return False
    if 2 * len(apart) < len(panel):
        return True
    scores = panel.scores(spread_out(apart, _MOST_CORRELATED), np.float32)
    squares = (scores @ scores.T / panel.samples)[np.triu_indices(len(scores), 1)] ** 2
    return bool((squares.mean() - 1 / (panel.samples - 1)) * len(apart) > _MOST_LD_SCORE)


def _calls(packed: list[Packed], dataset: Dataset, rows: Rows) -> tuple[NDArray[np.bool_], _Bits]:
    """Return the heterozygotes as variants by samples, and the bits."""
    calls = np.full((-(-len(packed) // 64) * 64, len(rows)), MISSING, np.uint8)
    for row, variant in zip(calls, packed, strict=False):
        row[:] = unpack(variant, len(dataset.sample_ids))[rows]
    heterozygous = calls == 1
    return heterozygous[: len(packed)], _Bits(_words(heterozygous), _words(calls != MISSING))


def _words(flags: NDArray[np.bool_]) -> _Words:
    # `packbits` is slow down the columns.
    octets = sum(flags[bit::8].view(np.uint8) << np.uint8(bit) for bit in range(8))
    return np.ascontiguousarray(np.transpose(octets)).view(np.uint64)


def _keys(flags: NDArray[np.bool_]) -> _Words:
    return _words(flags)[:, 0]


def _unlikeness(ones: _Bits, others: _Bits) -> Floats:
    """Return each pair's differences, as a share of those of strangers who are as heterozygous. NaN if too few."""
    both = ones.called & others.called
    first, second = ones.heterozygous & both, others.heterozygous & both
    called, one, other, differing = (
        np.bitwise_count(bits).astype(np.float32) @ np.ones(both.shape[1], np.float32)
        for bits in (both, first, second, first ^ second)
    )
    expected = one + other - 2 * one * other / np.maximum(called, 1)
    return np.asarray(differing / np.where(expected < _FEWEST_IN_A_PAIR, np.nan, expected), float)


def _tells_strangers_apart(samples: _Bits, random: np.random.Generator) -> bool:
    """LD that thinning leaves makes strangers vary more. Quantiles are not moved by a few duplicates among them."""
    ones, others = random.integers(len(samples.called), size=(2, _STRANGERS))
    unlike = _unlikeness(samples.at(ones), samples.at(others))[ones != others]
    if 2 * np.isnan(unlike).sum() >= len(unlike):
        return False
    two_below, usual = np.nanquantile(unlike, [0.023, 0.5])
    return bool(usual - _MOST_UNLIKE > _LEAST_Z * (usual - two_below) / 2)


def shared_variants(cohort: Dataset, discovery: Dataset) -> Iterator[tuple[Factor, Packed, Packed]]:
    """Yield each variant that both hold, with its calls in each. Go by name, and else by position."""
    here = list(variants_of(cohort))
    keys = {key for factor, _ in here for key in _marks(factor)}
    there = {key: row for factor, row in variants_of(discovery) for key in _marks(factor) if key in keys}
    for factor, now in here:
        if (then := next((there[key] for key in _marks(factor) if key in there), None)) is not None:
            yield factor, now, then


def variants_of(dataset: Dataset) -> Iterator[tuple[Factor, Packed]]:
    yield from (entry for entry in zip(dataset.factors, dataset.packed, strict=True) if entry[0].kind == "variant")
    if background := dataset.background:
        yield from zip(background.factors, background.packed, strict=True)


def _marks(factor: Factor) -> list[object]:
    return [factor.name, (factor.chromosome, factor.position)] if factor.position else [factor.name]
