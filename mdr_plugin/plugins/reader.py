"""The contract of a reader: it knows its files, and gives their samples and a stream of calls.

Joining phenotypes, selecting, naming, orienting alleles and packing are done for it.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mdr_plugin.plugins.plugin import Plugin

UNKNOWN_ALLELE = "?"
BLOCK_CALLS = 1 << 19
"""A block of about this many calls stays in the processor's cache."""


class Variant(NamedTuple):
    id: str
    """`.` if it has none."""
    chromosome: str | None = None
    position: int | None = None
    alleles: tuple[str, str] | None = None
    """Reference and alternative; a call counts copies of the second. One may be `UNKNOWN_ALLELE`."""
    levels: tuple[str, str, str] = ("0", "1", "2")
    """How the calls are shown if there are no alleles."""


class Block(NamedTuple):
    variants: Sequence[Variant]
    calls: NDArray[np.uint8]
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

    def wants(self, variant: Variant) -> bool:
        """Say whether a variant's calls are needed. If not, it is now counted as left out: do not yield it."""
        return True

    def draws(self, variant: Variant) -> bool:
        """Say whether a variant that is not wanted would help to tell relatives. Nothing is counted."""
        return False

    def offer(self, variant: Variant, calls: ArrayLike) -> None:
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


def in_blocks(rows: Iterable[tuple[Variant, ArrayLike]]) -> Iterator[Block]:
    """Gather single variants and their calls into blocks."""
    variants, calls, size = [], [], 0
    for variant, row in rows:
        variants.append(variant)
        calls.append(np.array(row))
        size += calls[-1].size
        if size >= BLOCK_CALLS:
            yield Block(variants, np.array(calls))
            variants, calls, size = [], [], 0
    if variants:
        yield Block(variants, np.array(calls))
