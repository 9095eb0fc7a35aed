"""Writes calls as BGEN files, with the doubt that imputation leaves."""

from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.dataset import MISSING, Dataset
from mdr_plugin.simulation.penetrance import Floats

_BITS = 8
_STEPS = 2**_BITS - 1
_MOST_DOUBT = 0.4
"""Well below a half, so the nearest call and the likeliest one are both the simulated one."""
_SKEW = 3.4
"""A uniform number to this power, times the most doubt, is above 0.1 a third of the time."""


def write_chromosomes(dataset: Dataset, bgens: tuple[Path, ...]) -> None:
    """Write a BGEN 1.2 file for each chromosome, whose variants are neighbours in the dataset."""
    from bgen import BgenWriter

    random, ids = np.random.default_rng(int(dataset.checksum(), 16)), list(dataset.sample_ids)
    chromosomes = groupby(enumerate(dataset.factors), key=lambda entry: entry[1].chromosome)
    for path, (chromosome, variants) in zip(bgens, chromosomes, strict=True):
        try:
            with BgenWriter(path, len(ids), ids, compression="zlib", layout=2) as file:
                for index, variant in variants:
                    site = variant.name, variant.name, str(chromosome), variant.position or 0
                    chances = _probabilities(dataset.calls(index), random)
                    file.add_variant(*site, list(variant.alleles or ()), chances, bit_depth=_BITS)
        finally:
            # The library's index holds the time and the draft's name.
            Path(f"{path}.bgi").unlink(missing_ok=True)


def _probabilities(calls: NDArray[np.uint8], random: np.random.Generator) -> Floats:
    """Move some of each call's probability to a neighbouring genotype. A missing call has NaN."""
    doubt = np.round(_MOST_DOUBT * random.random(len(calls)) ** _SKEW * _STEPS) / _STEPS
    neighbours = np.where(calls == 1, 2 * random.integers(2, size=len(calls)), 1)
    samples, chances = np.arange(len(calls)), np.zeros((len(calls), 3))
    chances[samples, neighbours] = doubt
    chances[samples, np.minimum(calls, 2)] = 1 - doubt
    chances[calls == MISSING] = np.nan
    return chances
