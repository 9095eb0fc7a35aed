"""Information about the phenotype in full genotypes. A weighted analysis counts weights in place of samples."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from mdr_plugin.core.contingency import Floats, ratio
from mdr_plugin.core.dataset import Dataset
from mdr_plugin.inference.adjustment import response
from mdr_plugin.inference.cells import complete_calls, crossed, representatives, sums


def information_gain(dataset: Dataset, model: Sequence[int]) -> tuple[float, float]:
    """Return the bits that the factors give beyond all their subsets, and the phenotype's entropy.

    Both are over the samples called at every factor. For one factor the gain is its mutual information.
    """
    calls, called = complete_calls(dataset, model)
    weights = response(dataset).weights[called]
    cells = crossed(calls, len(weights))
    levels = calls[:, representatives(cells)]
    sides = sums(cells, np.maximum(weights, 0)), sums(cells, np.maximum(-weights, 0))

    def entropy_given(subset: tuple[int, ...]) -> float:
        groups = crossed(levels[list(subset)], levels.shape[1])
        return _conditional_entropy(np.stack([sums(groups, side) for side in sides]))

    order = len(model)
    subsets = (subset for size in range(order + 1) for subset in combinations(range(order), size))
    return -sum((-1) ** (order - len(subset)) * entropy_given(subset) for subset in subsets), entropy_given(())


def _conditional_entropy(table: Floats) -> float:
    shares = ratio(table, table.sum(0))
    return float(ratio(-(table * np.log2(np.where(shares > 0, shares, 1))).sum(), table.sum()))
