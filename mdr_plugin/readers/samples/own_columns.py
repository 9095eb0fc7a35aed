"""`--sample-columns`: the samples' columns as they were before PLINK rewrote them.

PLINK blanks the zeros in a column of 0, 1 and 2, turns a status of 0/1 into 1/2, and rounds numbers.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from mdr_plugin.core.errors import InputError
from mdr_plugin.plugins.reader import Samples
from mdr_plugin.readers.samples.ids import Ids, examples, join
from mdr_plugin.readers.samples.oxford_samples import read_oxford_samples
from mdr_plugin.readers.samples.plink_samples import read_plink_samples
from mdr_plugin.readers.tables.columns import TextTable
from mdr_plugin.readers.tables.text import plain_suffix


def with_columns_of(path: Path, samples: Samples, source: str) -> Samples:
    earlier = read_oxford_samples(path) if plain_suffix(path) == ".sample" else read_plink_samples(path)
    ids, table = Ids(source, samples.ids, samples.family_ids), earlier.columns
    rows = join(ids, Ids(str(path), earlier.ids, earlier.family_ids)).rows
    if len(lacking := np.flatnonzero(rows < 0)):
        raise InputError(
            f"--sample-columns {path} lacks {examples(ids, lacking)} of {source}. Give the file that those genotypes "
            "were made from, with the same IDs."
        )
    assert isinstance(table, TextTable)
    columns = TextTable(table.source, list(table), lambda position: table.at(position).at(rows), len(rows))
    columns.categorical = table.categorical
    return replace(samples, columns=columns, phenotypes=earlier.phenotypes, zero_is_missing=earlier.zero_is_missing)
