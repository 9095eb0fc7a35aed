"""Columns of text, and the tables that hold them in about a byte a call."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, compress, count, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.readers.pulse import have_read

Rows = NDArray[np.intp]
Row = tuple[int, list[str]]
"""A line's number and its cells."""

_RARE = 255
_BATCH_CELLS = 1 << 18
_BATCH_ROWS = 200
"""Few enough that the rows are gone before the garbage collector walks them."""
_RUN = 64
_CALL_LIKE = re.compile(r"[-ACGTDIN./|? ]{0,3}|-?\d(\.0)?|[012][/|][012]|00", re.IGNORECASE)
_PLAIN = re.compile(r"[-+.,\w]*", re.ASCII)
_QUOTED = re.compile(r"""=?"(.*)"|'(.*)'""", re.DOTALL)


class TypedNumber(str):
    """A number that its file held as one, so that its point is surely a decimal point."""


def clean(cell: str) -> str:
    """Remove the spaces, quotes and invisible marks that saving or typing adds to a value."""
    if cell.isascii() and (cell.isalnum() or _PLAIN.fullmatch(cell)):
        return cell
    cell = unicodedata.normalize("NFC", cell).replace("\u200b", "").replace("\ufeff", "").replace("\u2212", "-")
    cell = " ".join(cell.split())
    while quoted := _QUOTED.fullmatch(cell):
        cell = (quoted[1] or quoted[2] or "").strip()
    return cell


def listing(names: Iterable[str], most: int = 6) -> str:
    """Quote the first few of many names for a message."""
    names = list(names)
    shown = ", ".join(repr(name if len(name) <= 40 else name[:37] + "...") for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


@dataclass(frozen=True, eq=False)
class Column(Sequence[str]):
    """Row `i` holds `values[codes[i]]`, so that each distinct value is interpreted once."""

    name: str
    values: Sequence[str]
    codes: Rows
    place: Callable[[int], str]
    """Says where a row is, for a message."""
    decimal_mark: str | None = None
    """The one that the rest of the file uses, if that shows."""

    @classmethod
    def of(cls, name: str, cells: Iterable[str], place: Callable[[int], str]) -> "Column":
        code_of: defaultdict[str, int] = defaultdict(count().__next__)
        codes = np.fromiter(map(code_of.__getitem__, cells), np.intp)
        return cls(name, [clean(cell if type(cell) is TypedNumber else str(cell)) for cell in code_of], codes, place)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, row: Any) -> Any:
        return self.values[self.codes[row]]

    def __iter__(self) -> Iterator[str]:
        return map(self.values.__getitem__, self.codes.tolist())

    def counts(self) -> Rows:
        return np.bincount(self.codes, minlength=len(self.values))

    def at(self, rows: Rows) -> "Column":
        """Take these rows, in this order. A row of -1 is empty."""
        used, codes = np.unique(np.append(self.codes, len(self.values))[rows], return_inverse=True)
        values = [*self.values, ""]
        kept = [values[code] for code in used.tolist()]
        return replace(self, values=kept, codes=codes, place=lambda row: self.place(int(rows[row])))

    def cell(self, value: str) -> str:
        """Name the first cell that holds a value."""
        row = int(np.argmax(np.array([held == value for held in self.values])[self.codes]))
        return f"{self.place(row)}, column {self.name!r}"


class TextTable(Mapping[str, Column]):
    """Named columns, each made when it is asked for."""

    def __init__(self, source: str, names: Sequence[str], column: Callable[[int], Column], length: int) -> None:
        self.source = source
        self.positions = {name: position for position, name in enumerate(names)}
        self.at = column
        self.length = length
        self.unnamed: set[str] = set()
        """The columns whose names are ours, as the file gave none."""
        self.notes: list[str] = []
        self.decimal_mark: str | None = None
        self.categorical: set[str] = set()
        """The columns whose numbers the file declares to be codes."""

    def __getitem__(self, name: str) -> Column:
        column = self.at(self.positions[name])
        return replace(column, name=name, decimal_mark=column.decimal_mark or self.decimal_mark)

    def __contains__(self, name: object) -> bool:
        return name in self.positions

    def __iter__(self) -> Iterator[str]:
        return iter(self.positions)

    def __len__(self) -> int:
        return len(self.positions)


class _Vocabulary(dict[str, int]):
    """Gives one-byte codes to the few values that fill a genotype table."""

    def __missing__(self, cell: str) -> int:
        if len(cell) <= 4 and len(self) < _RARE and _CALL_LIKE.fullmatch(cell):
            return self.setdefault(cell, len(self))
        return _RARE


def table_of_rows(source: str, names: Sequence[str], rows: Iterable[Row], row_word: str = "line") -> TextTable:
    """Store rows that each have a cell for every name."""
    vocabulary, store, numbers = _Vocabulary(), bytearray(), []
    rare: defaultdict[int, list[str]] = defaultdict(list)
    rows, width = iter(rows), len(names)
    while batch := list(islice(rows, min(_BATCH_ROWS, 1 + _BATCH_CELLS // width))):
        numbers += [number for number, _ in batch]
        have_read(source, len(numbers), "rows")
        cells = list(chain.from_iterable(row for _, row in batch))
        coded = bytes(map(vocabulary.__getitem__, cells))
        store += coded
        is_rare = np.frombuffer(coded, np.uint8).reshape(-1, width) == _RARE
        # Equal cells share one string.
        shared: dict[str, str] = {}
        for position in np.flatnonzero(is_rare.any(axis=0)).tolist():
            own = list(compress(cells[position::width], is_rare[:, position].tolist()))
            rare[position] += map(shared.setdefault, own, own)
    codes = np.frombuffer(store, np.uint8).reshape(len(numbers), width)
    words, cleaned = list(vocabulary), [clean(word) for word in vocabulary]

    def place(row: int) -> str:
        return f"{source}, {row_word} {numbers[row]}"

    @lru_cache(maxsize=4)
    def column(position: int) -> Column:
        own = codes[:, position].astype(np.intp)
        if position in rare:
            cells = np.array([*words, ""], object)[np.minimum(own, len(words))]
            cells[own == _RARE] = np.array(rare[position], object)
            return Column.of(names[position], cells.tolist(), place)
        used = np.bincount(own) > 0
        values = [cleaned[code] for code in np.flatnonzero(used).tolist()]
        return Column(names[position], values, (np.cumsum(used) - 1)[own], place)

    return TextTable(source, names, column, len(numbers))


def table_of_few_wanted(source: str, names: Sequence[str], rows: Iterable[Row], row_word: str = "line") -> TextTable:
    """Store rows of which few columns will be asked for. Runs of cells stay joined until one of them is."""
    numbers, starts = [], range(0, len(names), _RUN)
    runs: list[list[str]] = [[] for _ in starts]
    for number, cells in rows:
        numbers.append(number)
        for start, run in zip(starts, runs, strict=True):
            run.append("\0".join(cells[start : start + _RUN]))
        if not len(numbers) % _BATCH_ROWS:
            have_read(source, len(numbers), "rows")

    @lru_cache(maxsize=4)
    def column(position: int) -> Column:
        run, at = divmod(position, _RUN)
        cells = (joined.split("\0", at + 1)[at] for joined in runs[run])
        return Column.of(names[position], cells, lambda row: f"{source}, {row_word} {numbers[row]}")

    return TextTable(source, names, column, len(numbers))
