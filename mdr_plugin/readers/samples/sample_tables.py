"""Files with a row for each sample (phenotypes, covariates, folds), joined to a cohort."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.dataset import Dataset
from mdr_plugin.core.errors import InputError
from mdr_plugin.plugins.reader import Samples
from mdr_plugin.readers.journal import Journal, log
from mdr_plugin.readers.samples.ids import Ids, Key, examples, ids_of, join, unused_rows
from mdr_plugin.readers.samples.plink_samples import PEDIGREE_COLUMNS, read_plink_samples
from mdr_plugin.readers.tables.columns import Column, Rows, TextTable, listing
from mdr_plugin.readers.tables.headings import bare, is_family_name, is_id_name
from mdr_plugin.readers.tables.layout import read_table
from mdr_plugin.readers.tables.text import plain_suffix
from mdr_plugin.readers.tables.values import BLANKS, canonical, number

_ROW_HEADING = re.compile(r"X(\.\d)?|\.\.\.1|Unnamed: 0|index")
"""What R and pandas call a column of row names when they read it back."""
_ENDS_IN_ID = re.compile(r".*(ID|[\W_]id|[a-z]Id)")


@dataclass(frozen=True)
class SampleTable:
    source: str
    samples: Samples
    rows: Rows
    """For each sample of the cohort, its row here, or -1."""
    id_name: str | None = None
    """The heading of the IDs that the rows were found by."""

    @property
    def phenotypes(self) -> Sequence[str]:
        return list(self.samples.columns) if self.samples.phenotypes is None else self.samples.phenotypes

    def find(self, name: str) -> str | None:
        return find_column(self.source, self.samples.columns, name)

    def whole_column(self, name: str) -> Column:
        cells = self.samples.columns[name]
        if isinstance(cells, Column):
            return cells
        return Column.of(name, cells, lambda row: f"{self.source}, sample {self.samples.ids[row]!r}")

    def column(self, name: str) -> Column:
        """Give each sample of the cohort its cell, empty if it has no row. Other rows have no say in a coding."""
        return self.whole_column(name).at(self.rows)

    def among(self, samples: NDArray[np.bool_]) -> "SampleTable":
        return replace(self, rows=np.where(samples, self.rows, -1))

    def missing_codes(self, given: Sequence[str]) -> list[str]:
        return [*given, "-9"] if self.samples.zero_is_missing else list(given)

    def declares_categorical(self, name: str) -> bool:
        return isinstance(self.samples.columns, TextTable) and name in self.samples.columns.categorical


def find_column(source: str, columns: Mapping[str, object], name: str) -> str | None:
    """Find a column by its name, or else by its name in any case and punctuation."""
    if name in columns:
        return name
    wanted = bare(name)
    alike = [own for own in columns if wanted and bare(own) == wanted]
    if len(alike) > 1:
        raise InputError(f"{source} has the columns {listing(alike)}, which all look like {name!r}; give one exactly.")
    return alike[0] if alike else None


def id_columns(table: TextTable, id_name: str | None = None) -> tuple[str | None, str | None]:
    """Find the columns of family and individual IDs by their names."""
    named = [name for name in table if is_id_name(name)]
    family = next((name for name in named if is_family_name(name)), None)
    if id_name and (chosen := find_column(table.source, table, id_name)):
        return None, chosen
    own = [name for name in named if name != family]
    own.sort(key=lambda name: (bare(name) != "iid", len(table[name].values) < table.length))
    return (family, own[0]) if own else (None, family)


def read_sample_table(
    path: Path, cohort: Ids, id_name: str | None, journal: Journal, stem: str, matched: str | None = None
) -> SampleTable:
    """Read a table, and find each sample's row. With no header, its columns are `stem` and a number."""
    if plain_suffix(path) in (".fam", ".psam"):
        samples = read_plink_samples(path)
        ids, heading = Ids(str(path), samples.ids, samples.family_ids), None
    else:
        samples, ids, heading = _read_samples(path, cohort, id_name, journal, stem, matched)
    joined = join(cohort, ids)
    if not joined.shared:
        raise _no_match(ids, cohort)
    ids.refuse_repeats(no_id="NA")
    if joined.key == "FID" and ids.families is not None and _is_headerless(samples):
        raise InputError(f"{path} has no header, and its second column holds no sample's ID; add a header.")
    _report_join(cohort, ids, joined.rows, f"{path.name}, by {joined.key}", journal)
    return SampleTable(str(path), samples, joined.rows, heading)


def _is_headerless(samples: Samples) -> bool:
    return isinstance(samples.columns, TextTable) and set(samples.columns) <= samples.columns.unnamed


def _read_samples(
    path: Path, cohort: Ids, id_name: str | None, journal: Journal, stem: str, matched: str | None
) -> tuple[Samples, Ids, str | None]:
    known = {*cohort.individuals, *(cohort.families or ())}

    def is_data(cells: list[str]) -> bool:
        if not cells[0] or is_id_name(cells[0]):
            return False
        return not known.isdisjoint(cells[:2]) or number(cells[-1]) is not None or cells[-1].casefold() in BLANKS - {""}

    table = read_table(path, is_data, genotypes=False)
    journal.notes += table.notes
    family, own = _id_names(table, id_name, known, matched)
    key: Key | None = "FID" if is_family_name(own) else "IID" if bare(own) == "iid" else None
    ids = Ids(table.source, list(table[own]), list(table[family]) if family else None, key)
    used, heading = (family, own), None if own in table.unnamed else own
    if set(table) <= table.unnamed:
        positions = [position for name, position in table.positions.items() if name not in used]
        table.positions = {f"{stem}{count}": position for count, position in enumerate(positions, 1)}
        table.unnamed = set(table)
    samples = Samples(ids.individuals, ids.families, table, [name for name in table if _is_trait(table, name, used)])
    return samples, ids, heading


