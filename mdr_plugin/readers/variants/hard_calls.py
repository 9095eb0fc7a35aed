"""Turns dosages into calls, in one way for every format, and measures how far the calls lie from them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.dataset import MISSING, POOR_R2, UNCERTAIN_DISTANCE, Imputation
from mdr_plugin.plugins.reader import Dosages
from mdr_plugin.readers.journal import Journal
from mdr_plugin.readers.tables.spellings import Calls

HALFWAY = 0.5
_COPY = 1000
"""Dosages are compared in thousandths, as imputation writes them, so that 0.9 is 0.1 from 1 in every format."""
_PGEN_STEPS = 16384
_ABSENT = 3 * _COPY
_MANY = 0.2

Doubts = NDArray[np.int64]
"""For each variant: its uncertain calls, their summed distance, its calls set missing, and 1 if it is poor."""


class Rounded(NamedTuple):
    calls: Calls
    thousandths: NDArray[np.int16]
    """The dosage, or the call where there is none; 0 if there is neither."""
    distances: NDArray[np.int16]
    known: NDArray[np.bool_]
    haploid: NDArray[np.bool_] | None

    def doubts(self) -> Doubts:
        distance, known = self.distances.sum(1, np.int64), _count(self.known)
        uncertain = _count(self.distances > round(UNCERTAIN_DISTANCE * _COPY))
        poor = (distance > 0) & self._varies_too_little(known)
        return np.stack([uncertain, distance, known - _count(self.calls != MISSING), poor], axis=1)

    def _varies_too_little(self, known: NDArray[np.int64]) -> NDArray[np.bool_]:
        """MaCH's r2 is the variance of the dosages over that which genotypes of their frequency would have."""
        doubled, single = self.thousandths, np.zeros_like(known)
        if self.haploid is not None:
            doubled, single = doubled << self.haploid, _count(self.haploid & self.known)
        total = doubled.sum(1, np.int64).astype(float)
        squares = np.einsum("ij,ij->i", doubled, doubled, dtype=np.int64).astype(float)
        expected = total * (2.0 * _COPY * known - total) / 2 * (1 + single / np.maximum(known, 1))
        return known * squares - total**2 < POOR_R2 * expected


def _count(marks: NDArray[np.bool_]) -> NDArray[np.int64]:
    """Counting along an axis is several times slower."""
    return np.bitwise_count(np.packbits(marks, axis=1)).sum(1, np.int64)


def rounded(dosages: Dosages, threshold: float) -> Rounded:
    """Give each dosage the nearest call, or none if it is halfway or further than the threshold."""
    haploid, thousandths = dosages.haploid, _thousandths(dosages)
    known = thousandths != _ABSENT
    thousandths *= known
    copies = (thousandths > _COPY // 2).view(np.uint8) + (thousandths > 3 * _COPY // 2).view(np.uint8)
    if dosages.called is not None:
        stands = dosages.called != MISSING
        own = (dosages.called if haploid is None else dosages.called >> haploid) * stands
        copies = copies * ~stands + own
        thousandths += own * ~known * np.int16(_COPY)
        known |= stands
    distances = np.abs(thousandths - copies * np.int16(_COPY))
    lost = distances > min(int(threshold * _COPY + 1e-6), _COPY // 2 - 1)
    if dosages.called is not None and threshold >= HALFWAY:
        lost &= ~stands
    calls = (copies if haploid is None else copies << haploid) | (lost | ~known) * np.uint8(MISSING)
    return Rounded(calls, thousandths, distances, known, haploid)


def _thousandths(dosages: Dosages) -> NDArray[np.int16]:
    """Going by way of a .pgen's steps gives what PLINK exports from one the same digits as the .pgen itself."""
    steps = np.float32(_PGEN_STEPS) if dosages.haploid is None else np.float32(_PGEN_STEPS) * (1 + dosages.haploid)
    values = np.multiply(dosages.values, steps, dtype=np.float32)
    np.rint(values, out=values)
    values *= np.float32(_COPY) / steps
    np.rint(values, out=values)
    return np.fmin(values, _ABSENT, out=values).astype(np.int16)


def imputation_of(doubts: Doubts, called: int, threshold: float) -> Imputation | None:
    """Sum up the kept variants, whose `doubts` are added together and which have `called` calls."""
    uncertain, distance, lost, poor = doubts.tolist()
    if not distance:
        return None
    return Imputation(threshold, called + lost, uncertain, round(distance / _COPY / (called + lost), 3), lost, poor)


def report_imputation(found: Imputation, variants: int, journal: Journal) -> None:
    share = found.uncertain / found.calls
    why = "halfway between two calls" if found.threshold >= HALFWAY else f"over {found.threshold:g} from their call"
    journal.notes.append(
        f"Dosages were read as calls. Of {found.calls:,}, {found.uncertain:,} ({share:.1%}) lie over "
        f"{UNCERTAIN_DISTANCE} from their call, and the mean distance is {found.mean_distance:.3f}. "
        f"Set missing as {why}: {found.set_missing:,}. "
        f"Variants with an imputation r2 below {POOR_R2}: {found.poor_variants:,} of {variants:,}."
    )
    if share > _MANY or found.poor_variants > _MANY * variants:
        journal.warnings.append(
            f"The imputed calls are very uncertain: {share:.1%} lie over {UNCERTAIN_DISTANCE} from their dosage, and "
            f"{found.poor_variants:,} of {variants:,} variants have an r2 below {POOR_R2}. Wrong calls weaken a "
            "signal. A low --hard-call-threshold with --geno leaves out the variants that have most of them."
        )
