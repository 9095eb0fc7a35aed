"""PLINK numbers a human's X, Y and MT as 23, 24 and 26. In other species those are autosomes, as their calls show."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.errors import InputError
from mdr_plugin.plugins.reader import Variant
from mdr_plugin.readers.samples.sex import Sex
from mdr_plugin.readers.tables.columns import listing
from mdr_plugin.readers.variants.regions import number_of

_ENOUGH_VARIANTS = 250
_ENOUGH_HETEROZYGOTES = 20
_DIPLOID = 0.75
"""Of the autosomes' heterozygosity. X has about half of it, and Y and MT none."""
_LONGEST_MT = 20_000


class Heterozygosity:
    """Compares the heterozygotes of some chromosomes with what two copies would give."""

    def __init__(self, sex: Sex | None, samples: int) -> None:
        self._one_sex = sex is not None and not sex.is_mixed
        self._groups = [sex.groups == group for group in (0, 1)] if sex and sex.is_mixed else [np.ones(samples, bool)]
        self._sums: defaultdict[str, NDArray[np.float64]] = defaultdict(lambda: np.zeros((len(self._groups), 2)))
        self._seen: defaultdict[str, int] = defaultdict(int)
        self._furthest: defaultdict[str, int] = defaultdict(int)

    def add(self, variants: Sequence[Variant], calls: NDArray[np.uint8], doubtful: NDArray[np.bool_]) -> None:
        """The variants that are not doubtful show how inbred the cohort is."""
        rows: defaultdict[str, list[int]] = defaultdict(list)
        for row in range(len(variants)) if self._seen[""] < _ENOUGH_VARIANTS else np.flatnonzero(doubtful).tolist():
            name = (variants[row].chromosome or "") if doubtful[row] else ""
            self._furthest[name] = max(self._furthest[name], variants[row].position or 0)
            if self._seen[name] < _ENOUGH_VARIANTS:
                self._seen[name] += 1
                rows[name].append(row)
        for name, own in rows.items():
            for sums, group in zip(self._sums[name], self._groups, strict=True):
                members = calls[own].compress(group, 1)
                none, one, two = (np.count_nonzero(members == call, 1) for call in range(3))
                sums += one.sum(), ((2 * none + one) * (2 * two + one) / np.maximum(2 * (none + one + two), 1)).sum()

    @property
    def shows_one_copy(self) -> bool:
        return False in self._verdicts().values()

    def refuse_autosomes(self) -> None:
        if not self.shows_one_copy and (autosomes := [name for name, verdict in self._verdicts().items() if verdict]):
            raise InputError(
                f"The calls on chromosome {listing(autosomes)} look like an autosome's, though in humans 23, 24 and "
                "26 are X, Y and MT. Give the species' number of autosomes with --autosomes: 22 for humans."
            )

    def _verdicts(self) -> dict[str, bool | None]:
        found, expected = self._sums[""].sum(0)
        usual = min(found / expected, 1) if expected >= _ENOUGH_HETEROZYGOTES else 1
        return {name: self._is_autosome(name, usual) for name in self._sums if name}

    def _is_autosome(self, name: str, usual: float) -> bool | None:
        found, expected = self._sums[name].T
        if number_of(name) == 26 and self._furthest[name] > _LONGEST_MT:
            return True
        # A woman has two copies of X.
        if expected.min() < _ENOUGH_HETEROZYGOTES or (self._one_sex and number_of(name) == 23):
            return None
        # People are not inbred, and in lines that are, heterozygotes tell nothing.
        return bool(usual < 0.25 or (found / expected).min() > _DIPLOID * usual)
