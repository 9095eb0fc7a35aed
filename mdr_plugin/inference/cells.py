"""Samples grouped by their combination of levels."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.contingency import Floats
from mdr_plugin.core.dataset import MISSING, Dataset

Codes = NDArray[np.intp]
"""A group for every sample, numbered from 0 with no gaps."""


def crossed(columns: Iterable[NDArray[np.integer]], size: int) -> Codes:
    """Number the combinations that occur in these columns of small whole numbers."""
    codes = np.zeros(size, np.intp)
    for column in columns:
        codes = _renumbered(codes * (int(column.max(initial=0)) + 1) + column)
    return codes


def _renumbered(keys: Codes) -> Codes:
    if keys.max(initial=0) > 16 * len(keys):
        return np.unique(keys, return_inverse=True)[1]
    return (np.cumsum(np.bincount(keys) > 0) - 1)[keys]


def count(codes: Codes) -> int:
    return int(codes.max(initial=-1)) + 1


def sums(codes: Codes, values: NDArray[np.number], groups: int = 0) -> Floats:
    return np.asarray(np.bincount(codes, values, groups), float)


def representatives(codes: Codes) -> Codes:
    """Return the index of one member of each group."""
    members = np.empty(count(codes), np.intp)
    members[codes] = np.arange(len(codes))
    return members


def complete_calls(dataset: Dataset, model: Sequence[int]) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    """Return the calls (factors by samples) of those called at every factor, and which samples those are."""
    calls = np.stack([dataset.calls(factor) for factor in model])
    called = (calls != MISSING).all(0)
    return calls.compress(called, 1), np.asarray(called)


def spread_out(items: NDArray[np.intp], most: int) -> NDArray[np.intp]:
    """Take at most so many, evenly."""
    return items[np.arange(most) * len(items) // most] if len(items) > most else items
