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
    matrix: Matrix | None = None
    if kinship == "none":
        found = Relatedness("not checked")
    elif kinship == "auto":
        panel = Panel(dataset)
        found = checked(panel, null_model(dataset), response(dataset).weights)
        matrix = OfGenotypes(panel) if found.finding == "allowed for" else None
    else:
        found, matrix = Relatedness("allowed for"), OfFile(readers.read_grm(Path(kinship), dataset))
    examined = _with_matrix(dataset, matrix, found) if matrix else replace(dataset, relatedness=found)
    # While the first dataset is in hand, its fit is found again and need not be repeated.
    response(examined)
    return examined


def _with_matrix(dataset: Dataset, matrix: Matrix, found: Relatedness) -> Dataset:
    _logger.info("Fitting a mixed model, to allow for relatives and ancestry.")
    kinship, account = reduced(matrix), dataset.account
    sizes = np.bincount(kinship.families)
    found = replace(
        found, axes=len(kinship.axes), families=int((sizes > 1).sum()), relatives=int(sizes[sizes > 1].sum())
    )
    if 0 < found.variants < _ENOUGH_VARIANTS:
        warning = (
            f"Relatives and ancestry were judged from only {found.variants} variants, so the allowance for them may "
            "fall short. Give a genotype file that has more, or a GRM with --kinship FILE."
        )
        _logger.warning(warning)
        account = replace(account, warnings=[*account.warnings, warning])
    return replace(dataset, relatedness=found, kinship=kinship, account=account)
