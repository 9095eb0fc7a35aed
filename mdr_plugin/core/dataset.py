"""A cohort in memory: samples, factors, packed calls and phenotype."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.kinship import Kinship, Relatedness

MISSING = 255
"""The code of a missing call, wherever calls are unpacked."""
MAX_LEVELS = 16
FEWEST_SHOWN = 5
"""A trait's mean over fewer people would show too much of each one's value."""

_SHIFTS = np.array([0, 2, 4, 6], np.uint8)
_CALLS_OF_BYTE = np.array([0, 1, 2, MISSING], np.uint8)[(np.arange(256)[:, None] >> _SHIFTS) & 3]


@dataclass(frozen=True, slots=True)
class Factor:
    """A variant or a categorical exposure. Call `i` means `levels[i]`."""

    name: str
    levels: tuple[str, ...]
    kind: Literal["variant", "exposure"] = "variant"
    chromosome: str | None = None
    position: int | None = None
    alleles: tuple[str, str] | None = None
    """Where known. A call counts copies of the second."""


@dataclass(frozen=True)
class Phenotype:
    """One value for every sample: 1 for a case and 0 for a control, or a quantitative trait."""

    name: str
    values: NDArray[np.float64]
    quantitative: bool = False
    case: str | None = None
    """The value that marked a case in the input."""


@dataclass(frozen=True)
class Covariate:
    """One value for every sample: a number, or an index into `levels` if it is categorical."""

    name: str
    values: NDArray[np.float64]
    levels: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Tally:
    """How many samples or variants were read, and how many of them were left out for each reason."""

    read: int
    left_out: dict[str, int]
    analysed: int


@dataclass(frozen=True)
class InputFile:
    role: str
    path: str
    size: int
    origin: str | None = None
    """Where a pipeline staged it from. A bare name if an earlier step made it."""
    recipe: str | None = None
    """A line for a shell that makes it, if the task did that itself."""


@dataclass(frozen=True)
class Credit:
    """A plugin's own words for the methods. Either may be empty."""

    sentence: str
    citation: str


UNCERTAIN_DISTANCE = 0.1
POOR_R2 = 0.8


@dataclass(frozen=True)
class Imputation:
    """How far the calls lie from their dosages, over the variants that were kept and the analysed samples."""

    threshold: float
    calls: int
    """With those that were set missing. A call with no dosage counts as certain."""
    uncertain: int
    """Those further than `UNCERTAIN_DISTANCE` from their dosage."""
    mean_distance: float
    set_missing: int
    poor_variants: int
    """Those whose dosages have a MaCH r2 below `POOR_R2`."""


@dataclass(frozen=True)
class Step:
    """What a pipeline did to the genotypes before they were read."""

    name: str
    program: str
    options: str
    samples: Tally
    variants: Tally
    commands: list[str] = field(default_factory=list)
    """Lines for a shell that repeat it."""
    citation: str = ""


@dataclass(frozen=True)
class Account:
    """Where the data came from and what became of it. It goes into results, so it names no sample."""

    samples: Tally
    variants: Tally
    files: list[InputFile] = field(default_factory=list)
    reader: str | None = None
    provider: str | None = None
    """The package and version of the reader."""
    options: dict[str, object] = field(default_factory=dict)
    """The reading options that differ from their defaults, by keyword, as JSON values."""
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    credits: dict[str, Credit] = field(default_factory=dict)
    """By the reader's name."""
    imputation: Imputation | None = None
    """None unless some dosage differs from its call."""


@dataclass(frozen=True, eq=False)
class Origin:
    """Which of the genotype file's samples a dataset holds."""

    cohort: str
    """A digest of all the file's IDs, in whatever order it has them."""
    places: NDArray[np.intp]
    """Each sample's place among those IDs, once sorted."""

    @classmethod
    def of(cls, ids: Sequence[str], kept: NDArray[np.intp]) -> "Origin":
        order = sorted(range(len(ids)), key=ids.__getitem__)
        digest = hashlib.sha256("\n".join(ids[at] for at in order).encode(errors="replace"))
        return cls(digest.hexdigest(), np.argsort(order)[kept])


@dataclass(frozen=True, eq=False)
class Background:
    """Some variants of the genotype file that were not selected. They serve only to tell relatives and ancestry."""

    factors: Sequence[Factor]
    packed: NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class Dataset:
    """The samples that are analysed; each has a phenotype, covariates, stratum, set and time, if there are any."""

    sample_ids: Sequence[str]
    factors: Sequence[Factor]
    packed: NDArray[np.uint8]
    """A row per factor, from `pack`. The rows of `exposures` are not used."""
    account: Account
    phenotype: Phenotype | None = None
    exposures: Mapping[int, NDArray[np.uint8]] = field(default_factory=dict)
    """The unpacked calls of each exposure, by its index in `factors`."""
    covariates: Sequence[Covariate] = ()
    strata: Covariate | None = None
    family_ids: Sequence[str] | None = None
    columns: Mapping[str, Sequence[str | None]] = field(default_factory=dict)
    """The other columns of the phenotype's file, as text, for schemes that group by one."""
    origin: Origin | None = None
    sets: Covariate | None = None
    """The matched sets. Each has two samples or more, and for a status both a case and a control."""
    times: Covariate | None = None
    """To the event, for a case; to the end of follow-up, for a control."""
    background: Background | None = None
    relatedness: Relatedness | None = None
    kinship: Kinship | None = None
    """An analysis fills in these two: what it found of relatives, and their kinship if it allows for that."""

    def __repr__(self) -> str:
        phenotype = f"phenotype {self.phenotype.name!r}" if self.phenotype else "no phenotype"
        return f"<Dataset of {len(self.sample_ids):,} samples and {len(self.factors):,} factors, with {phenotype}>"

    def calls(self, factor: int) -> NDArray[np.uint8]:
        """Return one factor's level for every sample, or `MISSING`."""
        if factor in self.exposures:
            return self.exposures[factor]
        return unpack(self.packed[factor], len(self.sample_ids))

    def checksum(self) -> str:
        """Digest all that a search reads, whichever format it came from."""
        digest = hashlib.sha256(repr([len(self.sample_ids), *(factor.name for factor in self.factors)]).encode())
        digest.update(np.ascontiguousarray(self.packed).data)
        for index in sorted(self.exposures):
            digest.update(self.exposures[index].tobytes())
        for column in (self.phenotype, self.strata, *self.covariates):
            digest.update(b"|" if column is None else column.values.tobytes())
        for role, column in ((b"sets", self.sets), (b"times", self.times)):
            digest.update(b"" if column is None else role + column.values.tobytes())
        return digest.hexdigest()


def pack(calls: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Pack variants by samples (0, 1, 2 or `MISSING`) four to a byte, first sample lowest, 3 for missing."""
    variants, samples = calls.shape
    padded = np.zeros((variants, -(-samples // 4) * 4), np.uint8)
    np.bitwise_and(calls, 3, out=padded[:, :samples])
    # One multiplication gathers the four two-bit calls of a word in its top byte.
    return ((padded.view("<u4") * np.uint32(0x01041040)) >> 24).astype(np.uint8)


def unpack(packed: NDArray[np.uint8], samples: int) -> NDArray[np.uint8]:
    """Undo `pack` along the last axis."""
    return _CALLS_OF_BYTE.view("<u4")[:, 0].take(packed).view(np.uint8)[..., :samples]
