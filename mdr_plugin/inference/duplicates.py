"""Refuses a cohort with plain duplicates, where the variants are too few to allow for them.

They are plain if far more pairs share their calls than could by chance, and those pairs share their phenotype too.
"""

import math

import numpy as np

from mdr_plugin.core.errors import InputError
from mdr_plugin.inference.cells import spread_out
from mdr_plugin.inference.kinship.panel import Panel
from mdr_plugin.inference.permutations import Integers

_MOST_VARIANTS = 192
_VARIANTS_PER_ERROR = 64
_LEAST_SHARED = 0.7
"""Of the variants, called in both. Samples with few calls are alike for want of them."""
_TRIED = 400
"""So many samples are compared with all the others."""
_AT_ONCE = 2048
_TIMES_CHANCE = 10
_LEAST_INFLATION = 0.03
_LEAST_Z = 3


def refuse_duplicates(panel: Panel, weights: Integers) -> None:
    size, variants = panel.samples, spread_out(panel.everything, _MOST_VARIANTS)
    errors = len(variants) // _VARIANTS_PER_ERROR
    twins_by_chance = size * _chance_of_a_match(panel.counts[panel.thinned(variants)] / size, errors)
    if twins_by_chance > 1:
        return
    calls, tried = panel.calls(variants).T, spread_out(np.arange(size), _TRIED)
    own, found = _indicators(calls[tried]), []
    for start in range(0, size, _AT_ONCE):
        others = _indicators(calls[start : start + _AT_ONCE])
        shared = own[:, 3 * len(variants) :] @ others[:, 3 * len(variants) :].T
        alike = own[:, : 3 * len(variants)] @ others[:, : 3 * len(variants)].T
        ones, twins = np.nonzero((shared - alike <= errors) & (shared >= _LEAST_SHARED * len(variants)))
        found.append([tried[ones], start + twins])
    ones, twins = np.hstack(found)
    ones, twins = ones[ones != twins], twins[ones != twins]
    scores = (weights - weights.mean()) / weights.std()
    together = float(scores[ones] @ scores[twins])
    # In a small cohort, each pair is found from both of its ends.
    is_sure = together > _LEAST_Z * math.sqrt(len(ones) * (1 + len(tried) / size))
    if (
        is_sure
        and together > _LEAST_INFLATION * len(tried)
        and len(ones) > _TIMES_CHANCE * twins_by_chance * len(tried)
    ):
        raise InputError(
            f"About {len(set(ones.tolist())) / len(tried):.0%} of the samples have the same calls as another, which "
            "chance cannot explain. Duplicates give false findings, and too few of the variants are apart from each "
            "other to allow for them. Keep one sample of each with --remove, or give a GRM with --kinship FILE. If "
            "they are different people, give --kinship none."
        )


def _indicators(calls: np.ndarray) -> np.ndarray:
    return np.hstack([calls == 0, calls == 1, calls == 2, calls >= 0]).astype(np.float32)


def _chance_of_a_match(shares: np.ndarray, errors: int) -> float:
    """`shares` are those of each variant's three genotypes. Two strangers may differ at so many of the variants."""
    chances = np.ones(1)
    for differ in (shares.sum(1) ** 2 - (shares**2).sum(1)).tolist():
        chances = np.convolve(chances, [1 - differ, differ])[: errors + 1]
    return float(chances.sum())
