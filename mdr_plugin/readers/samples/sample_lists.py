"""The lists of --keep and --remove."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.readers.journal import Journal, log
from mdr_plugin.readers.samples.ids import Ids, examples, join, unused_rows
from mdr_plugin.readers.tables.columns import clean
from mdr_plugin.readers.tables.headings import bare, is_family_name, is_id_name
from mdr_plugin.readers.tables.layout import read_rows

Entry = tuple[str, ...]
"""An ID, or a FID and an IID."""


def listed_samples(path: Path, cohort: Ids, id_name: str | None, journal: Journal) -> NDArray[np.bool_]:
    """Say of each sample whether a list of IDs, or of FIDs and IIDs, names it."""
    rows, notes = read_rows(path)
    journal.notes += notes
    entries = _entries([[clean(cell) for cell in cells] for _, cells in rows], set(cohort.labels()), id_name)
    entries = list(dict.fromkeys(entries))
    listed = np.zeros(len(cohort.individuals), bool)
    for width in {len(entry) for entry in entries}:
        alike = [entry for entry in entries if len(entry) == width]
        ids = Ids(str(path), [entry[-1] for entry in alike], [entry[0] for entry in alike] if width == 2 else None)
        found = join(cohort, ids).rows
        listed |= found >= 0
        if len(unused := unused_rows(ids, found)):
            log.info("IDs in %s that match no sample: %s", path, examples(ids, unused))
    text = f"{listed.sum():,} of the {len(entries):,} IDs in {path.name} match a sample."
    (journal.notes if listed.sum() == len(entries) else journal.warnings).append(text)
    return listed


def _entries(rows: list[list[str]], known: set[str], id_name: str | None) -> list[Entry]:
    """Take the columns that a header names, or else the first two cells of each row, as PLINK does."""
    for top, header in enumerate(rows[:10]):
        named = [at for at, name in enumerate(header) if name == id_name or (is_id_name(name) and name not in known)]
        if named and all(len(cells) > named[-1] for cells in rows[top:]) and (top == 0 or len(rows[0]) != len(header)):
            return _under(header, named, rows[top + 1 :])
    # R heads a vector with x.
    if rows and rows[0] in (["", "x"], ["x"]) and "x" not in known:
        return [(cells[-1],) for cells in rows[1:]]
    filled = [[cell for cell in cells if cell] for cells in rows if any(cells)]
    if len(filled) == 1 and _is_line_of_ids(filled[0], known):
        return [(cell,) for cell in filled[0]]
    return [tuple(cells[:2]) for cells in filled]


def _under(header: list[str], named: list[int], rows: list[list[str]]) -> list[Entry]:
    family = [at for at in named if is_family_name(header[at])][:1]
    own = sorted(set(named) - set(family), key=lambda at: (bare(header[at]) != "iid", at))[:1]
    # R's write.table gives the rows names, and the header none for them.
    shift = all(len(cells) == len(header) + 1 for cells in rows)
    return [tuple(cells[at + shift] for at in family + own) for cells in rows]


def _is_line_of_ids(cells: list[str], known: set[str]) -> bool:
    """Two cells are a FID and an IID, and a line of a .fam repeats a value."""
    return len(set(cells)) == len(cells) > 2 and 2 * len(known.intersection(cells)) > len(cells)
