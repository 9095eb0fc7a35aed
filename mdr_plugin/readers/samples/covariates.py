"""Covariates, strata and exposures: columns that are numbers or categories."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mdr_plugin.core.dataset import MAX_LEVELS, MISSING, Covariate, Factor
from mdr_plugin.core.errors import InputError
from mdr_plugin.readers.samples.sample_tables import SampleTable
from mdr_plugin.readers.tables.columns import Rows, listing
from mdr_plugin.readers.tables.spellings import Calls
from mdr_plugin.readers.tables.values import categories, is_mostly_numeric, number, numbers, refuse_outliers

_MISSING = "--missing-covar"

SampleColumn = tuple[SampleTable, str]
"""A column, and the table that has it."""


class AbsentColumnError(InputError):
    option: str
    column: str


class Exposure(NamedTuple):
    factor: Factor
    calls: Calls


def find_columns(sample_tables: Sequence[SampleTable], names: Sequence[str], option: str) -> list[SampleColumn]:
    """Look each name up in the first table that has it. A name may be a list, `A,B`, or a range, `PC1-PC5`."""
    found: dict[str, SampleColumn] = {}
    for name in names:
        for sample_table, column in _expand(sample_tables, name, option):
            found.setdefault(column, (sample_table, column))
    return list(found.values())


def _expand(sample_tables: Sequence[SampleTable], name: str, option: str) -> list[SampleColumn]:
    for sample_table in sample_tables:
        if name in sample_table.samples.columns:
            return [(sample_table, name)]
    if "," in name:
        return find_columns(sample_tables, [part.strip() for part in name.split(",") if part.strip()], option)
    for sample_table in sample_tables:
        if column := sample_table.find(name):
            return [(sample_table, column)]
        first, last = (sample_table.find(end) for end in name.partition("-")[::2])
        columns = list(sample_table.samples.columns)
        if first and last and (span := columns[columns.index(first) : columns.index(last) + 1]):
            return [(sample_table, column) for column in span]
    have = "; ".join(
        f"{sample_table.source} has {listing(sample_table.samples.columns, 12) or 'none'}"
        for sample_table in sample_tables
    )
    fault = AbsentColumnError(
        f"{option} names the column {name!r}, which no file has: {have}. Check the name and --covar."
    )
    fault.option, fault.column = option, name
    raise fault


def read_covariate(
    source: SampleColumn, missing_codes: Sequence[str], categorical: bool, checks_outliers: bool = False
) -> Covariate:
    """Give each sample of the cohort its number or level, or NaN."""
    sample_table, name = source
    column, missing = sample_table.column(name), sample_table.missing_codes(missing_codes)
    keys = categories(column, missing, _MISSING)
    if not categorical and not sample_table.declares_categorical(name) and is_mostly_numeric(column, keys):
        values = numbers(column, missing, _MISSING)
        if checks_outliers:
            refuse_outliers(column, values, _MISSING)
        return Covariate(name, values)
    commonest_last = np.argsort(column.counts(), kind="stable").tolist()
    spelling = {key: column.values[at] for at in commonest_last if (key := keys[at]) is not None}
    ordered = sorted(spelling, key=_natural_order)
    level_of: dict[str | None, float] = {key: level for level, key in enumerate(ordered)}
    values = np.array([level_of.get(key, np.nan) for key in keys], float)[column.codes]
    labels = tuple(spelling[key] if number(key) is None else key for key in ordered)
    return Covariate(name, values, labels)


def _natural_order(key: str) -> tuple[object, ...]:
    """Numbers go by size, and `site2` before `site10`."""
    value = number(key)
    return (0, value, key) if value is not None else (1, re.sub(r"\d+", lambda digits: digits[0].zfill(20), key), key)


def restrict(covariate: Covariate, kept: Rows) -> Covariate:
    """Keep some samples, and the levels that they have."""
    values = covariate.values[kept]
    if covariate.levels is None:
        return replace(covariate, values=values)
    known = ~np.isnan(values)
    used, values[known] = np.unique(values[known].astype(np.intp), return_inverse=True)
    return Covariate(covariate.name, values, tuple(covariate.levels[level] for level in used))


def as_exposure(covariate: Covariate, least_levels: int) -> Exposure:
    levels = covariate.levels or ()
    if not least_levels <= len(levels) <= MAX_LEVELS:
        raise InputError(
            f"--factor {covariate.name} has {len(levels):,} level{'s' * (len(levels) != 1)} among the analysed samples "
            f"({listing(levels)}), but an exposure needs 2 to {MAX_LEVELS}. Group its values, or leave it out."
        )
    calls = np.nan_to_num(covariate.values, nan=MISSING).astype(np.uint8)
    return Exposure(Factor(covariate.name, levels, "exposure"), calls)
