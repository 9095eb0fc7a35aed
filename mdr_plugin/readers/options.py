"""The options that say how files become a dataset."""

from dataclasses import dataclass, fields
from pathlib import Path

from mdr_plugin.core.errors import UsageError
from mdr_plugin.plugins.options import flag_of, option

_RANGES = {"maf": (0, 0.5), "geno": (0, 1), "autosomes": (1, 1000), "hard_call_threshold": (0, 0.5)}


@dataclass(frozen=True)
class ReadOptions:
    """Each `tuple` option may be given several times, or once with commas between its values."""

    format: str | None = option(None, "The reader of the genotypes; by default, detected.", "NAME")
    pheno: Path | None = option(None, "A table of sample IDs and phenotypes; by default, the genotype file's own.")
    pheno_name: str | None = option(None, "The phenotype's column.", "COLUMN")
    case: str | None = option(None, "The value that marks a case; by default 1 of 0/1, or 2 of 1/2.", "VALUE")
    control: tuple[str, ...] = option((), "With --case, the values that mark controls; the rest are left out.", "VALUE")
    quantitative: bool = option(False, "The phenotype is a quantitative trait, however few its values.")
    id_name: str | None = option(None, "The column of sample IDs in tables, if its name is unusual.", "COLUMN")
    factor: tuple[str, ...] = option((), "Add a categorical exposure to the search.", "COLUMN")
    covar: Path | None = option(None, "A table of sample IDs and covariates.")
    covar_name: tuple[str, ...] = option((), "The covariates, such as age,PC1-PC5; by default, all of --covar.", "A,B")
    categorical: tuple[str, ...] = option((), "Covariates whose numbers stand for categories, such as sites.", "A,B")
    pcs: int | None = option(None, "Add so many principal components of the genotypes to the covariates.", "N")
    strata: str | None = option(None, "Balance, shuffle and adjust within the levels of this column.", "COLUMN")
    matched: str | None = option(None, "Compare samples within the matched sets that this column names.", "COLUMN")
    time: str | None = option(None, "The time to the event, or to the end of follow-up; a case is an event.", "COLUMN")
    keep_outliers: tuple[str, ...] = option((), "Traits, covariates or times whose far values are real.", "A,B")
    keep: Path | None = option(None, "Analyse only the samples listed in this file.")
    remove: Path | None = option(None, "Leave out the samples listed in this file.")
    extract: Path | None = option(None, "Analyse only the variants listed in this file.")
    exclude: Path | None = option(None, "Leave out the variants listed in this file.")
    region: tuple[str, ...] = option((), "Analyse only the variants in this region.", "CHR[:FROM-TO]")
    regions_file: Path | None = option(None, "Analyse only the variants in the regions of this BED file.")
    maf: float | None = option(None, "Leave out variants with a lower minor allele frequency.")
    geno: float | None = option(None, "Leave out variants with a greater share of missing calls.")
    hard_call_threshold: float | None = option(
        None, "The furthest that a dosage may lie from its call; by default 0.5."
    )
    sample_columns: Path | None = option(None, "A .fam, .psam or .sample whose columns replace the genotype file's.")
    sample: Path | None = option(None, "The .sample file of every BGEN; by default, the one with each one's prefix.")
    keep_sex_chromosomes: bool = option(False, "Analyse X, Y and MT too, adjusting for sex where it is known.")
    autosomes: int | None = option(None, "How many the species has, if not 22; the next numbers are X, Y, XY and MT.")
    missing_code: tuple[str, ...] = option((), "A further code for a missing call in a table.", "CODE")
    missing_pheno: tuple[str, ...] = option((), "A further code for a missing phenotype.", "CODE")
    missing_covar: tuple[str, ...] = option((), "A further code for a missing value in any other column.", "CODE")

    def __post_init__(self) -> None:
        # Python callers pass a string for a path, a number for a code, or one name for a tuple of them.
        for entry in fields(self):
            value = getattr(self, entry.name)
            if entry.default == ():
                object.__setattr__(self, entry.name, _texts(value))
            elif value is not None and entry.type == Path | None:
                object.__setattr__(self, entry.name, Path(value))
            elif value is not None and entry.type == str | None:
                object.__setattr__(self, entry.name, str(value))
        self._check()

    def _check(self) -> None:
        for name, (least, most) in _RANGES.items():
            value = getattr(self, name)
            if value is not None and not least <= value <= most:
                raise UsageError(f"{flag_of(name)} is {value}; give a number from {least} to {most}.")
        if self.control and self.case is None:
            raise UsageError("--control is given without --case; give both.")
        if self.quantitative and self.case is not None:
            raise UsageError("--case is given with --quantitative, but a quantitative trait has no cases; give one.")
        if self.time and self.quantitative:
            raise UsageError("--time is given with --quantitative, but needs a status: who had the event. Give one.")
        if self.time and self.matched:
            raise UsageError("--time cannot be given with --matched. If the sets are large, give them to --strata.")
        if self.pcs is not None and not 0 <= self.pcs <= 100:
            raise UsageError(f"--pcs is {self.pcs}; give a number from 1 to 100, or 0 for none.")

    @property
    def furthest_dosage(self) -> float:
        """The option has no default of its own, so that a 0.5 which is given can differ from a pack's or a model's."""
        return 0.5 if self.hard_call_threshold is None else self.hard_call_threshold

    def given(self) -> dict[str, object]:
        """Return the options that differ from their defaults, as JSON values."""
        values = {entry.name: value for entry in fields(self) if (value := getattr(self, entry.name)) != entry.default}
        return {
            name: str(value) if isinstance(value, Path) else list(value) if isinstance(value, tuple) else value
            for name, value in values.items()
        }


def _texts(value: object) -> tuple[str, ...]:
    if value is None:
        return ()
    return tuple(map(str, value)) if isinstance(value, list | tuple) else (str(value),)
