"""Decides which samples are analysed, and gathers all but their genotypes."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.dataset import MAX_LEVELS, Covariate, Phenotype, Tally
from mdr_plugin.core.errors import InputError, UsageError
from mdr_plugin.plugins.reader import Samples
from mdr_plugin.readers.journal import Journal, log
from mdr_plugin.readers.options import ReadOptions
from mdr_plugin.readers.samples.covariates import (
    Exposure,
    SampleColumn,
    as_exposure,
    find_columns,
    read_covariate,
    restrict,
)
from mdr_plugin.readers.samples.ids import Ids, examples
from mdr_plugin.readers.samples.matched_sets import describe_sets, in_useless_sets
from mdr_plugin.readers.samples.phenotype import choose_column, describe, has_usual_name, read_phenotype
from mdr_plugin.readers.samples.roles import Fitted, Roles, names_in
from mdr_plugin.readers.samples.sample_lists import listed_samples
from mdr_plugin.readers.samples.sample_tables import SampleTable, read_sample_table
from mdr_plugin.readers.samples.sex import Sex, known_sex
from mdr_plugin.readers.samples.times import read_times
from mdr_plugin.readers.tables.columns import Rows
from mdr_plugin.readers.tables.values import blanks

_FEW_COLUMNS = 4
_STEMS = {"phenotypes": "PHENO", "covariates": "COVAR"}


@dataclass(frozen=True)
class People:
    kept: Rows
    """The analysed samples' places in the genotype file."""
    tally: Tally
    phenotype: Phenotype | None
    covariates: list[Covariate]
    strata: Covariate | None
    sets: Covariate | None
    times: Covariate | None
    exposures: list[Exposure]
    sex: Sex | None
    sample_table: SampleTable
    """The phenotype's file."""
    used: list[str]
    """The names of the columns above."""

    def other_columns(self, variants: Collection[str]) -> Mapping[str, list[str | None]]:
        """Return the columns of the phenotype's file that are neither it nor genotypes."""
        wanted = {*self.sample_table.phenotypes, *self.used} - {self.phenotype.name if self.phenotype else ""}
        names = [name for name in self.sample_table.samples.columns if name in wanted and name not in variants]
        columns = _Columns(replace(self.sample_table, rows=self.sample_table.rows[self.kept]), dict.fromkeys(names))
        # A few columns are smaller than their table, and so are those of a table of genotypes.
        return (
            dict(columns)
            if len(names) <= _FEW_COLUMNS or any(name in variants for name in self.sample_table.samples.columns)
            else columns
        )


class _Columns(Mapping[str, list[str | None]]):
    """Decodes a column when it is asked for, since a biobank's file has thousands that never are."""

    def __init__(self, sample_table: SampleTable, names: Collection[str]) -> None:
        self._sample_table, self._names = sample_table, names

    def __getitem__(self, name: str) -> list[str | None]:
        if name not in self._names:
            raise KeyError(name)
        column = self._sample_table.column(name)
        missing = blanks(column)
        values = np.array([None if value.casefold() in missing else str(value) for value in column.values], object)
        return values[column.codes].tolist()

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


class _Attrition:
    """Counts each sample that is left out under the first reason that applies."""

    def __init__(self, count: int) -> None:
        self.remaining = np.ones(count, bool)
        self.left_out: dict[str, int] = {}

    def drop(self, reason: str, which: NDArray[np.bool_]) -> None:
        if count := int((which & self.remaining).sum()):
            self.left_out[reason] = count
        self.remaining &= ~which
        if not self.remaining.any():
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in self.left_out.items())
            raise InputError(f"No sample is left to analyse: {reasons}. Check these files' IDs and values.")


class _SampleTables(NamedTuple):
    pheno: SampleTable
    covar: SampleTable | None
    every: list[SampleTable]
    """In the order in which a column is looked for."""


class _Values(NamedTuple):
    roles: Roles
    phenotype: Phenotype | None
    covariates: Sequence[Covariate] = ()
    strata: Covariate | None = None
    sets: Covariate | None = None
    times: Covariate | None = None


