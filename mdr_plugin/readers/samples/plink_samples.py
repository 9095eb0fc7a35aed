"""What PLINK's formats share: lines of fields, and pedigree columns."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np

from mdr_plugin.core.errors import InputError
from mdr_plugin.plugins.reader import Samples
from mdr_plugin.readers.tables.columns import Column, Row, TextTable, table_of_few_wanted
from mdr_plugin.readers.tables.text import text_lines

FAM_COLUMNS = ("FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE")
PEDIGREE_COLUMNS = ("FID", "IID", "SID", "PAT", "MAT")
_COMMENT = re.compile(r"#(?!\d|(?i:FID|IID|CHROM)$)")
"""An ID may be written #12."""
_NOBODY = ("0", "NA", "-9", ".", "")


def field_rows(path: Path) -> Iterator[Row]:
    """Yield the fields of each line that has any."""
    for number, line in enumerate(text_lines(path), 1):
        if (fields := line.split()) and not (fields[0][0] == "#" and _COMMENT.match(fields[0])):
            yield number, fields


def of_width(path: Path, rows: Iterable[Row], width: int, spare: int = 0) -> Iterator[Row]:
    for number, fields in rows:
        if len(fields) != width + spare:
            raise wrong_width(path, number, len(fields), width + spare)
        yield number, fields[:width] if spare else fields


def spare_fields(path: Path, first: Row, width: int) -> int:
    """PLINK ignores fields past those that it knows. On only some lines, or between tabs, they are spaces in an ID."""
    number, fields = first
    if len(fields) <= width or next(islice(text_lines(path), number - 1, None)).strip().count("\t") == width - 1:
        return 0
    return len(fields) - width


def wrong_width(path: Path, number: int, found: int, expected: int) -> InputError:
    return InputError(
        f"{path}, line {number}: there are {found:,} fields where {expected:,} are expected. "
        "Is the file cut short, or is there a space in an ID?"
    )


def read_plink_samples(path: Path) -> Samples:
    """Read a .fam, or a .psam, whose columns go by name."""
    rows = field_rows(path)
    first = next(rows, None)
    if first is None:
        raise InputError(f"{path} is empty; it should have a line for each sample.")
    if first[1][0].upper() in ("#FID", "#IID") or [name.upper() for name in first[1][:2]] == ["FID", "IID"]:
        names = [first[1][0].lstrip("#"), *first[1][1:]]
        names = [name.upper() if name.upper() in FAM_COLUMNS else name for name in names]
        if "IID" not in names or len(set(names)) < len(names):
            raise InputError(f"{path}, line {first[0]}: the header needs an IID, and no name twice.")
    else:
        further = [f"PHENO{number}" for number in range(2, len(first[1]) - 4)]
        names, rows = [*FAM_COLUMNS[: max(len(first[1]), 5)], *further], chain([first], rows)
    start = list(islice(rows, 1))
    spare, lines = spare_fields(path, start[0], len(names)) if start else 0, chain(start, rows)
    return pedigree_samples(table_of_few_wanted(str(path), names, of_width(path, lines, len(names), spare)), names)


def _with_blanks(column: Column) -> Column:
    """PLINK writes an unknown sex as 0, and an unknown category as NONE."""
    unknown = "0" if column.name == "SEX" else "NONE"
    return replace(column, values=["" if value == unknown else value for value in column.values])


def _individuals(table: TextTable, names: Sequence[str]) -> list[str]:
    """PLINK 2 tells two samples of one person apart by SID."""
    ids = list(table["IID"])
    if "SID" not in names:
        return ids
    people = list(zip(table["FID"] if "FID" in names else ids, ids, strict=True))
    counts = Counter(people)
    return [
        f"{own}_{sid}" if counts[family, own] > 1 else own
        for (family, own), sid in zip(people, table["SID"], strict=True)
    ]


def count_with_parents(parents: Sequence[Column]) -> int:
    named = [np.isin(column.values, _NOBODY, invert=True)[column.codes] for column in parents]
    return int(np.any(named, axis=0).sum())


def pedigree_samples(table: TextTable, names: Sequence[str]) -> Samples:
    """Make samples of the named columns, which follow PLINK's conventions."""
    others = [name for name in names if name not in PEDIGREE_COLUMNS]
    columns = TextTable(table.source, others, lambda position: _with_blanks(table[others[position]]), table.length)
    phenotypes = [name for name in columns if name != "SEX"]
    return Samples(
        ids := _individuals(table, names),
        list(table["FID"]) if "FID" in names else None,
        columns,
        phenotypes,
        zero_is_missing=True,
        with_parents=count_with_parents([table[name] for name in ("PAT", "MAT") if name in names]),
        repeats=sum(own != plain for own, plain in zip(ids, table["IID"], strict=True)),
    )
