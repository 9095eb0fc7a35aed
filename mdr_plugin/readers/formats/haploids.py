"""Finds the haploid dosages in a .pgen or BGEN 1.1, which double them and do not record that they did."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.plugins.reader import Dosages, Request, Samples
from mdr_plugin.readers.variants.regions import chromosome_name, number_of

_NEAR = 0.1


class Haploids:
    """As in PLINK, males have one copy of X, and everyone has one of Y and MT."""

    def __init__(self, samples: Samples, request: Request) -> None:
        self._samples, self._elsewhere = samples, request.males

    @cached_property
    def _males(self) -> NDArray[np.bool_]:
        columns = self._samples.columns
        cells = next((columns[name] for name in columns if name.upper() == "SEX"), [""] * len(self._samples.ids))
        # Beside 0 alone, 1 may be either sex.
        codes = ("m", "male") if "0" in cells else ("1", "m", "male")
        males = np.array([cell.casefold() in codes for cell in cells])
        return males if males.any() or self._elsewhere is None else self._elsewhere

    def dosages(self, doubled: NDArray[np.float32], chromosomes: Sequence[str | None]) -> Dosages:
        """`doubled` is variants by samples, from 0 to 2."""
        rows = [(row, name) for row, own in enumerate(chromosomes) if (name := _lettered(own)) in ("X", "Y", "MT")]
        if not rows:
            return Dosages(doubled)
        haploid = np.zeros(doubled.shape, bool)
        for row, name in rows:
            haploid[row] = name != "X" or (self._males & (not _has_heterozygotes(doubled[row, self._males])))
        return Dosages(np.where(haploid, doubled / 2, doubled), haploid)


@lru_cache(maxsize=256)
def _lettered(chromosome: str | None) -> str | None:
    """In another species, 23 may be an autosome."""
    return chromosome_name(chromosome, 22) if chromosome and number_of(chromosome) is None else None


def _has_heterozygotes(doubled: NDArray[np.float32]) -> bool:
    """The pseudo-autosomal ends are often left in X. There, heterozygotes outnumber the rarer homozygotes."""
    return bool((abs(doubled - 1) <= _NEAR).sum() > min((doubled < 1 - _NEAR).sum(), (doubled > 1 + _NEAR).sum()))
