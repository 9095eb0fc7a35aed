"""Finds the tested samples that have a close relative among others, by genotypes alone."""

from pathlib import Path

import numpy as np

from mdr_plugin import readers
from mdr_plugin.core.dataset import Dataset
from mdr_plugin.inference.kinship.matrices import Matrix, OfFile, OfGenotypes
from mdr_plugin.inference.kinship.panel import Panel
from mdr_plugin.inference.kinship.reduction import axes_and_loadings, close_among
from mdr_plugin.inference.relatedness import LEAST_VARIANTS
from mdr_plugin.prediction.subsets import Mask

_CHANCE_OF_A_FALSE_PAIR = 1e-3
"""In the whole cohort, so that one of unrelated people loses nobody."""


def related_to_first(dataset: Dataset, first: int, kinship: str) -> Mask:
    """Tell which of the samples after the `first` so many have a close relative among those."""
    size, matrix = len(dataset.sample_ids), _matrix(dataset, kinship)
    if matrix is None:
        return np.zeros(size - first, bool)
    near = matrix.near_pairs()
    across = near[:, (near[0] >= first) & (near[1] < first)]
    chance = _CHANCE_OF_A_FALSE_PAIR / first / (size - first)
    return np.isin(np.arange(first, size), close_among(matrix, across, axes_and_loadings(matrix)[0], chance)[0])


def _matrix(dataset: Dataset, kinship: str) -> Matrix | None:
    if kinship != "auto":
        return OfFile(readers.read_grm(Path(kinship), dataset))
    panel = Panel(dataset)
    return OfGenotypes(panel) if len(panel.thinned(panel.everything)) >= LEAST_VARIANTS else None
