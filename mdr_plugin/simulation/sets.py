"""Divides a cohort into matched sets."""

import re

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.errors import UsageError

_LARGEST = 1000


def case_control_sets(text: str, cases: int) -> NDArray[np.int64]:
    """Return each set's cases and controls. The last set may be short of cases."""
    kinds = _kinds(text, 2, 1, "cases:controls from 1", "1:2 or 1:1,1:4")
    return _in_turn(kinds, cases)


def trait_sets(text: str, samples: int) -> NDArray[np.int64]:
    """Return each set's size. The last set may be smaller, but nobody is left alone."""
    sizes = _in_turn(_kinds(text, 1, 2, "sizes from 2", "4 or 2,6"), samples)[:, 0]
    return np.append(sizes[:-2], sizes[-2] + 1) if sizes[-1] == 1 else sizes


def ancestry_by_rank(levels: NDArray[np.float64], random: np.random.Generator) -> NDArray[np.float64]:
    """Spread the sets evenly from one ancestry to the other, so that ancestry confounds whatever `levels` measures."""
    order = np.lexsort((random.random(len(levels)), levels))
    return (np.argsort(order) + 0.5) / len(levels)


def _kinds(text: str, numbers: int, least: int, wanted: str, example: str) -> NDArray[np.int64]:
    kinds = [word.split(":") for word in text.split(",")]
    for kind in kinds:
        fit = (re.fullmatch(r"[0-9]{1,9}", word.strip()) and least <= int(word) <= _LARGEST for word in kind)
        if len(kind) != numbers or not all(fit):
            raise UsageError(f"--set-sizes is {text!r}; give {wanted} to {_LARGEST:,}, such as {example}.")
    return np.array([[int(word) for word in kind] for kind in kinds])


def _in_turn(kinds: NDArray[np.int64], total: int) -> NDArray[np.int64]:
    """Repeat the rows until their first column adds up to `total`."""
    rows = np.tile(kinds, (-(-total // kinds[:, 0].sum()), 1))
    rows = rows[: np.searchsorted(rows[:, 0].cumsum(), total) + 1]
    rows[-1, 0] -= rows[:, 0].sum() - total
    return rows
