"""Leaves out the variants that were called in a far greater share of one class than of the other.

Among the samples that such a variant has, one class is the commoner in every cell, so its models score above or below
the rest by chance alone. No permutation has models like them, and the test would take that for a finding.
"""

import logging
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.contingency import Floats, ratio
from mdr_plugin.core.dataset import MISSING, Dataset, Tally, unpack
from mdr_plugin.core.errors import InputError
from mdr_plugin.inference.adjustment import response
from mdr_plugin.inference.cells import sums
from mdr_plugin.inference.response import Response

UNEVENLY_CALLED = "call rate differs with the phenotype"

_MOST_RATIO = 4 / 3
"""Of the two call rates."""
_MOST_SPREAD = 1.1
"""The chi-square of weighted noise grows with the weights' squares over their sizes."""
_LEAST_Z = 3.5
_BLOCK_CALLS = 1 << 21


def evenly_called(dataset: Dataset) -> Dataset:
    """Return the dataset that is searched, which is this one if no variant is left out."""
    adjusted, samples = response(dataset), len(dataset.sample_ids)
    for index, calls in dataset.exposures.items():
        if _is_uneven(calls[None] == MISSING, adjusted)[0]:
            raise InputError(
                f"{dataset.factors[index].name} is missing far more often at one end of the phenotype than at the "
                "other, which would make its models significant by itself. Leave it out, or --remove those who lack it."
            )
    uneven, step = np.zeros(len(dataset.factors), bool), max(1, _BLOCK_CALLS // samples)
    least = _fewest_that_matter(adjusted)
    for start in range(0, len(uneven), step):
        block = dataset.packed[start : start + step]
        rows = np.flatnonzero(np.bitwise_count(block & (block >> 1) & 0x55).sum(1) > least)
        if len(rows):
            uneven[start + rows] = _is_uneven(unpack(block[rows], samples) == MISSING, adjusted)
    uneven[list(dataset.exposures)] = False
    return _without(dataset, uneven) if uneven.any() else dataset


def _fewest_that_matter(adjusted: Response) -> int:
    """Return a number of missing calls up to which no variant can be uneven, so that most need no closer look."""
    weights = adjusted.weights
    bounds = [(weights[weights > 0], 5), (-weights[weights < 0], 5), *([(np.abs(weights), 12)] * adjusted.weighted)]
    return min(int(np.searchsorted(np.sort(side)[::-1].cumsum(), side.sum() / parts)) for side, parts in bounds)


def _is_uneven(missing: NDArray[np.bool_], adjusted: Response) -> NDArray[np.bool_]:
    """Compare the weights that are called with those that shuffling within the strata would leave there."""
    strata, weights = adjusted.strata, adjusted.weights.astype(float)
    sizes, order = np.bincount(strata), np.argsort(strata, kind="stable")
    shares = np.add.reduceat(~missing[:, order], sizes.cumsum() - sizes, axis=1, dtype=np.int64) / sizes
    called = (~missing).astype(float)

    def excess(values: Floats) -> Floats:
        return ratio(called @ values, shares @ sums(strata, values))

    def z(values: Floats) -> Floats:
        deviations = values - (sums(strata, values) / sizes)[strata]
        return ratio(called @ deviations, np.sqrt((shares * (1 - shares)) @ sums(strata, deviations**2)))

    low, high = np.sort([excess(np.maximum(weights, 0)), excess(np.maximum(-weights, 0))], axis=0)
    one_sided = (high > _MOST_RATIO * low) & (np.abs(z(weights)) > _LEAST_Z)
    # As when only the two extremes of a trait were typed.
    return one_sided | ((excess(weights**2) > _MOST_SPREAD * excess(np.abs(weights))) & (z(weights**2) > _LEAST_Z))


def _without(dataset: Dataset, uneven: NDArray[np.bool_]) -> Dataset:
    count, kept, account = int(uneven.sum()), np.flatnonzero(~uneven), dataset.account
    cause = (
        f"The call rate of {count:,} of the variants, such as {dataset.factors[int(uneven.argmax())].name}, differs "
        "greatly between cases and controls, or along the trait, as when those were typed apart."
    )
    if not len(kept):
        raise InputError(f"{cause} Nothing is left to search. If batches explain it, give them with --strata.")
    tally = account.variants
    tally = Tally(tally.read, tally.left_out | {UNEVENLY_CALLED: count}, tally.analysed - count)
    warning = f"{cause} Such variants give false findings, and are left out."
    logging.getLogger("mdr_plugin").warning(warning)
    return replace(
        dataset,
        factors=[dataset.factors[index] for index in kept.tolist()],
        packed=dataset.packed[kept],
        exposures={int(kept.searchsorted(index)): calls for index, calls in dataset.exposures.items()},
        account=replace(account, variants=tally, warnings=[*account.warnings, warning]),
    )
