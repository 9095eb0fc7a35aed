"""From the dataset that was read to the one that is analysed."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from mdr_plugin import readers
from mdr_plugin.core.dataset import Dataset
from mdr_plugin.core.errors import UsageError
from mdr_plugin.core.kinship import Relatedness
from mdr_plugin.inference.adjustment import null_model, phenotype_of, response
from mdr_plugin.inference.components import beyond_components
from mdr_plugin.inference.duplicates import refuse_duplicates
from mdr_plugin.inference.kinship.matrices import Matrix, OfFile, OfGenotypes
from mdr_plugin.inference.kinship.panel import Panel
from mdr_plugin.inference.kinship.reduction import reduced
from mdr_plugin.inference.missingness import evenly_called
from mdr_plugin.inference.relatedness import checked
from mdr_plugin.inference.tails import normal_scores
from mdr_plugin.plugins.settings import Settings

_ENOUGH_VARIANTS = 300
"""With fewer, chance hides many a pair of siblings."""

_logger = logging.getLogger("mdr_plugin")


def prepared(dataset: Dataset, settings: Settings) -> Dataset:
    return with_kinship(evenly_called(transformed(dataset, settings.transform)), settings.kinship)


def transformed(dataset: Dataset, transform: str | None) -> Dataset:
    if transform is None:
        return dataset
    phenotype = phenotype_of(dataset)
    if not phenotype.quantitative:
        raise UsageError(
            f"--transform {transform} is for a quantitative trait, but {phenotype.name} was read as a status. "
            "Leave it out, or give --quantitative."
        )
    # Rounded, so that the checksum is the same on every machine.
    return replace(dataset, phenotype=replace(phenotype, values=normal_scores(phenotype.values).round(9)))


def with_kinship(dataset: Dataset, kinship: str) -> Dataset:
    """`kinship` is auto, none or a file."""
    examined = (
        replace(dataset, relatedness=Relatedness("not checked")) if kinship == "none" else _examined(dataset, kinship)
    )
    # While the first dataset is in hand, its fit is found again and need not be repeated.
    response(examined)
    return examined


def _examined(dataset: Dataset, kinship: str) -> Dataset:
    given = None if kinship == "auto" else OfFile(readers.read_grm(Path(kinship), dataset))
    if given and not given.is_sparse:
        return _with_matrix(dataset, Relatedness("allowed for"), given)
    panel, weights = Panel(dataset), response(dataset).weights
    found = checked(panel, null_model(dataset), weights)
    if found.finding == "allowed for":
        if found.variants < _ENOUGH_VARIANTS:
            dataset = _warned(
                dataset,
                f"Relatives and ancestry were judged from only {found.variants} variants, so the allowance for them "
                "may fall short. Give a genotype file that has more, or a whole GRM with --kinship FILE.",
            )
        return _with_matrix(dataset, found, OfGenotypes(panel), given)
    if given:
        if found.finding == "too few variants" and not dataset.covariates:
            dataset = _warned(
                dataset,
                "A sparse GRM holds no ancestry, and the variants are too few to tell it, so the samples are "
                "assumed to be of one. If they are not, give principal components as covariates.",
            )
        return _with_matrix(dataset, Relatedness("allowed for"), given)
    if found.finding == "too few variants":
        refuse_duplicates(panel, weights)
    return replace(dataset, relatedness=found)


def _with_matrix(dataset: Dataset, found: Relatedness, matrix: Matrix, close: Matrix | None = None) -> Dataset:
    _logger.info("Fitting a mixed model, to allow for relatives and ancestry.")
    kinship = reduced(matrix, close)
    if isinstance(matrix, OfGenotypes):
        kinship = replace(kinship, axes=beyond_components(kinship.axes, dataset))
    sizes = np.bincount(kinship.families)
    sizes = sizes[sizes > 1]
    found = replace(found, axes=len(kinship.axes), families=len(sizes), relatives=int(sizes.sum()))
    return replace(dataset, relatedness=found, kinship=kinship)


def _warned(dataset: Dataset, warning: str) -> Dataset:
    _logger.warning(warning)
    return replace(dataset, account=replace(dataset.account, warnings=[*dataset.account.warnings, warning]))
