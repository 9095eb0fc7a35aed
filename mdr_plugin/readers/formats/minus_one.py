"""Tells a table of the genotypes -1, 0 and 1 from one in which -1 is a missing call."""

from collections.abc import Sequence

import numpy as np

from mdr_plugin.core.errors import InputError
from mdr_plugin.readers.tables.columns import Column, TextTable
from mdr_plugin.readers.tables.values import canonical

_ENOUGH_SAMPLES = 50
_ENOUGH_COLUMNS = 200
_CHI_SQUARED = 10.83
"""Exceeded by one variant in a thousand that is in Hardy-Weinberg proportions."""


def is_centred(table: TextTable, centred: Sequence[str], counted: int) -> bool:
    """Say whether -1 is a genotype, and not a missing call.

    `centred` are the columns with -1 and nothing above 1, and `counted` is how many others are coded like variants.
    """
    if len(centred) < max(counted, 1):
        return False
    step = -(-len(centred) // _ENOUGH_COLUMNS)
    low, middle, high = np.array([_counts(table[name]) for name in centred[::step]]).T
    called = low + middle + high
    # Rare variants with missing calls also lack a 2, but are mostly 0. A heterozygote is never so common.
    if counted and np.median(middle / called) > 0.65:
        return False
    excess = (4 * low * high - middle**2) / np.maximum((2 * low + middle) * (2 * high + middle), 1)
    fits = (called * excess**2 < _CHI_SQUARED) | (middle == 0)
    # Markers of 0 and 1 with some missing calls can fit by chance, but their -1 is always the rarest.
    if table.length >= _ENOUGH_SAMPLES and fits.mean() >= 0.8 and np.mean(low >= 0.7 * high) >= 1 / 3:
        return True
    raise InputError(
        f"{table.source}: the genotype columns, such as {centred[0]!r}, use -1, 0 and 1. If those are "
        "the three genotypes, add 1 to each; if -1 means missing, give --missing-code=-1."
    )


def _counts(column: Column) -> list[float]:
    keys, counts = np.array(list(map(canonical, column.values))), column.counts()
    return [float(counts[keys == code].sum()) for code in ("-1", "0", "1")]
