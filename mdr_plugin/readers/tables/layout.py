"""Finds the table in a text file or workbook: its delimiter, header and rows."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, dropwhile, islice
from pathlib import Path

from mdr_plugin.core.errors import InputError
from mdr_plugin.readers.tables.columns import (
    Row,
    TextTable,
    TypedNumber,
    clean,
    listing,
    table_of_few_wanted,
    table_of_rows,
)
from mdr_plugin.readers.tables.headings import bare, is_id_name
from mdr_plugin.readers.tables.other_layouts import refuse_other_layout
from mdr_plugin.readers.tables.spellings import meaning
from mdr_plugin.readers.tables.text import text_lines
from mdr_plugin.readers.tables.workbook import is_workbook, sheet_rows

_SAMPLE_ROWS = 40
_SPACES = " "
_DELIMITERS = ("\t", ";", ",", _SPACES, "|")
_QUOTED_CELL = re.compile(r'(?<![^\s,;|])"(?:[^"]|"")*+(?:"(?![^\s,;|])|\Z)')
"""It may hold line breaks, and so go on past the lines that are looked at."""
_WORD = re.compile(r'"[^"]*"(?!\S)|\S+')


def read_table(path: Path, is_data: Callable[[list[str]], bool], genotypes: bool) -> TextTable:
    """Read a table, of genotypes or not. `is_data` says whether its first row is data, and so not a header."""
    rows, notes = read_rows(path)
    start = list(islice(rows, _SAMPLE_ROWS))
    if not start:
        raise InputError(f"{path} is empty; give a table with a row for each sample.")
    top = _top_row(start)
    if genotypes:
        refuse_other_layout(path, [cells for _, cells in start], top)
    # Above two columns, one name is R's header for row names and a value, and one ID is a sample with no value.
    while top and len(start[top - 1][1]) <= len(start[top][1]) == 2 and is_data(list(map(clean, start[top][1]))):
        if start[top - 1][1][0].startswith("#"):
            break
        top -= 1
    if top:
        notes.append(f"{path.name}: the table starts on line {start[top][0]}; what is above it was skipped.")
    header = [clean(cell) for cell in start[top][1]]
    types: list[str] = []
    if is_data(header):
        if top and not start[top - 1][1][0].startswith("#"):
            raise InputError(
                f"{path}, line {start[top - 1][0]}: there are {len(start[top - 1][1]):,} cells above rows of "
                f"{len(header):,}. If this is the header, give it one name per column; if a title, add a header."
            )
        header, body = [""] * len(header), start[top:]
        needed = max(_filled_width(cells) for _, cells in body)
    else:
        # A header that is merged over two rows of a workbook comes twice.
        body = list(dropwhile(lambda row: row[1] == start[top][1], start[top + 1 :]))
        if types := _oxford_types(path, header, body):
            ids = ["FID", "IID"] if "id2" in map(bare, header[1:2]) else ["IID"]
            header, body = [*ids, *header[len(ids) :]], body[1:]
        header = [""] * _has_row_names(header, body) + header
        needed = _filled_width(header)
    names = [name or f"column {position + 1}" for position, name in enumerate(header)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{path}, line {start[top][0]}: the header repeats {listing(repeated)}; rename one of each.")
    fitted = _fitted(path, chain(body, rows), needed, len(names), start[top][0])
    store = table_of_rows if genotypes or is_workbook(path) else table_of_few_wanted
    table = store(str(path), names, fitted, "row" if is_workbook(path) else "line")
    if not table.length:
        raise InputError(f"{path} has a header but no rows; give a table with a row for each sample.")
    table.notes, table.unnamed = notes, {name for name, given in zip(names, header, strict=True) if not given}
    table.decimal_mark = _decimal_mark(body)
    for name in table.unnamed:
        if not any(table[name].values):
            del table.positions[name]
    for name, kind in zip(names, types, strict=False):
        if kind == "D":
            table.categorical.add(name)
        elif kind == "0" and name not in ("FID", "IID"):
            table.positions.pop(name, None)
    return table


def _oxford_types(path: Path, header: list[str], body: list[Row]) -> list[str]:
    """Under the header of an Oxford .sample is each column's type: 0 for IDs and call rates, D, C, P or B."""
    types = [clean(cell).upper() for _, cells in body[:1] for cell in cells]
    headed = len(header) == len(types) and bare(header[0]) in ("id", "id1")
    # Elsewhere, a row of zeros may be a sample.
    is_plain = set(types) != {"0"} or path.suffix == ".sample" or list(map(bare, header[:2])) == ["id1", "id2"]
    return types if headed and types[0] == "0" and is_plain and set(types) <= set("0DCPB") else []


def read_rows(path: Path) -> tuple[Iterator[Row], list[str]]:
    """Return the rows that are not empty, and notes on how they were found."""
    rows, notes = sheet_rows(path) if is_workbook(path) else (_text_rows(path), [])
    return (row for row in rows if any(map(str.strip, row[1]))), notes


