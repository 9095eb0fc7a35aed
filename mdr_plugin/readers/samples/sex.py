"""Each sample's sex, and the variants whose calls give it away."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.background import genotype_counts
from mdr_plugin.core.dataset import pack
from mdr_plugin.readers.samples.covariates import SampleColumn
from mdr_plugin.readers.samples.sample_tables import SampleTable
from mdr_plugin.readers.tables.columns import Rows
from mdr_plugin.readers.tables.headings import bare
from mdr_plugin.readers.tables.values import BLANKS, canonical

_NAME = re.compile(r"(?i)(?<![a-z])(sex|gender)(?![a-z])|^(is_?)?(fe)?male$")
_SYNONYMS = {
    **dict.fromkeys(["m", "males", "man", "men"], "male"),
    **dict.fromkeys(["f", "females", "woman", "women"], "female"),
}
_UNKNOWN = BLANKS | {"-9", "u", "unknown"}
_CHANCE = 1e-5
"""Of taking an autosomal variant for a sex-linked one, where that is likeliest."""


class Sex(NamedTuple):
    source: SampleColumn
    groups: NDArray[np.intp]
    """0 or 1 for each sample, whichever is male, and -1 if unknown."""
    levels: tuple[str, ...]

    def among(self, samples: Rows) -> "Sex":
        return self._replace(groups=self.groups[samples])

    def males_at(self, places: Rows, width: int) -> NDArray[np.bool_]:
        """Mark the males in a file that has these samples at `places`. Beside 0, 1 may be either sex."""
        males = np.zeros(width, bool)
        if male := {("female", "male"): "male", ("1", "2"): "1"}.get((self.levels[0], self.levels[-1])):
            males[places] = self.groups == self.levels.index(male)
        return males

    @property
    def is_mixed(self) -> bool:
        return bool((self.groups == 0).any() and (self.groups == 1).any())


def known_sex(sample_tables: Sequence[SampleTable], samples: NDArray[np.bool_]) -> Sex | None:
    """Find a column that gives the sex of these samples, or of enough of them to be meant to."""
    sources = [
        (sample_table, name)
        for sample_table in sample_tables
        for name in sample_table.samples.columns
        if _NAME.search(name)
    ]
    for sample_table, name in sorted(sources, key=lambda source: bare(source[1]) not in ("sex", "gender")):
        column = sample_table.column(name)
        keys = [_SYNONYMS.get(key, key) for key in map(canonical, column.values)]
        # Beside 1 and 2, 0 is PLINK's unknown.
        unknown = _UNKNOWN | ({"0"} if "2" in keys else set())
        totals: Counter[str] = Counter()
        for key, size in zip(keys, np.bincount(column.codes[samples], minlength=len(keys)).tolist(), strict=True):
            totals[key] += 0 if key in unknown else size
        sizes = dict((+totals).most_common(2))
        if sizes and sum(sizes.values()) >= max(min(samples.sum() / 2, 20), 0.9 * totals.total()):
            levels = sorted(sizes)
            groups = np.array([levels.index(key) if key in levels else -1 for key in keys])
            return Sex((sample_table, name), groups[column.codes], tuple(levels))
    return None


def sex_linked_rows(packed: NDArray[np.uint8], sex: Sex) -> NDArray[np.bool_]:
    counts, sizes = [], []
    for members in (sex.groups == 0, sex.groups == 1):
        sizes.append(int(members.sum()))
        counts.append(genotype_counts(packed & pack(members[None] * np.uint8(3)), sizes[-1]))
    return is_sex_linked(counts, sizes)


def is_sex_linked(counts: Sequence[NDArray[np.int64]], sizes: Sequence[int]) -> NDArray[np.bool_]:
    """Tell the variants of which one sex has a single copy, as of X, or none, as of Y.

    For each sex, `counts` has the calls of 0, 1 and 2 by variant, and `sizes` its number of samples.
    """
    linked = np.zeros(counts[0].shape[1], bool)
    for (one, other), (size, other_size) in ((counts, sizes), (counts[::-1], sizes[::-1])):
        called, others_called = one.sum(0), other.sum(0)
        # A single copy is written as 0 or 2, or as 0 or 1. A pregnancy, which is always 0 in men, is neither.
        for absent, present in ((1, 2), (2, 1)):
            lacks = _is_all_but_absent(one[absent], called, other[absent], others_called)
            linked |= lacks & (one[0] > 0) & (one[present] > 0) & (other[1] > 0)
        uncalled = _is_all_but_absent(
            called, np.full_like(called, size), others_called, np.full_like(called, other_size)
        )
        linked |= uncalled & (called <= 0.05 * size) & (other[1] <= 0.05 * others_called)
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
