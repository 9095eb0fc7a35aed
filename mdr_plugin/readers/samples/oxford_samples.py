"""The samples of an Oxford .sample file."""

from dataclasses import replace
from pathlib import Path

from mdr_plugin.core.errors import InputError
from mdr_plugin.plugins.reader import Samples
from mdr_plugin.readers.samples.plink_samples import count_with_parents
from mdr_plugin.readers.tables.columns import Column, TextTable
from mdr_plugin.readers.tables.layout import read_table

_PARENTS = ("father", "mother")


def read_oxford_samples(path: Path) -> Samples:
    table = read_table(path, lambda _: False, genotypes=False)
    if "IID" not in table:
        raise InputError(
            f"{path} is no Oxford .sample. That starts with a header such as 'ID_1 ID_2 missing', and a line of "
            "types such as '0 0 0'."
        )
    names = [name for name in table if name not in ("FID", "IID", *_PARENTS)]
    columns = TextTable(table.source, names, lambda position: _with_blanks(table[names[position]]), table.length)
    columns.categorical = table.categorical
    # PLINK writes 0 where there are no families.
    has_families = "FID" in table and list(table["FID"].values) != ["0"]
    return Samples(
        list(table["IID"]),
        list(table["FID"]) if has_families else None,
        columns,
        [name for name in names if name.upper() != "SEX"],
        with_parents=count_with_parents([table[name] for name in _PARENTS if name in table]),
    )


def _with_blanks(column: Column) -> Column:
    """Beside 2, a sex of 0 is PLINK's unknown."""
    if column.name.upper() != "SEX" or "2" not in column.values:
        return column
    return replace(column, values=["" if value == "0" else value for value in column.values])
