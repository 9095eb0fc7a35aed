"""Finds the samples that a model was fitted on among those that it is tested on, where they would vouch for noise."""

from collections import Counter
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mdr_plugin import roster
from mdr_plugin.dataset import MISSING, Account, Dataset
from mdr_plugin.result import FittedModel, Result


class Overlap(NamedTuple):
    known: NDArray[np.bool_]
    """The samples that are known to be the result's."""
    hidden: bool
    """Some of the others are too, but it cannot be said which."""


def overlap(
    result: Result, model: FittedModel, dataset: Dataset, calls: NDArray[np.uint8], tested: NDArray[np.bool_]
) -> Overlap:
    """`calls` are factors by samples, in the model's levels."""
    nobody, fitted = np.zeros(len(tested), bool), _fitted_cells(result, model)
    if result.roster is None:
        # More of a file's samples were analysed then and are tested now than it holds.
        crowded = result.data.samples + int(tested.sum()) > dataset.account.samples.read
        same_file = _sizes(result.account) == _sizes(dataset.account)
        is_part = len(tested) < dataset.account.samples.read
        return Overlap(nobody, crowded and same_file and (is_part or fitted <= _cells(calls)))
    origin = roster.origin_of(dataset)
    if origin.cohort == result.roster.cohort:
        known = roster.are_members(origin, result.roster.members)
        # Two cohorts may have the same IDs, such as 1 to N, but then not the same genotypes.
        if _cells(calls[:, known]) <= fitted:
            return Overlap(known, False)
    ids, saved = list(compress(dataset.sample_ids, tested)), result.roster.stretches[result.models.index(model)]
    return Overlap(nobody, roster.holds_a_stretch(ids, calls[:, tested], saved))


def _fitted_cells(result: Result, model: FittedModel) -> Counter[tuple[int, ...]]:
    levels = [result.factor(name).levels for name in model.factors]
    cells = {tuple(map(tuple.index, levels, cell.levels)): cell.cases + cell.controls for cell in model.cells}
    return Counter(cells)


def _cells(calls: NDArray[np.uint8]) -> Counter[tuple[int, ...]]:
    return Counter(map(tuple, calls[:, (calls != MISSING).all(0)].T.tolist()))


def _sizes(account: Account) -> tuple[int, list[int]]:
    return account.samples.read, [file.size for file in account.files if file.role == "genotypes"]
