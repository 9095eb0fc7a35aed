"""Each sample's sex, and the variants whose calls give it away."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.dataset import MISSING
from mdr_plugin.readers.columns import Rows
from mdr_plugin.readers.covariates import Source
from mdr_plugin.readers.ids import bare
from mdr_plugin.readers.sheets import Sheet
from mdr_plugin.readers.values import BLANKS, canonical

_UNKNOWN = BLANKS | {"-9", "u", "unknown"}
_CHANCE = 1e-5
"""Of taking an autosomal variant for a sex-linked one, where that is likeliest."""


class Sex(NamedTuple):
    source: Source
    groups: NDArray[np.intp]
    """0 or 1 for each sample, whichever is male, and -1 if unknown."""

    def among(self, samples: Rows) -> "Sex":
        return self._replace(groups=self.groups[samples])

    @property
    def is_mixed(self) -> bool:
        return bool((self.groups == 0).any() and (self.groups == 1).any())


def known_sex(sheets: Sequence[Sheet], samples: NDArray[np.bool_]) -> Sex | None:
    """Find a column that gives the sex of most of these samples."""
    for sheet in sheets:
        for name in sheet.samples.columns:
            if bare(name) in ("sex", "gender", "male", "female", "ismale", "isfemale"):
                column = sheet.column(name)
                keys = [canonical(value) for value in column.values]
                # Beside 1 and 2, 0 is PLINK's unknown.
                unknown = _UNKNOWN | ({"0"} if "2" in keys else set())
                sizes = np.bincount(column.codes[samples], minlength=len(keys))
                totals = {key: sum(sizes[np.array(keys) == key]) for key in sorted(set(keys) - unknown)}
                levels = sorted(totals, key=totals.__getitem__)[-2:]
                if 2 * sum(totals[level] for level in levels) >= samples.sum():
                    groups = np.array([levels.index(key) if key in levels else -1 for key in keys])
                    return Sex((sheet, name), groups[column.codes])
    return None


def is_sex_linked(calls: NDArray[np.uint8], sex: Sex) -> NDArray[np.bool_]:
    """Tell the variants of which one sex has a single copy, as of X, or none, as of Y."""
    sides = [calls[:, sex.groups == group] for group in (0, 1)]
    counts = [np.array([(side == call).sum(1) for call in (0, 1, 2, MISSING)]) for side in sides]
    linked = np.zeros(len(calls), bool)
    for one, other in (counts, counts[::-1]):
        called, others_called = one[:3].sum(0), other[:3].sum(0)
        # A column of 0 and 1, such as a pregnancy, is no variant of X: there the males have both homozygotes.
        linked |= (one[0] > 0) & (one[2] > 0) & _is_all_but_absent(one[1], called, other[1], others_called)
        linked |= (called <= 0.05 * one.sum(0)) & _is_all_but_absent(called, one.sum(0), others_called, other.sum(0))
    return linked


def _is_all_but_absent(
    found: NDArray[np.int64], among: NDArray[np.int64], others: NDArray[np.int64], among_others: NDArray[np.int64]
) -> NDArray[np.bool_]:
    """Is something a tenth as common in one group as in the other, or less, and not by chance?"""
    absent = 10 * found * among_others < others * among
    if absent.any():
        from scipy.special import bdtr

        absent &= bdtr(found, found + others, among / np.maximum(among + among_others, 1)) < _CHANCE
    return absent
