"""The numbers of a GRM's file, a row or a block at a time. `count` is always how many samples its ID file lists."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.errors import InputError
from mdr_plugin.readers.pulse import have_read
from mdr_plugin.readers.tables.columns import Rows
from mdr_plugin.readers.tables.text import text_lines

Values = NDArray[np.floating]
Entries = tuple[Rows, Rows, Values]
"""Rows and columns, both from 0, and their values."""

_BLOCK_LINES = 1 << 16
_MISMATCH = "Is one of the two cut short, or from another run?"


def binary_rows(path: Path, count: int, wanted: NDArray[np.bool_]) -> Iterator[tuple[int, Values]]:
    """Yield each wanted row, whole or up to the diagonal. Only the file's size tells which, and how precise."""
    triangle, size = count * (count + 1) // 2, path.stat().st_size
    layouts = {4 * triangle: (4, False)}
    if path.name.endswith(".rel.bin"):
        layouts |= {8 * triangle: (8, False), 4 * count**2: (4, True), 8 * count**2: (8, True)}
    if size not in layouts:
        sizes = " or ".join(f"{one:,}" for one in sorted(layouts))
        raise InputError(
            f"{path} has {size:,} bytes, but the {count:,} samples of its ID file need {sizes}. {_MISMATCH}"
        )
    width, is_square = layouts[size]
    with path.open("rb") as stream:
        for row in np.flatnonzero(wanted).tolist():
            start, length = (row * count, count) if is_square else (row * (row + 1) // 2, row + 1)
            stream.seek(width * start)
            yield row, np.frombuffer(stream.read(width * length), f"<f{width}")


def text_rows(path: Path, count: int, wanted: NDArray[np.bool_]) -> Iterator[tuple[int, Values]]:
    """The same for a .rel."""
    row, is_square = -1, False
    for row, (number, line) in enumerate(_filled_lines(path)):
        if row == 0:
            is_square = len(line.split()) > 1
        if row < count and wanted[row]:
            values, needed = _numbers(path, [(number, line)])[0], count if is_square else row + 1
            if len(values) != needed:
                raise InputError(
                    f"{path}, line {number}: there are {len(values):,} values, but the {count:,} samples of its ID "
                    f"file need {needed:,} here. {_MISMATCH}"
                )
            have_read(str(path), row + 1, "rows")
            yield row, values
    if row + 1 != count:
        raise InputError(f"{path} has {row + 1:,} rows, but its ID file has {count:,} samples. {_MISMATCH}")


def list_entries(path: Path, count: int) -> Iterator[Entries]:
    """A .grm has a line for every pair: two samples' numbers from 1, a number of variants and the value."""
    seen, needed = 0, count * (count + 1) // 2
    for entries in _entries(path, count, width=4, first=1):
        seen += len(entries[0])
        yield entries
    if seen != needed:
        raise InputError(
            f"{path} has {seen:,} pairs, but the {count:,} samples of its ID file need {needed:,}. {_MISMATCH}"
        )


def sparse_entries(path: Path, count: int) -> Iterator[Entries]:
    """A .grm.sp has a line for each sample and each pair of relatives: their numbers from 0, and the value."""
    has_own = np.zeros(count, bool)
    for rows, columns, values in _entries(path, count, width=3, first=0):
        has_own[rows[rows == columns]] = True
        yield rows, columns, values
    if not has_own.all():
        raise InputError(f"{path} has a diagonal for {has_own.sum():,} of its ID file's {count:,} samples. {_MISMATCH}")


def _entries(path: Path, count: int, width: int, first: int) -> Iterator[Entries]:
    lines = _filled_lines(path)
    while block := list(islice(lines, _BLOCK_LINES)):
        table = _numbers(path, block, width)
        pairs = table[:, :2] - first
        if (stray := ~((pairs >= 0) & (pairs < count) & (pairs == pairs.round())).all(1)).any():
            number, line = block[int(stray.argmax())]
            raise InputError(
                f"{path}, line {number}: {' '.join(line.split()[:2])!r} are not two samples of its ID file, which are "
                f"numbered from {first} to {count - 1 + first:,}. {_MISMATCH}"
            )
        have_read(str(path), block[-1][0], "lines")
        yield pairs[:, 0].astype(np.intp), pairs[:, 1].astype(np.intp), table[:, -1]


def _filled_lines(path: Path) -> Iterator[tuple[int, str]]:
    return (entry for entry in enumerate(text_lines(path), 1) if entry[1].strip())


def _numbers(path: Path, lines: list[tuple[int, str]], width: int | None = None) -> NDArray[np.float64]:
    if (table := _parsed([line for _, line in lines], width)) is not None:
        return table
    number, line = next(entry for entry in lines if _parsed([entry[1]], width) is None)
    raise InputError(
        f"{path}, line {number}: {line.strip()[:60]!r} is not {width or 'a row of'} numbers. Give the file as PLINK "
        "or GCTA wrote it, with no header."
    )


def _parsed(lines: list[str], width: int | None) -> NDArray[np.float64] | None:
    try:
        table = np.loadtxt(lines, ndmin=2, comments=None)
    except ValueError:
        return None
    return table if width in (None, table.shape[1]) else None