def _is_trait(table: TextTable, name: str, id_names: Sequence[str | None]) -> bool:
    row_names = name in table.unnamed and table.positions[name] == 0
    return not (name in id_names or row_names or is_id_name(name) or name.upper() in PEDIGREE_COLUMNS)


def _id_names(table: TextTable, id_name: str | None, known: set[str], matched: str | None) -> tuple[str | None, str]:
    """Return the columns of family and individual IDs."""
    names = list(table)
    if set(names) <= table.unnamed:
        return (names[0], names[1]) if len(names) > 2 else (None, names[0])
    family, own = id_columns(table, id_name)
    if own and bare(own) in ("iid", bare(id_name or "iid")):
        return family, own
    candidates = [own or names[0]]
    if own is None and len(names) > 2 and (names[0] in table.unnamed or _ROW_HEADING.fullmatch(names[0])):
        candidates += [name for name in names[1:4] if is_id_like(table[name])]
        # Row numbers from R or pandas are no IDs, if the next column is.
        first, second = table[names[0]], table[names[1]]
        is_count = is_row_numbers(first) and int(first[-1]) - int(first[0]) < len(first) and first[0] in ("0", "1")
        if is_count and names[1] in candidates and not known.isdisjoint(second.values):
            candidates = names[1:2]
    others = [name for name in names if (is_id_name(name) or _ENDS_IN_ID.fullmatch(name)) and not is_family_name(name)]
    # Sets are often numbered as the samples are, or named after their cases.
    rivals = [name for name in dict.fromkeys(candidates + others) if not matched or bare(name) != bare(matched)]
    return family, _best_matching(table, rivals or candidates, known)


def _best_matching(table: TextTable, names: list[str], known: set[str]) -> str:
    """Choose among columns such as patient_id and sample_id, of which numbers may match the cohort by chance."""
    matches = {name: len(known.intersection(table[name].values)) for name in names}
    best = max(names, key=matches.__getitem__)
    for rival in names:
        if rival != best and 2 * matches[rival] >= matches[best] > 0 and list(table[rival]) != list(table[best]):
            raise InputError(
                f"{table.source}: both {best!r} and {rival!r} hold IDs of the samples, but in different rows. "
                "Name the right column with --id-name."
            )
    return best


def is_row_numbers(column: Column) -> bool:
    """R and pandas number rows upward, and leave gaps where rows were dropped."""
    if not all(re.fullmatch(r"0|[1-9][0-9]{0,8}", value) for value in column.values):
        return False
    numbers = np.array(column.values, np.int64)[column.codes]
    return bool((np.diff(numbers) > 0).all() and numbers[-1] <= 2 * len(column))


def is_id_like(column: Column) -> bool:
    """Say whether no two values are alike, and none is a measurement."""
    measured = any(number(value) is not None and not value.isdecimal() for value in column.values)
    return len(set(column.values)) == len(column) > 4 and not measured


def _no_match(ids: Ids, cohort: Ids) -> InputError:
    return InputError(
        f"No sample of {cohort.source} is in {ids.source}. The first has the IDs {examples(cohort)}; the second has "
        f"{examples(ids)}. Check that they are one cohort, and name the column of IDs with --id-name."
    )


def _report_join(cohort: Ids, ids: Ids, rows: Rows, how: str, journal: Journal) -> None:
    absent, unused = np.flatnonzero(rows < 0), unused_rows(ids, rows)
    text = f"{len(rows) - len(absent):,} of {len(rows):,} samples have a row in {how}"
    text += f"; {len(unused):,} of its rows match no sample." if len(unused) else "."
    (journal.warnings if len(absent) else journal.notes).append(text)
    if len(absent):
        log.info("Samples with no row in %s: %s", ids.source, examples(cohort, absent))
    if len(unused):
        log.info("Rows of %s that match no sample: %s", ids.source, examples(ids, unused))


def read_sample_column(path: Path, dataset: Dataset) -> list[str]:
    """Return each sample's value in a file of sample IDs and one more column, such as a fold file."""
    cohort = ids_of(dataset)
    sample_table = read_sample_table(Path(path), cohort, None, Journal(), "VALUE")
    if len(sample_table.phenotypes) != 1:
        raise InputError(
            f"{path} has the columns {listing(sample_table.samples.columns)}; give sample IDs and one more."
        )
    values = list(sample_table.column(sample_table.phenotypes[0]))
    if lacking := [sample for sample, value in enumerate(values) if value.casefold() in BLANKS]:
        raise InputError(
            f"{path} has no {sample_table.phenotypes[0]!r} for {len(lacking):,} of the analysed samples: "
            f"{examples(cohort, lacking)}. Add them, or leave them out with --remove."
        )
    spelling: dict[str, str] = {}
    return [spelling.setdefault(canonical(value), value) for value in values]
