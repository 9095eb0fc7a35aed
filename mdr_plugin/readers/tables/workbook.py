"""The rows of a spreadsheet."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.errors import InputError
from mdr_plugin.readers.tables.columns import Row, TypedNumber, listing

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
UNCALCULATED = "#UNCALCULATED!"
"""Stands for a formula that was saved without its value."""

_BARE_FORMULA = re.compile(
    rb'<c (?![^>]*t="str")[^>]*?\br="([A-Z]+)(\d+)"[^>]*><f(?:[^>]*/>|[^>]*>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in WORKBOOK_SUFFIXES


def sheet_rows(path: Path) -> tuple[Iterator[Row], list[str]]:
    """Return the rows of the one long sheet, and a note if there are short ones too."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    kind = path.suffix.lower()
    try:
        with CalamineWorkbook.from_path(path) as workbook:
            names = [sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
            sheets = [workbook.get_sheet_by_name(name, load_merged_cells=kind != ".ods") for name in names]
        if not (sheets := [sheet for sheet in sheets if sheet.height]):
            return iter(()), []
        longest = max(sheets, key=lambda sheet: sheet.height)
        stand_ins = dict.fromkeys(
            _bare_formulas(path, longest.name) if kind in (".xlsx", ".xlsm") else (), UNCALCULATED
        )
        if kind == ".ods":
            _refuse_merged_rows(path)
    except (CalamineError, OSError, KeyError, zipfile.BadZipFile, ElementTree.ParseError) as error:
        raise InputError(f"{path} cannot be read as a workbook ({error}); save it again, or as CSV.") from error
    if len(rivals := [sheet.name for sheet in sheets if 4 * sheet.height > longest.height]) > 1:
        raise InputError(f"{path} has tables on the sheets {listing(rivals)}; save the wanted one as its own file.")
    notes = [f"{path.name}: only the longest sheet, {longest.name!r}, was read."] if len(sheets) > 1 else []
    return _rows(longest, stand_ins, [] if kind == ".ods" else longest.merged_cell_ranges), notes


def _rows(sheet: Any, stand_ins: dict[tuple[int, int], str], merges: list[Any]) -> Iterator[Row]:
    from python_calamine import CellError

    left = sheet.start[1]
    given: dict[int, list[tuple[int, str]]] = {}
    for (row, column), text in stand_ins.items():
        given.setdefault(row, []).append((column - left, text))
    merged: dict[int, list[tuple[int, int]]] = {}
    for (top, column), (bottom, _) in merges:
        merged.setdefault(top, []).append((column - left, min(bottom, sheet.end[0])))
    for row, values in enumerate(sheet.iter_rows(preserve_errors=True)):
        cells = [value.value if isinstance(value, CellError) else cell_text(value) for value in values]
        for at, text in given.pop(row, ()):
            if 0 <= at < len(cells):
                cells[at] = text
        # Only the first cell of a merged range holds its value.
        for at, bottom in merged.get(row, ()):
            for below in range(row + 1, bottom + 1) if 0 <= at < len(cells) else ():
                given.setdefault(below, []).append((at, cells[at]))
        yield row + 1, cells


def _bare_formulas(path: Path, sheet: str) -> Iterator[tuple[int, int]]:
    """Find the formulas that a script wrote and no spreadsheet has calculated. calamine shows them as empty."""
    with zipfile.ZipFile(path) as archive:
        book, links = (
            ElementTree.fromstring(archive.read(f"xl/{name}")) for name in ("workbook.xml", "_rels/workbook.xml.rels")
        )
        entry = next(entry for entry in book.iterfind(".//{*}sheet") if entry.get("name") == sheet)
        link = next(value for key, value in entry.items() if key.endswith("}id"))
        target = {entry.get("Id"): entry.get("Target", "") for entry in links}[link]
        content = archive.read("xl/" + target.lstrip("/").removeprefix("xl/"))
    for letters, row in _BARE_FORMULA.findall(content) if b"<f" in content else ():
        yield int(row) - 1, sum((letter - 64) * 26**power for power, letter in enumerate(letters[::-1])) - 1


def _refuse_merged_rows(path: Path) -> None:
    """calamine cannot list the merged cells of an .ods, which would pass for missing values."""
    with zipfile.ZipFile(path) as archive:
        if re.search(rb'number-rows-spanned="(?!1")', archive.read("content.xml")):
            raise InputError(f"{path} has cells that are merged over several rows; save it as .xlsx, or unmerge them.")


def cell_text(value: object) -> str:
    """Write a value as a person would. Spreadsheets and data frames hold the whole number 7 as 7.0."""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else TypedNumber(value)
    return "" if value is None else str(value)


class Floats(Sequence[str]):
    """The texts of an array's numbers, each written only when it is asked for, as dosages seldom need them."""

    def __init__(self, array: NDArray[np.floating]) -> None:
        self.array = array

    def __len__(self) -> int:
        return len(self.array)

    @cached_property
    def _texts(self) -> list[str]:
        return list(map(cell_text, self.array.tolist()))

    def __getitem__(self, at: Any) -> Any:
        return self._texts[at]

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts)