def gather_people(
    samples: Samples, ids: Ids, options: ReadOptions, complete: bool, fitted: Fitted | None, journal: Journal
) -> People:
    """If `complete`, a phenotype is needed, and samples that lack it or another column in use are left out."""
    matched = options.matched or (fitted.matched if fitted else None)
    sample_tables, attrition = _tables_of_listed(samples, ids, options, matched, journal)
    sex = known_sex(sample_tables.every, attrition.remaining & (sample_tables.pheno.rows >= 0))
    if complete:
        values = _values(sample_tables, options, None, sex if options.keep_sex_chromosomes else None, journal)
        assert values.phenotype
        attrition.drop("not in the phenotype file", sample_tables.pheno.rows < 0)
        attrition.drop("no phenotype", np.isnan(values.phenotype.values))
        for covariate in filter(None, (*values.covariates, values.strata, values.sets, values.times)):
            attrition.drop(f"no {covariate.name}", np.isnan(covariate.values))
        if values.sets:
            attrition.drop(*in_useless_sets(values.sets, values.phenotype, attrition.remaining))
    else:
        values = _values_if_any(sample_tables, options, fitted, journal)
    roles, phenotype, covariates, *others = values
    kept, missing = np.flatnonzero(attrition.remaining), options.missing_covar
    strata, sets, times = (column and restrict(column, kept) for column in others)
    phenotype = phenotype and _restricted(phenotype, kept, times, complete, journal)
    if sets:
        journal.notes.append(describe_sets(sets))
    return People(
        kept,
        Tally(len(samples.ids), attrition.left_out, len(kept)),
        phenotype,
        _reported([restrict(covariate, kept) for covariate in covariates], journal),
        strata,
        sets,
        times,
        [as_exposure(restrict(read_covariate(one, missing, True), kept), 2 * complete) for one in roles.factors],
        sex and sex.among(kept),
        sample_tables.pheno,
        roles.names + ([phenotype.name] if phenotype else []),
    )


def _tables_of_listed(
    samples: Samples, ids: Ids, options: ReadOptions, matched: str | None, journal: Journal
) -> tuple[_SampleTables, _Attrition]:
    own = SampleTable(ids.source, samples, np.arange(len(samples.ids)))
    pheno = _sample_table("phenotypes", options.pheno, own, ids, options, matched, journal) or own
    covar = (
        pheno
        if options.covar == options.pheno
        else _sample_table("covariates", options.covar, own, ids, options, matched, journal)
    )
    attrition = _listed(ids, options, journal)
    every = {
        id(sample_table): sample_table.among(attrition.remaining)
        for sample_table in (covar, pheno, own)
        if sample_table
    }
    return _SampleTables(every[id(pheno)], every[id(covar)] if options.covar else None, list(every.values())), attrition


def _sample_table(
    role: str,
    path: Path | None,
    own: SampleTable,
    ids: Ids,
    options: ReadOptions,
    matched: str | None,
    journal: Journal,
) -> SampleTable | None:
    if path is None:
        return None
    sample_table = read_sample_table(journal.reads(role, path), ids, options.id_name, journal, _STEMS[role], matched)
    # A genotype table whose IDs went unrecognised has its rows' numbers, which numeric IDs match by chance.
    namesake, theirs = sample_table.id_name and own.find(sample_table.id_name), set(sample_table.samples.ids)
    for name in filter(None, [namesake, *own.samples.other_ids]):
        cells = own.samples.columns[name]
        if name == namesake or 2 * len(theirs.intersection(cells)) >= (sample_table.rows >= 0).sum():
            pairs = zip(cells, sample_table.rows.tolist(), strict=True)
            if any(row >= 0 and cell.casefold() != sample_table.samples.ids[row].casefold() for cell, row in pairs):
                raise InputError(
                    f"The IDs of {path} fit the column {name!r} of {own.source}, which has other IDs or row names for "
                    f"its samples. To join them by that column, give --id-name {name!r}; otherwise rename it, and "
                    "head the samples' own column ID."
                )
    return sample_table


def _values(
    sample_tables: _SampleTables, options: ReadOptions, fitted: Fitted | None, sex: Sex | None, journal: Journal
) -> _Values:
    roles = Roles.find(sample_tables.every, options)
    if fitted:
        roles = fitted.with_design(roles, sample_tables.every)
    name = choose_column(sample_tables.pheno, options.pheno_name, roles.names)
    if name in roles.names:
        raise UsageError(
            f"{name} is the phenotype, so it cannot be a covariate, stratum or exposure, or the sets or times, as well."
        )
    real = names_in(find_columns(sample_tables.every, options.keep_outliers, "--keep-outliers"))
    phenotype = read_phenotype(sample_tables.pheno, name, options, name not in real, bool(roles.times), journal)
    if sample_tables.covar and not options.covar_name:
        roles = roles.with_rest_of(sample_tables.covar, name)
    if fitted:
        roles = fitted.adjusting(roles, sample_tables.every, name)
    if sex and sex.source[1] != name and sex.is_mixed and roles.with_strata(sex.source) != roles:
        if 2 * (known := int((sex.groups >= 0).sum())) < (total := int((~np.isnan(phenotype.values)).sum())):
            raise InputError(
                f"--keep-sex-chromosomes must adjust for sex, but {sex.source[1]} is known for only {known:,} of "
                f"{total:,} samples. Fill it in, or choose those with --keep."
            )
        roles = roles.with_strata(sex.source)
        journal.notes.append(f"X, Y and MT reveal sex, so the analysis is adjusted for {sex.source[1]}.")
    else:
        sex = None

    def read(source: SampleColumn, categorical: bool = False) -> Covariate:
        if sex and source[1] == sex.source[1]:
            return Covariate(source[1], np.where(sex.groups < 0, np.nan, sex.groups), sex.levels)
        categorical |= source[1] in names_in(roles.categorical)
        return read_covariate(source, options.missing_covar, categorical, source[1] not in real)

    strata, sets = (read(sources[0], categorical=True) if sources else None for sources in (roles.strata, roles.sets))
    times = [read_times(source, phenotype, options.missing_covar, source[1] not in real) for source in roles.times]
    return _Values(roles, phenotype, list(map(read, roles.covariates)), strata, sets, *times)


