"""Each sample's time to its event, or to the end of its follow-up."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.dataset import Covariate, Phenotype
from mdr_plugin.core.errors import InputError
from mdr_plugin.readers.samples.covariates import SampleColumn
from mdr_plugin.readers.tables.columns import Column
from mdr_plugin.readers.tables.outliers import far_codes
from mdr_plugin.readers.tables.values import categories, number, numbers, refuse_far

_MISSING = "--missing-covar"
_DATE = re.compile(r"\d{1,4}([-/. ])(\d\d?|[a-z]{3,9})\1\d{1,4}(\D.*)?|\d\d?[a-z]{3}\d{2,4}")
_DATE_AS_NUMBER = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])")
_WANTED = "Give the time from entry to the event or the end of follow-up, as a number in one unit such as days"


def read_times(source: SampleColumn, event: Phenotype, missing_codes: Sequence[str], checks_codes: bool) -> Covariate:
    """Give each sample of the cohort its time, or NaN."""
    sample_table, name = source
    if event.quantitative:
        raise InputError(
            f"--time needs a status that says who had the event, but {event.name} is a "
            "quantitative trait. Name the event's column with --pheno-name, or drop --time."
        )
    column, missing = sample_table.column(name), sample_table.missing_codes(missing_codes)
    _refuse_words(column, categories(column, missing, _MISSING))
    values = numbers(column, missing, _MISSING)
    if (values < 0).any():
        text = column[int(np.argmax(values < 0))]
        raise InputError(
            f"{column.cell(text)}: the time {text} is negative. Correct it, or give {_MISSING}={text} if it means "
            "missing."
        )
    # Only the order of times counts, so a far one does no harm unless it is a code.
    if checks_codes and not _ends_follow_up(values, event):
        refuse_far(column, values, far_codes(values[~np.isnan(values)]), _MISSING)
    return Covariate(name, values)


def _refuse_words(column: Column, keys: Sequence[str | None]) -> None:
    present = {key: text for key, text in zip(keys, column.values, strict=True) if key is not None}
    all_dates = all(map(_DATE_AS_NUMBER.fullmatch, present))
    for key, text in present.items():
        if all_dates or number(key) is None:
            if all_dates or _DATE.fullmatch(key):
                raise InputError(f"{column.cell(text)}: {text!r} is a date. {_WANTED}.")
            raise InputError(
                f"{column.cell(text)}: {text!r} is not a number. {_WANTED}, or {_MISSING}={text!r} if it means missing."
            )


def _ends_follow_up(values: NDArray[np.float64], event: Phenotype) -> bool:
    """Is the last time that of most who had no event? Then it is the study's end, however much it looks like a code."""
    known = ~np.isnan(values)
    is_last, censored = values == values[known].max(initial=0), known & (event.values == 0)
    return bool(2 * (is_last & censored).sum() > max(censored.sum(), is_last.sum()))
