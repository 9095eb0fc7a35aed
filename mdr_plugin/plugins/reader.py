"""The contract of a reader: it knows its files, and gives their samples and a stream of calls.

Joining phenotypes, selecting, naming, orienting alleles and packing are done for it.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mdr_plugin.core.dataset import MISSING
from mdr_plugin.plugins.plugin import Plugin

UNKNOWN_ALLELE = "?"
BLOCK_CALLS = 1 << 19
"""A block of about this many calls stays in the processor's cache."""
DOSAGE_SLACK = 0.01
"""Rounding may leave a dosage so far outside its range."""


class Variant(NamedTuple):
    id: str
    """`.` if it has none."""
    chromosome: str | None = None
    position: int | None = None
    alleles: tuple[str, str] | None = None
    """Reference and alternative; a call counts copies of the second. One may be `UNKNOWN_ALLELE`."""
    levels: tuple[str, str, str] = ("0", "1", "2")
    """How the calls are shown if there are no alleles."""


@dataclass(frozen=True, eq=False)
class Dosages:
    """Stands wherever calls do, for one variant or a block. The calls are made by `--hard-call-threshold`."""

    values: NDArray[np.float32]
    """The expected copies of the second allele, from 0 to 2, or NaN."""
    haploid: NDArray[np.bool_] | None = None
    """Where a sample has one copy, so that its value runs from 0 to 1."""
    called: NDArray[np.uint8] | None = None
    """The file's own calls, which stand where they are not `MISSING`."""

    @classmethod
    def of_probabilities(cls, probabilities: ArrayLike) -> "Dosages":
        """The last axis has those of 0, 1 and 2 copies. If they are all 0, the call is missing."""
        weights = np.asarray(probabilities, np.float32)
        copies = np.arange(weights.shape[-1], dtype=np.float32)
        with np.errstate(invalid="ignore"):
            return cls((weights @ copies) / (weights @ np.ones_like(copies)))

    def __getitem__(self, index: Any) -> "Dosages":
        haploid, called = self.haploid, self.called
        return Dosages(
            self.values[index], None if haploid is None else haploid[index], None if called is None else called[index]
        )


class Block(NamedTuple):
    variants: Sequence[Variant]
    calls: NDArray[np.uint8] | Dosages
    """Variants by samples: 0, 1, 2 or `MISSING`."""


@dataclass(frozen=True)
class Samples:
    """Every sample of a file, in the order of its calls."""

    ids: Sequence[str]
    family_ids: Sequence[str] | None = None
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """What else the file says of each sample, as text: status, sex, site."""
    phenotypes: Sequence[str] | None = None
    """The columns that could be the phenotype; by default, all."""
    zero_is_missing: bool = False
    """As in PLINK's files, a status of 0 beside 1 and 2 means unknown, and so does -9 in any column."""
    with_parents: int = 0
    """How many samples have a named parent."""
    repeats: int = 0
    """How many samples share their person with another."""
    autosomes: int | None = None
    """How many the species has, if the file says."""
    other_ids: Sequence[str] = ()
    """The columns that could be the IDs instead, where those are only row numbers or names."""


class Region(NamedTuple):
    """Positions count from 1, and both ends are included."""

    start: int
    end: int


class Request:
    """What the user wants of a file. A reader may ignore all of it, or use it to save work."""

    reserved: frozenset[str] = frozenset()
    """Columns that serve as ID, phenotype, covariate, stratum, set, time or exposure, and so are not variants."""
    missing_codes: Sequence[str] = ()
    background: int = 0
    """About how many variants that are not wanted this file should `offer`, if it cannot ask `draws` of them all."""
    males: NDArray[np.bool_] | None = None
    """Which of this file's samples some column, perhaps of another file, shows to be male."""

    def wants(self, variant: Variant) -> bool:
        """Say whether a variant's calls are needed. If not, it is now counted as left out: do not yield it."""
        return True

    def draws(self, variant: Variant) -> bool:
        """Say whether a variant that is not wanted would help to tell relatives. Nothing is counted."""
        return False

    def offer(self, variant: Variant, calls: ArrayLike | Dosages) -> None:
        """Hand over a drawn variant, in file order. If its calls are faulty, just pass over it."""

    def regions(self, chromosome: str) -> Sequence[Region] | None:
        """Return the sorted, disjoint regions wanted of a chromosome, however spelt, or None for the whole file."""
        return None

    def leave_out(self, reason: str, count: int = 1) -> None:
        """Count variants that are not yielded, for a reason such as "more than two alleles"."""

    def note(self, text: str) -> None:
        """Add a remark to the log and the result. It must name no sample."""


class Reader(Plugin, ABC):
    """Raise `InputError` for a bad file. If the subclass is a dataclass, its fields are its options."""

    @abstractmethod
    def recognises(self, path: Path) -> bool:
        """Say whether the path, which may be a prefix that names no file, is of this format."""

    def files(self, path: Path) -> Sequence[Path]:
        """Return the files that are read for this path."""
        return [path]

    @abstractmethod
    def samples(self, path: Path) -> Samples:
        """Read the samples."""

    @abstractmethod
    def blocks(self, path: Path, samples: Samples, request: Request) -> Iterator[Block]:
        """Yield the variants in file order, with a call for each of `samples`, which `self.samples` gave."""


def in_blocks(rows: Iterable[tuple[Variant, ArrayLike | Dosages]]) -> Iterator[Block]:
    """Gather single variants and their calls or dosages into blocks."""
    variants, calls, size = [], list[Any](), 0
    for variant, row in rows:
        variants.append(variant)
        # A reader may fill one buffer again and again.
        calls.append(_copied(row) if isinstance(row, Dosages) else np.array(row))
        size += (calls[-1].values if isinstance(row, Dosages) else calls[-1]).size
        if size >= BLOCK_CALLS:
            yield Block(variants, _stacked(calls))
            variants, calls, size = [], [], 0
    if variants:
        yield Block(variants, _stacked(calls))


def _copied(row: Dosages) -> Dosages:
    haploid = None if row.haploid is None else np.array(row.haploid, bool)
    return Dosages(np.array(row.values, np.float32), haploid, None if row.called is None else np.array(row.called))


def _stacked(rows: list[Any]) -> NDArray[np.uint8] | Dosages:
    if not any(isinstance(row, Dosages) for row in rows):
        return np.array(rows)
    rows = [row if isinstance(row, Dosages) else Dosages(np.full(row.shape, np.nan, "f4"), None, row) for row in rows]

    def stack(parts: list[Any], blank: np.generic) -> Any:
        if all(part is None for part in parts):
            return None
        blanks = np.full(rows[0].values.shape, blank)
        return np.array([blanks if part is None else part for part in parts])

    haploid = stack([row.haploid for row in rows], np.False_)
    called = stack([row.called for row in rows], np.uint8(MISSING))
    return Dosages(np.array([row.values for row in rows]), haploid, called)