def _values_if_any(
    sample_tables: _SampleTables, options: ReadOptions, fitted: Fitted | None, journal: Journal
) -> _Values:
    """Read the phenotype if the user points to one, or if there plainly is one."""
    roles = Roles.find(sample_tables.every, options)
    pointed = bool(options.pheno_name or options.case or (options.pheno and not roles.names))
    reading = fitted.reading(options, sample_tables.pheno) if fitted else options
    taken = fitted.with_design(roles, sample_tables.every).names if fitted else roles.names
    try:
        name = choose_column(sample_tables.pheno, reading.pheno_name, taken)
        if not (pointed or options.pheno):
            _refuse_unrelated(sample_tables.pheno, name, fitted)
    except InputError as error:
        if pointed:
            raise
        log.info("No phenotype was read: %s", error)
        return _Values(roles, None)
    try:
        return _values(sample_tables, reading, fitted, None, journal)
    except InputError as error:
        if pointed or options.covar or roles.covariates or roles.strata or roles.sets or roles.times:
            raise
        # The user did not ask for these columns, and predictions do not need them.
        log.warning("%s cannot be tested: %s", name, error)
        return _Values(roles, None)


def _refuse_unrelated(sample_table: SampleTable, name: str, fitted: Fitted | None) -> None:
    if fitted and not fitted.is_its_phenotype(name):
        raise InputError(fitted.doubt(name, sample_table.source))
    # In a genotype table, the only candidate may be a variant with two genotypes.
    if not (fitted or sample_table.samples.zero_is_missing or has_usual_name(name)):
        raise InputError(f"{name} in {sample_table.source} may be a variant. Give --pheno-name if it is the phenotype.")


def _listed(ids: Ids, options: ReadOptions, journal: Journal) -> _Attrition:
    attrition = _Attrition(len(ids.individuals))
    if options.keep:
        listed = listed_samples(journal.reads("keep", options.keep), ids, options.id_name, journal)
        if not listed.any():
            raise InputError(f"{options.keep} names no sample of {ids.source}, whose IDs are {examples(ids)}.")
        attrition.drop("not in --keep", ~listed)
    if options.remove:
        attrition.drop(
            "in --remove", listed_samples(journal.reads("remove", options.remove), ids, options.id_name, journal)
        )
    return attrition


def _restricted(
    phenotype: Phenotype, kept: Rows, times: Covariate | None, must_vary: bool, journal: Journal
) -> Phenotype:
    phenotype = replace(phenotype, values=phenotype.values[kept])
    # Where everybody had the event, the times are what differs.
    if must_vary and np.ptp(phenotype.values) == 0 and not (times and phenotype.values[0] and np.ptp(times.values)):
        raise InputError(f"Among the analysed samples, {describe(phenotype)} There is nothing to compare.")
    journal.notes.append(describe(phenotype))
    if times:
        journal.notes.append(f"{times.name} is the time to a case's event, or to the end of a control's follow-up.")
    return phenotype


def _reported(covariates: list[Covariate], journal: Journal) -> list[Covariate]:
    kinds = []
    for covariate in covariates:
        kinds.append(f"{covariate.name} ({f'{len(covariate.levels)} categories' if covariate.levels else 'numeric'})")
        values = np.unique(covariate.values)
        if covariate.levels is None and 2 < len(values) <= MAX_LEVELS and (values == values.round()).all():
            journal.warnings.append(
                f"{covariate.name} is taken as a number. If its {len(values)} values are codes for categories, "
                f"give --categorical {covariate.name}."
            )
    if kinds:
        journal.notes.append(f"Covariates: {', '.join(kinds)}.")
    return covariates