def _text_rows(path: Path) -> Iterator[Row]:
    # Comments become empty lines, which keeps the others' numbers.
    lines = ("\n" if line.startswith(("##", "sep=")) else line for line in text_lines(path))
    start, filled = [], 0
    for line in lines:
        start.append(line)
        if (filled := filled + bool(line.strip())) == _SAMPLE_ROWS:
            break
    yield from _split(path, chain(start, lines), _delimiter(start))


def _split(path: Path, lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    if delimiter == _SPACES:
        for number, line in enumerate(lines, 1):
            yield number, _WORD.findall(line) if '"' in line else line.split()
        return
    reader, number = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1
    try:
        for cells in reader:
            if reader.line_num > number and any(_holds_rows(cell, delimiter, len(cells)) for cell in cells):
                raise InputError(f"{path}, line {number}: a quote opens and swallows the next lines; remove it.")
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {number}: {error}. Is a quote left open, or is this no table?") from error


def _holds_rows(cell: str, delimiter: str, width: int) -> bool:
    return cell.partition("\n")[2].count(delimiter) >= max(width - 1, 1)


def _delimiter(lines: list[str]) -> str:
    """Choose the delimiter that cuts the most lines into one number of cells."""
    unquoted = _QUOTED_CELL.sub(
        "q", "".join(line.replace('"', "") if line.startswith("# ") else line for line in lines)
    )
    lines = [re.sub(r"([,;]) +", r"\1", re.sub(r'"[^"]*"', "q", line)) for line in unquoted.split("\n") if line.strip()]

    def fit(delimiter: str) -> int:
        widths = Counter(len(line.split()) if delimiter == _SPACES else line.count(delimiter) + 1 for line in lines)
        width, count = max(widths.items(), key=lambda item: item[::-1], default=(1, 0))
        return count if width > 1 else 0

    fits = {delimiter: fit(delimiter) for delimiter in _DELIMITERS}
    best = max(fits, key=fits.__getitem__)
    heading = "".join(lines[:1]).partition("\t")[0]
    if best == "\t" and fits[_SPACES] == fits[best] and not re.match(r"\S+ +(id|name|no|number)\b", heading, re.I):
        # PLINK's files may have a space between the two IDs, and tabs after them.
        return _SPACES if all(" " in line.partition("\t")[0].strip() for line in lines) else best
    return best


def _decimal_mark(rows: list[Row]) -> str | None:
    """Look at the numbers whose mark cannot be grouping thousands."""
    cells = {cell for _, row in rows for cell in row if not isinstance(cell, TypedNumber)}
    marks = {match[1] for cell in cells if (match := re.fullmatch(r"\s*-?\d+([.,])(\d\d?|\d{4,})\s*", cell))}
    return marks.pop() if len(marks) == 1 else None


def _filled_width(cells: list[str]) -> int:
    return next((width for width in range(len(cells), 0, -1) if cells[width - 1].strip()), 0)


def _top_row(rows: list[Row]) -> int:
    """Skip titles and comments: find the header, or the first row of data."""
    filled = [sum(map(bool, map(str.strip, cells))) for _, cells in rows]
    usual = sorted(filled)[len(filled) // 2]
    width = Counter(len(cells) for _, cells in rows).most_common(1)[0][0]
    full = [
        position
        for position, (_, cells) in enumerate(rows)
        if filled[position] >= max(min(usual, 2), usual * 0.6) and not _is_comment(cells, width)
    ]
    named = [position for position in full[:10] if filled[position] >= usual and _heads_ids(rows[position][1])]
    fitting = [position for position in full if abs(len(rows[position][1]) - width) <= 1 or filled[position] > 12]
    return (named or fitting or full or [0])[0]


def _heads_ids(cells: list[str]) -> bool:
    """A row that starts with `patient` may also be data."""
    return is_id_name(clean(cells[0])) and all(isinstance(meaning(clean(cell)), str) for cell in cells[1:3])


def _is_comment(cells: list[str], width: int) -> bool:
    return cells[0].startswith("#") and (cells[0][1:2] in ("", " ") or len(cells) != width)


def _has_row_names(header: list[str], body: list[Row]) -> bool:
    """R writes a name before each row, and no heading over those names."""
    longer = [cells for _, cells in body if len(cells) == len(header) + 1]
    distinct = len({cells[0] for cells in longer}) == len(body)
    return distinct and any(cells[-1].strip() for cells in longer)


def _fitted(path: Path, rows: Iterable[Row], needed: int, width: int, top: int) -> Iterator[Row]:
    """Pad or trim empty cells at the ends of rows, and refuse rows that lack a cell or have one too many."""
    for number, cells in rows:
        if len(cells) != width:
            # An ID may be written #12.
            if re.match(r"#(?!\d)", cells[0]):
                continue
            if len(cells) < needed or _filled_width(cells) > width:
                cause = "a value missing or the file cut short" if len(cells) < needed else "a delimiter inside a value"
                raise InputError(
                    f"{path}, line {number}: there are {len(cells):,} cells, but line {top} has {width:,}. "
                    f"Is {cause}? Give every row one cell per column."
                )
            cells = (cells + [""] * width)[:width]
        yield number, cells
