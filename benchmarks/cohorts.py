"""The cohorts on which estimated p-values are checked: two public ones, and variations that strain the estimate."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import mdr_plugin as mdr
from mdr_plugin.analysis.preparing import with_kinship
from mdr_plugin.core.dataset import Covariate, Dataset, Factor, Phenotype, pack, unpack
from mdr_plugin.simulation.cohort import Simulator
from mdr_plugin.simulation.design import Design


def _public(name: str) -> Path:
    return Path(os.environ["MDR_REFERENCE_DATA"]) / name


def mice() -> Dataset:
    """Related mice, with LD over long stretches."""
    files = _public("mice/mice_chr1-4.bed"), _public("mice/mice.pheno.tsv")
    return mdr.read(files[0], pheno=files[1], pheno_name="sex", case="F")


def weighed_mice() -> Dataset:
    """Their real weight, under the mixed model."""
    files = _public("mice/mice_chr1-4.bed"), _public("mice/mice.pheno.tsv")
    return with_kinship(mdr.read(files[0], pheno=files[1], pheno_name="weight", covar_name="sex"), "auto")


def designed(**design: Any) -> Dataset:
    """As from `mdr simulate`, with any matched sets or times."""
    cohort = Simulator(Design(model="null", variants=1500, **design)).draw(1)
    return with_kinship(cohort.adjusted(matched="set_sizes" in design), "auto")


def penncath(phenotype: str = "CAD", **options: object) -> Dataset:
    """People, before quality control: some variants are rare, and some mostly uncalled."""
    files = _public("penncath/penncath_lite.bed"), _public("penncath/penncath_clinical.csv")
    return mdr.read(files[0], pheno=files[1], pheno_name=phenotype, **options)


def simulated(
    variants: int = 2000, samples: int = 1000, maf: tuple[float, float] = (0.01, 0.5), missing: float = 0
) -> Dataset:
    """Unlinked variants, with frequencies even on a log scale. Each misses up to twice `missing` of its calls."""
    random = np.random.default_rng(1)
    calls = random.binomial(2, np.exp(random.uniform(*np.log(maf), variants)), (samples, variants)).astype(np.float32)
    calls[random.random(calls.shape, np.float32) < random.uniform(0, 2 * missing, variants)] = np.nan
    return mdr.wrap(calls, np.arange(samples) % 2)


def with_cases(dataset: Dataset, share: float) -> Dataset:
    size = len(dataset.sample_ids)
    cases = np.random.default_rng(2).permutation(size) < share * size
    return replace(dataset, phenotype=Phenotype("status", cases.astype(float)))


def with_trait(dataset: Dataset, sigma: float) -> Dataset:
    """A log-normal trait, which is the more skewed the larger `sigma` is."""
    values = np.random.default_rng(3).lognormal(0, sigma, len(dataset.sample_ids))
    return replace(dataset, phenotype=Phenotype("trait", values, quantitative=True))


def with_covariate(dataset: Dataset) -> Dataset:
    return replace(
        dataset, covariates=[Covariate("age", np.random.default_rng(6).normal(size=len(dataset.sample_ids)))]
    )


def first(dataset: Dataset, variants: int) -> Dataset:
    return replace(dataset, factors=dataset.factors[:variants], packed=dataset.packed[:variants])


def with_exposure(dataset: Dataset, levels: int) -> Dataset:
    """The last variant gives way to an exposure."""
    calls = np.random.default_rng(4).integers(levels, size=len(dataset.sample_ids), dtype=np.uint8)
    exposure = Factor("exposure", tuple(map(str, range(levels))), "exposure")
    return replace(dataset, factors=[*dataset.factors[:-1], exposure], exposures={len(dataset.factors) - 1: calls})


def long_genome(dataset: Dataset, variants: int, samples: int) -> Dataset:
    """Copies of a cohort's variants, each from other samples of it: real LD within a copy, and none between them."""
    random, calls = np.random.default_rng(5), unpack(dataset.packed, len(dataset.sample_ids))
    copies = [calls[:, random.permutation(calls.shape[1])[:samples]] for _ in range(-(-variants // len(calls)))]
    return replace(simulated(variants, samples, maf=(0.4, 0.5)), packed=pack(np.vstack(copies)[:variants]))
