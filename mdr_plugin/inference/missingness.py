"""Leaves out the variants that were called in a far greater share of one class than of the other.

Among the samples that such a variant has, one class is the commoner in every cell, so its models score above or below
the rest by chance alone. No permutation has models like them, and the test would take that for a finding.
"""

import logging
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.dataset import MISSING, Dataset, Tally, unpack
from mdr_plugin.errors import InputError
from mdr_plugin.inference.adjustment import Response, response
from mdr_plugin.inference.cells import sums
from mdr_plugin.two_way import ratio

UNEVENLY_CALLED = "call rate differs with the phenotype"

_MOST_RATIO = 1.5
"""Of the two call rates. Up to here, null cohorts keep their 5%."""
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
    # Fewer missing calls than this cannot hold a third of one side's weight.
    sides = (np.sort(np.abs(adjusted.weights[adjusted.weights * sign > 0]))[::-1].cumsum() for sign in (1, -1))
    least = min(np.searchsorted(side, side[-1] / 4) if len(side) else samples for side in sides)
    for start in range(0, len(uneven), step):
        block = dataset.packed[start : start + step]
        rows = np.flatnonzero(np.bitwise_count(block & (block >> 1) & 0x55).sum(1) > least)
        if len(rows):
            uneven[start + rows] = _is_uneven(unpack(block[rows], samples) == MISSING, adjusted)
    uneven[list(dataset.exposures)] = False
    return _without(dataset, uneven) if uneven.any() else dataset


def _is_uneven(missing: NDArray[np.bool_], adjusted: Response) -> NDArray[np.bool_]:
    """Compare the weight that is called on each side with what shuffling within the strata would leave there."""
    strata, weights = adjusted.strata, adjusted.weights
    sizes, order = np.bincount(strata), np.argsort(strata, kind="stable")
    called = ~missing
    shares = np.add.reduceat(called[:, order], sizes.cumsum() - sizes, axis=1, dtype=np.int64) / sizes
    sides = np.maximum([weights, -weights], 0).astype(float)
    found, expected = called @ sides.T, shares @ np.array([sums(strata, side) for side in sides]).T
    variances = sums(strata, adjusted.centred(np.ones(len(weights), bool))[1])
    z = ratio(np.abs((found - expected) @ [1, -1]), np.sqrt((shares * (1 - shares)) @ variances))
    low, high = np.sort(ratio(found, expected), axis=1).T
    return (high > _MOST_RATIO * low) & (z > _LEAST_Z)


def _without(dataset: Dataset, uneven: NDArray[np.bool_]) -> Dataset:
    count, kept, account = int(uneven.sum()), np.flatnonzero(~uneven), dataset.account
    cause = (
        f"{count:,} variants, such as {dataset.factors[int(uneven.argmax())].name}, were called far more often in "
        "cases than in controls or the reverse, or at one end of the trait, as when the two were typed apart."
    )
    if not len(kept):
        raise InputError(f"All {cause} Nothing is left to search. If batches explain it, give them with --strata.")
    tally = account.variants
    tally = Tally(tally.read, tally.left_out | {UNEVENLY_CALLED: count}, tally.analysed - count)
    warning = f"{cause} They would give false findings, and are left out."
    logging.getLogger("mdr_plugin").warning(warning)
    return replace(
        dataset,
        factors=[dataset.factors[index] for index in kept.tolist()],
        packed=dataset.packed[kept],
        exposures={int(kept.searchsorted(index)): calls for index, calls in dataset.exposures.items()},
        account=replace(account, variants=tally, warnings=[*account.warnings, warning]),
    )
