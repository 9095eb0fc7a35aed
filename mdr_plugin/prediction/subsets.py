"""Some of a cohort's samples, as a dataset that the regressions and the kinship check can take."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.dataset import Covariate, Dataset, pack, unpack
from mdr_plugin.core.errors import InputError
from mdr_plugin.inference.adjustment import phenotype_of
from mdr_plugin.readers.samples.matched_sets import in_useless_sets

Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]

_BLOCK_CALLS = 1 << 22


def columns_of(dataset: Dataset) -> list[Covariate]:
    return [column for column in (*dataset.covariates, dataset.strata, dataset.sets, dataset.times) if column]


def complete(dataset: Dataset) -> Mask:
    """Tell which samples have the phenotype and every other column."""
    return ~np.isnan(sum((column.values for column in columns_of(dataset)), phenotype_of(dataset).values))


def comparable(dataset: Dataset, samples: Mask) -> Mask:
    """Leave out the matched sets that compare nothing among these samples. None may be left."""
    if dataset.sets is None or not samples.any():
        return samples
    try:
        return samples & ~in_useless_sets(dataset.sets, phenotype_of(dataset), samples)[1]
    except InputError:
        return np.zeros_like(samples)


def among(dataset: Dataset, rows: Rows, with_variants: bool) -> Dataset:
    """Keep these samples, in this order. The variants serve only to tell relatives, so exposures are dropped."""
    size, phenotype = len(dataset.sample_ids), dataset.phenotype

    def values(column: Covariate) -> Covariate:
        return replace(column, values=column.values[rows])

    def calls(packed: NDArray[np.uint8]) -> NDArray[np.uint8]:
        if np.array_equal(rows, np.arange(size)):
            return packed
        blocks = np.array_split(packed, 1 + len(packed) * size // _BLOCK_CALLS)
        return np.vstack([pack(unpack(block, size).take(rows, axis=1)) for block in blocks])

    variants = [index for index, factor in enumerate(dataset.factors) if with_variants and factor.kind == "variant"]
    background = dataset.background if with_variants else None
    return Dataset(
        [dataset.sample_ids[row] for row in rows.tolist()],
        [dataset.factors[index] for index in variants],
        calls(dataset.packed if len(variants) == len(dataset.factors) else dataset.packed[variants]),
        dataset.account,
        phenotype and replace(phenotype, values=phenotype.values[rows]),
        covariates=list(map(values, dataset.covariates)),
        strata=dataset.strata and values(dataset.strata),
        family_ids=dataset.family_ids and [dataset.family_ids[row] for row in rows.tolist()],
        sets=dataset.sets and values(dataset.sets),
        times=dataset.times and values(dataset.times),
        background=background and replace(background, packed=calls(background.packed)),
    )
