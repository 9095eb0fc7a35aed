"""The dosages of a VCF's record, from its DS or GP."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.plugins.reader import DOSAGE_SLACK, Dosages
from mdr_plugin.readers.formats.vcf_support import Fields
from mdr_plugin.readers.tables.spellings import Calls
from mdr_plugin.readers.tables.values import BLANKS

_SUM_SLACK = 0.05


class NoDosage(Exception):
    """A field holds something else than dosages or probabilities."""

    def __init__(self, key: str, faulty: NDArray[np.bool_]) -> None:
        self.sample = int(np.argmax(faulty))
        super().__init__(
            "a DS that is not one number from 0 to 2; correct it, or write . if it is missing"
            if key == "DS"
            else "a GP that is not probabilities which add up to 1. If GP is phred-scaled, give a file with GT or DS"
        )


def dosages_of(fields: Fields) -> Dosages:
    """Read DS, or else GP. Only GP shows who is haploid."""
    if "DS" in fields.keys:
        values = _numbers(fields, "DS")
        faulty = (abs(values[:, 0] - 1) > 1 + DOSAGE_SLACK) | ~np.isnan(values[:, 1:]).all(1)
        if faulty.any():
            raise NoDosage("DS", faulty)
        return Dosages(values[:, 0].copy())
    columns = np.ascontiguousarray(_numbers(fields, "GP").T)
    given, total = (~np.isnan(columns)).sum(0), np.nansum(columns, 0)
    # Three zeros are Oxford's missing call.
    faulty = (total != 0) & ((abs(total - 1) > _SUM_SLACK) | (given < 2) | (given > 3)) | (columns < 0).any(0)
    if faulty.any():
        raise NoDosage("GP", faulty)
    values = Dosages.of_probabilities(np.nan_to_num(columns).T).values
    return Dosages(values, given == 2 if (given == 2).any() else None)


def beside_calls(fields: Fields, calls: Calls, single: NDArray[np.bool_], may_be_haploid: bool) -> Dosages:
    """`single` marks the GTs of one allele. Among them is a lone `.`, which some write for a diploid sample too."""
    dosages = dosages_of(fields)
    values, haploid = dosages.values, dosages.haploid
    if single.any() and "DS" not in fields.keys:
        haploid = (single & np.isnan(values)) | (False if haploid is None else haploid)
    elif single.any():
        exceeds = values > 1 + DOSAGE_SLACK
        called = single & (calls <= 2)
        if (called & exceeds).any():
            # Some programs count a haploid sample's one copy twice.
            values, haploid = np.where(single, values / 2, values), single
        else:
            dots_are_haploid = (may_be_haploid or called.any()) and not (single & exceeds).any()
            haploid = single if dots_are_haploid else called
    return Dosages(values, None if haploid is None else haploid & (calls != 1), calls)


def _numbers(fields: Fields, key: str) -> NDArray[np.float32]:
    """Give a row for each sample, with NaN for what is absent."""
    values: Any = fields.values(key)
    if values.dtype.kind == "f":
        # htslib's missing values are NaNs that make NumPy warn.
        return np.where(np.isnan(values), np.float32("nan"), values)
    if values.dtype.kind == "i":
        return np.where(values < np.iinfo(np.int32).min + 2, np.nan, values).astype(np.float32)
    rows = [cell.split(",") for cell in values.tolist()]
    numbers = np.full((len(rows), max(map(len, rows))), np.nan, np.float32)
    for sample, row in enumerate(rows):
        try:
            numbers[sample, : len(row)] = [np.nan if cell.casefold() in BLANKS else float(cell) for cell in row]
        except ValueError:
            raise NoDosage(key, np.arange(len(rows)) == sample) from None
    return numbers
