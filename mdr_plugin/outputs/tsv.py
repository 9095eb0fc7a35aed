"""Tab-separated tables that are safe to open in a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from mdr_plugin.core.files import written_whole

# Spreadsheets may also split a field at a comma or a semicolon, so a formula can start after either.
_FORMULA_START = re.compile(r"(^|[,;])(?=[\s\"]*[=+\-@])")


def write_tsv(
    path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]], as_private_as: Sequence[Path] = ()
) -> None:
    with written_whole(path, as_private_as) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(map(_field, columns))
        writer.writerows(map(_field, row) for row in rows)


def _field(value: object) -> str:
    match value:
        case None:
            return "NA"
        case bool():
            return str(value).upper()
        case float():
            return f"{value:.12g}"
        case tuple():
            return _field(",".join(value))
        case str():
            return _FORMULA_START.sub(r"\1'", value)
    return str(value)
