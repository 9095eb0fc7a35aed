"""A user's penetrance table: its values, or a file with a row for each genotype."""

import os
import re
from pathlib import Path

import numpy as np

from mdr_plugin.core.errors import InputError, UsageError
from mdr_plugin.readers.tables.layout import read_rows
from mdr_plugin.simulation.design import MAX_LOCI
from mdr_plugin.simulation.penetrance import PATTERNS, Floats

_LOCI_OF_SIZE = {3**loci: loci for loci in range(1, MAX_LOCI + 1)}
_LAYOUT = "Give a header, and a row for each genotype: a column per locus (0, 1 or 2 copies), then the penetrance."


def own_table(model: str) -> Floats:
    try:
        values = [float(word) for word in re.split(r"[\s,;]+", model.strip())]
    except ValueError:
        return _from_file(Path(model))
    if len(values) not in _LOCI_OF_SIZE:
        raise UsageError(f"The model has {len(values)} penetrances; give 3, 9, 27, 81 or 243, the last locus fastest.")
    if fault := _fault(np.array(values)):
        raise UsageError(f"The model {fault}")
    return np.reshape(values, (3,) * _LOCI_OF_SIZE[len(values)])


def _from_file(path: Path) -> Floats:
    if not os.path.isfile(path):
        raise UsageError(
            f"The model {str(path)!r} is no file, no list of penetrances, and none of epistatic, "
            f"{', '.join(PATTERNS)} and null."
        )
    header, rows = _rows(path)
    loci = len(header) - 1
    if _LOCI_OF_SIZE.get(len(rows)) != loci or any(len(row) != len(header) for row in rows):
        raise InputError(f"{path} has {len(header)} columns and {len(rows)} rows under its header. {_LAYOUT}")
    table = np.full((3,) * loci, np.nan)
    for number, row in enumerate(rows, 1):
        try:
            genotype, penetrance = tuple((0, 1, 2).index(float(text)) for text in row[:-1]), float(row[-1])
        except ValueError:
            raise InputError(f"{path}, row {number}: found {' '.join(row)!r}. {_LAYOUT}") from None
        if not np.isnan(table[genotype]):
            raise InputError(f"{path}, row {number}: the genotype {genotype} is repeated. {_LAYOUT}")
        table[genotype] = penetrance
    if fault := _fault(table.ravel()):
        raise InputError(f"{path} {fault}")
    return table


def _rows(path: Path) -> tuple[list[str], list[list[str]]]:
    header, *rows = [cells for _, cells in read_rows(path)[0]] or [[]]
    return header, rows


def _fault(values: Floats) -> str | None:
    for value in values:
        if not 0 <= value <= 1:
            return f"has a penetrance of {value:g}; the feasible range is 0 to 1."
    if not values.any() or (values == 1).all():
        return f"has a penetrance of {values[0]:g} throughout, so it cannot give both cases and controls."
    return None
