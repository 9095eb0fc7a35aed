"""A dataset from a data frame or array, read by the same rules as a table in a file."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from mdr_plugin.core.dataset import Dataset
from mdr_plugin.core.errors import InputError
from mdr_plugin.plugins.reader import Samples
from mdr_plugin.readers.assemble import GenotypeFile, assemble
from mdr_plugin.readers.formats.genotype_table import TableReader, table_samples
from mdr_plugin.readers.journal import Journal
from mdr_plugin.readers.options import ReadOptions
from mdr_plugin.readers.samples.roles import Fitted
from mdr_plugin.readers.tables.columns import Column, TextTable, listing
from mdr_plugin.readers.tables.workbook import Floats, cell_text

_SOURCE = "the table"


class _FrameReader(TableReader):
    def __init__(self, samples: Samples) -> None:
        self._samples = samples

    def samples(self, path: Path) -> Samples:
        return self._samples


def dataset_from_table(
    table: Any,
    phenotype: Any = None,
    options: ReadOptions | None = None,
    *,
    names: Sequence[str] | None = None,
    covariates: Any = None,
    strata: Any = None,
    matched: Any = None,
    time: Any = None,
    need_phenotype: bool = True,
    fitted: Fitted | None = None,
) -> Dataset:
    """Wrap a DataFrame or an array of samples by columns.

    `phenotype`, `strata`, `matched` and `time` are each a column's name or a value for every sample; `covariates` is
    a list of names, a DataFrame, a mapping or an array. pandas objects are joined by index, anything else by position.
    """
    options = options or ReadOptions()
    index = table.index if _is_pandas(table) else None
    columns = _named_columns(table, names, "X")
    length = len(columns[0][1])

    def added(name: str, values: Any) -> str:
        if isinstance(values, str):
            return values
        # The table may still hold the column that these values were taken from.
        columns[:] = [
            *(column for column in columns if column[0] != name),
            (name, _aligned(name, values, index, length)),
        ]
        return name

    if phenotype is not None:
        options = replace(options, pheno_name=added(_name_of(phenotype, "phenotype"), phenotype))
    if strata is not None:
        options = replace(options, strata=added(_name_of(strata, "strata"), strata))
    if matched is not None:
        options = replace(options, matched=added(_name_of(matched, "matched"), matched))
    if time is not None:
        options = replace(options, time=added(_name_of(time, "time"), time))
    columns[:] = [(name, _as_times(values) if name == options.time else values) for name, values in columns]
    if covariates is not None:
        given = _covariate_columns(covariates)
        options = replace(options, covar_name=(*options.covar_name, *(added(*column) for column in given)))
        levelled = [name for name, values in given if str(getattr(values, "dtype", "")) == "category"]
        options = replace(options, categorical=(*options.categorical, *levelled))
    headings = [name for name, _ in columns]
    if repeated := [name for name, count in Counter(headings).items() if count > 1]:
        raise InputError(f"The table repeats the column {listing(repeated)}; rename one of each.")
    whole = TextTable(_SOURCE, headings, lambda position: _column(*columns[position]), length)
    labels = (
        range(1, length + 1) if index is None or type(index).__name__ == "RangeIndex" or not index.is_unique else index
    )
    ids = list(map(cell_text, labels))
    reader = _FrameReader(table_samples(whole, ids))
    return assemble([GenotypeFile(Path(_SOURCE), reader)], options, Journal(), need_phenotype, fitted)


def _is_pandas(value: Any) -> bool:
    return hasattr(value, "iloc")


def _name_of(values: Any, default: str) -> str:
    return values.name if isinstance(getattr(values, "name", None), str) else default


def _named_columns(table: Any, names: Sequence[str] | None, prefix: str) -> list[tuple[str, Any]]:
    if not _is_pandas(table):
        table = table if isinstance(table, np.ndarray) else np.array(table, object)
    if table.ndim != 2 or 0 in table.shape:
        raise InputError(f"The table has the shape {table.shape}; give a row for each sample and a column per variant.")
    columns = [values for _, values in table.items()] if _is_pandas(table) else list(table.T)
    if names is None and _is_pandas(table) and type(table.columns).__name__ != "RangeIndex":
        names = list(table.columns)
    names = [f"{prefix}{number + 1}" for number in range(len(columns))] if names is None else list(map(str, names))
    if len(names) != len(columns):
        raise InputError(f"There are {len(names):,} names for {len(columns):,} columns; give one for each.")
    return list(zip(names, columns, strict=True))


def _covariate_columns(covariates: Any) -> list[tuple[str, Any]]:
    if isinstance(covariates, Mapping):
        return [(str(name), values) for name, values in covariates.items()]
    if isinstance(covariates, str):
        return [(covariates, covariates)]
    if isinstance(covariates, list | tuple) and all(isinstance(name, str) for name in covariates):
        return [(name, name) for name in covariates]
    if np.ndim(covariates) == 1:
        return [(_name_of(covariates, "covariate"), covariates)]
    return _named_columns(covariates, None, "covariate")


def _aligned(name: str, values: Any, index: Any, length: int) -> Any:
    if _is_pandas(values) and index is not None and not values.index.equals(index):
        if not values.index.is_unique or not index.isin(values.index).any():
            raise InputError(
                f"The index of {name} repeats a label or shares none with the table's. "
                "Give both the same index, or pass .to_numpy() to join by position."
            )
        values = values.reindex(index)
    if np.shape(values) != (length,):
        raise InputError(f"{name} has the shape {np.shape(values)}, but the table has {length:,} rows; give one each.")
    return values


def _as_times(values: Any) -> Any:
    """Take durations in days. Dates become text, to be refused, where NumPy would give their nanoseconds."""
    array = np.asarray(values)
    if array.dtype.kind == "M":
        return np.where(np.isnat(array), "", np.datetime_as_string(array, "D"))
    return array / np.timedelta64(1, "D") if array.dtype.kind == "m" else values


def _column(name: str, values: Any) -> Column:
    def place(row: int) -> str:
        return f"{_SOURCE}, row {row} (from 0)"

    array = np.asarray(values)
    if array.dtype.kind in "biuf":
        distinct, index = np.unique(array, return_inverse=True)
        many = array.dtype.kind == "f" and len(distinct) > 5
        texts = Floats(distinct) if many else list(map(cell_text, distinct.tolist()))
        column = Column(name, texts, index, place, decimal_mark=".")
    else:
        column = Column.of(name, map(cell_text, array.tolist()), place)
    if np.ma.is_masked(values):
        return replace(
            column, values=[*column.values, ""], codes=np.where(values.mask, len(column.values), column.codes)
        )
    return column
