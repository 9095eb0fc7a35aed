"""Tables with a row for each sample, in which genotypes stand among other columns."""

import heapq
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mdr_plugin.core.dataset import MISSING
from mdr_plugin.core.errors import InputError
from mdr_plugin.plugins.reader import Block, Dosages, Reader, Request, Samples, Variant, in_blocks
from mdr_plugin.readers.formats.dosage_columns import (
    DECLARED,
    Profile,
    dosages_in,
    plain_genotypes,
    profile_of,
    refuse_misreading,
    sort_columns,
)
from mdr_plugin.readers.formats.minus_one import is_centred
from mdr_plugin.readers.formats.vcf import MULTIALLELIC
from mdr_plugin.readers.samples.phenotype import has_usual_name
from mdr_plugin.readers.samples.plink_samples import PEDIGREE_COLUMNS
from mdr_plugin.readers.samples.sample_tables import id_columns, is_id_like, is_row_numbers
from mdr_plugin.readers.tables.columns import Column, TextTable, listing
from mdr_plugin.readers.tables.headings import bare, is_id_name
from mdr_plugin.readers.tables.layout import read_table
from mdr_plugin.readers.tables.other_layouts import refuse_column_per_allele
from mdr_plugin.readers.tables.spellings import Calls, count_alleles, meaning, with_deletion
from mdr_plugin.readers.tables.text import plain_suffix
from mdr_plugin.readers.tables.values import blanks, canonical, number
from mdr_plugin.readers.tables.workbook import WORKBOOK_SUFFIXES

_VARIANT_NAME = re.compile(r"(rs|snp[._ ]?)\d+.*", re.IGNORECASE)


class TableReader(Reader):
    """Delimited text or a workbook: counts (0/1/2, 1/2/3), pairs of alleles or dosages."""

    name = "table"

    def recognises(self, path: Path) -> bool:
        return plain_suffix(path) in (".csv", ".tsv", ".txt", ".tab", ".dat", *WORKBOOK_SUFFIXES)

    def samples(self, path: Path) -> Samples:
        table = read_table(path, _is_data, genotypes=True)
        if set(table) <= table.unnamed:
            _name_as_java_mdr(table)
        return table_samples(table)

    def blocks(self, path: Path, samples: Samples, request: Request) -> Iterator[Block]:
        assert isinstance(samples, _TableSamples)
        return in_blocks(_Genotypes(samples, request).variants())


def _is_data(cells: list[str]) -> bool:
    """Of a row of data, only the first cell (an ID) or the last (a status) may be no call."""
    words = sum(isinstance(meaning(cell), str) for cell in cells)
    inner = any(isinstance(meaning(cell), str) for cell in cells[1:-1])
    return len(cells) > 2 and words < len(cells) - 1 and not inner and not any(map(is_id_name, cells))


def _name_as_java_mdr(table: TextTable) -> None:
    """With no header, the last column is the status."""
    if any(isinstance(meaning(value), str) for value in table[next(iter(table))].values):
        raise InputError(f"{table.source} has no header; add a first line that names each column.")
    names = [*(f"X{number}" for number in range(1, len(table))), "Class"]
    table.positions, table.unnamed = dict(zip(names, table.positions.values(), strict=True)), set()
    table.notes.append("The table has no header, so its columns are X1, X2 and so on, and the last is Class.")


@dataclass(frozen=True, kw_only=True)
class _TableSamples(Samples):
    table: TextTable
    contents: dict[str, frozenset[str]]
    """The distinct values of each column that holds no IDs and has no profile."""
    profiles: dict[str, Profile]
    """Of each column that could hold dosages."""


def table_samples(table: TextTable, ids: Sequence[str] | None = None) -> Samples:
    """Find the IDs, unless they are given, and the columns that could be the phenotype."""
    family, own = id_columns(table)
    names = list(table)
    named = own is not None
    if own is None and ids is None:
        own = _unnamed_ids(table, names)
    shared: dict[frozenset[str], frozenset[str]] = {}
    contents, profiles = {}, {}
    for name in names:
        if name not in (family, own) and not is_id_name(name) and name.upper() not in PEDIGREE_COLUMNS:
            column = table[name]
            is_known = len(column.values) <= 5 and frozenset(column.values) in shared
            if not is_known and not has_usual_name(name) and (profile := profile_of(column)):
                profiles[name] = profile
            else:
                values = frozenset(column.values)
                contents[name] = shared.setdefault(values, values)
    if names[0] in table.unnamed and len(contents.get(names[0], ())) == table.length:
        del contents[names[0]]
    refuse_column_per_allele(table, [name for name, values in contents.items() if len(values) <= 5])
    return _TableSamples(
        list(table[own]) if own else ids or [str(row + 1) for row in range(table.length)],
        list(table[family]) if family else None,
        table,
        _phenotypes(names, contents, profiles),
        other_ids=[]
        if named
        else [name for name in names[:3] if name not in (own, *table.unnamed) and _holds_ids(table[name])],
        table=table,
        contents=contents,
        profiles=profiles,
    )


def _phenotypes(names: list[str], contents: dict[str, frozenset[str]], profiles: dict[str, Profile]) -> list[str]:
    calls, dosages = plain_genotypes(contents), sort_columns(profiles, contents).dosages
    others = (contents.keys() | profiles.keys()) - {*calls, *dosages}
    # Beside dosages, a lone column like them is more likely one more.
    return [] if dosages and len(others) == 1 and others <= profiles.keys() else [n for n in names if n in others]


def _unnamed_ids(table: TextTable, names: list[str]) -> str | None:
    """IDs come first, or after the row numbers that R and pandas add."""
    if names[0] in table.unnamed and len(names) > 1 and is_row_numbers(first := table[names[0]]):
        counts_from_zero = first[-1] == str(len(first) - 1)
        return names[1] if _holds_ids(table[names[1]]) else None if counts_from_zero else names[0]
    return names[0] if names[0] in table.unnamed or _holds_ids(table[names[0]]) else None


def _holds_ids(column: Column) -> bool:
    return is_id_like(column) and not has_usual_name(column.name)


class _Genotypes:
    """Sorts a table's columns into variants and others, and decodes the variants."""

    def __init__(self, samples: _TableSamples, request: Request) -> None:
        self._table, self._request = samples.table, request
        self._missing = {canonical(code) if code != "00" else code for code in request.missing_codes}
        # A column of another file, or --id-name, may be spelt differently from its copy here.
        reserved = request.reserved | {bare(name) for name in request.reserved if name not in samples.table}
        self._names = [
            name
            for name in samples.table
            if (name in samples.contents or name in samples.profiles) and reserved.isdisjoint((name, bare(name)))
        ]
        self._profiles = {name: samples.profiles[name] for name in self._names if name in samples.profiles}
        plain = {name: samples.contents[name] for name in self._names if name in samples.contents}
        self._sorted = sort_columns(self._profiles, plain)
        self._dosed = set(self._sorted.dosages)
        apart = self._dosed.union(self._sorted.doubtful)
        self._contents = {
            name: plain.get(name) or frozenset(self._table[name].values) for name in self._names if name not in apart
        }
        self._pairs = self._centred = False
        self._interpret()
        kinds = Counter(self._contents.values()).items()
        meanings = [(self._meanings[values], columns) for values, columns in kinds]
        self._pairs = _has_pairs([*meanings, ({0, 1, 2}, len(self._dosed))])
        self._interpret()
        if not self._pairs and not self._dosed and self._uses_minus_one():
            self._centred = True
            self._interpret()

    def _interpret(self) -> None:
        self._readings = {values: self._read(values) for values in set(self._contents.values())}
        self._meanings = {values: set(reading.values()) - {None} for values, reading in self._readings.items()}

    def _read(self, values: frozenset[str]) -> dict[str, object]:
        """Say what each value means in a column that has these."""
        coded = {value for value in values if self._missing and canonical(value) in self._missing}
        reading: dict[str, object] = {value: meaning(value) for value in values}
        if self._centred:
            shifted = {"-1": 0, "0": 1, "1": 2}
            reading = {
                value: shifted.get(canonical(value), None if one is None else value) for value, one in reading.items()
            }
        elif self._pairs:
            # Among pairs of alleles, PLINK's 0 and 0/0 mean no call.
            coded |= {value for value in values if reading[value] == 0}
        if not any("-" in value and not number(value) for value in coded):
            reading |= with_deletion(values)
        return reading | dict.fromkeys(coded)

    def _meaning(self, name: str, value: str) -> object:
        return self._readings[self._contents[name]][value]

    def _uses_minus_one(self) -> bool:
        """All the variants vote, so that one column of another kind decides nothing."""
        negative = {values for values in self._meanings if "-1" in map(canonical, values)}
        if not negative or "-1" in self._missing:
            return False
        kinds = {name: self._contents[name] for name in self._contents if self._is_variant(name)}
        centred = [name for name, values in kinds.items() if values in negative and self._meanings[values] <= {0, 1}]
        counted = sum(
            2 in self._meanings[values] and (values in negative or bool(self._meanings[values] & {0, 3}))
            for values in kinds.values()
        )
        return is_centred(self._table, centred, counted)

    def variants(self) -> Iterator[tuple[Variant, Calls | Dosages]]:
        for note in self._table.notes:
            self._request.note(note)
        coded = [name for name in self._contents if self._is_variant(name)]
        if others := self._contents.keys() - set(coded):
            names = listing([name for name in self._contents if name in others], 20)
            self._request.note(f"Columns not taken for genotypes: {names}.")
        wanted = [name for name in coded if self._request.wants(Variant(name))]
        dosed = self._wanted_dosages()
        for name in wanted:
            self._refuse_strays(name)
        self._refuse_doubtful_gaps(wanted)
        lowest = 0 if self._pairs else self._lowest_code(wanted, coded)
        drawable = {*coded, *self._sorted.dosages}
        for name in self._names:
            if name in drawable and self._request.draws(Variant(name)):
                self._offer(name, lowest)
        calls = self._from_pairs(wanted) if self._pairs else self._from_counts(wanted, lowest)
        dosages = ((Variant(name), dosages_in(self._table[name], self._missing)) for name in dosed)
        streams: list[Iterator[tuple[Variant, Calls | Dosages]]] = [calls, dosages]
        return heapq.merge(*streams, key=lambda called: self._table.positions[called[0].id])

    def _offer(self, name: str, lowest: int) -> None:
        if name in self._dosed:
            with suppress(InputError):
                self._request.offer(Variant(name), dosages_in(self._table[name], self._missing))
        elif not self._strays(name):
            called = self._of_pairs(name) if self._pairs else self._of_counts(name, lowest)
            if called:
                self._request.offer(*called)

    def _wanted_dosages(self) -> list[str]:
        doubtful = [name for name in self._sorted.doubtful if self._request.wants(Variant(name))]
        refuse_misreading(self._table, sorted([*self._dosed, *doubtful], key=self._table.positions.__getitem__))
        if doubtful:
            raise InputError(
                f"{self._table.source}: {listing(doubtful, 20)} could hold dosages, or measurements from 0 to 2. If a "
                f"column holds dosages, end its name with {DECLARED}, as in {doubtful[0] + DECLARED!r}. Give any other "
                "to --covar-name or --pheno-name, or list it in an --exclude file."
            )
        wanted = [name for name in self._sorted.dosages if self._request.wants(Variant(name))]
        if unclear := sorted(set(wanted).intersection(self._sorted.unclear), key=self._table.positions.__getitem__):
            how = "poorly imputed or not named like variants"
            self._request.note(f"Columns taken for dosages, though {how}: {listing(unclear, 20)}.")
        if lone := [name for name in wanted if self._profiles[name].has_typo]:
            self._request.note(f"Columns with one value that is not whole, taken for a dosage: {listing(lone, 20)}.")
        return wanted

    def _refuse_doubtful_gaps(self, names: list[str]) -> None:
        """`--` cannot be both a missing call and two deletions, and a gene's null allele is no missing call."""
        kinds = {self._contents[name]: name for name in names}
        missing = {
            value: name for values, name in kinds.items() for value in values if self._meaning(name, value) is None
        }
        for values, name in kinds.items():
            if clash := [value for value in sorted(values) if value in missing and self._meaning(name, value)]:
                raise InputError(
                    f"{self._table[name].cell(clash[0])}: {clash[0]!r} seems to hold a deletion here, but to mean "
                    f"missing in {missing[clash[0]]!r}. Write the deletion as D, or give --missing-code={clash[0]!r}."
                )
        nulls = {value for value in missing if canonical(value) == "null" and "null" not in self._missing}
        for name in names if nulls else ():
            if (own := nulls & self._contents[name]) and "null" not in blanks(self._table[name]):
                raise InputError(
                    f"{self._table[name].cell(min(own))}: null may be this gene's genotype. If so, give --factor "
                    f"{name!r}; if it means missing, give --missing-code null."
                )

    def _strays(self, name: str) -> set[object]:
        kind = tuple if self._pairs else int
        return {one for one in self._meanings[self._contents[name]] if not isinstance(one, kind)}

    def _is_variant(self, name: str) -> bool:
        """Tell a variant with a few stray values from a count or measurement that is often 0, 1 or 2."""
        meanings, strays = self._meanings[self._contents[name]], self._strays(name)
        # Another column of outcomes would be found as a perfect predictor.
        if has_usual_name(name) or (not meanings and (self._pairs or name in self._table.unnamed)):
            return bool(_VARIANT_NAME.fullmatch(name))
        if not strays or _VARIANT_NAME.fullmatch(name):
            return True
        if strays == meanings or {3, "4"} <= meanings or (self._centred and "2" in strays and 0 not in meanings):
            return False
        column = self._table[name]
        held, counts = [self._meaning(name, value) for value in column.values], column.counts()
        share = counts[[one in strays for one in held]].sum() / counts[[one is not None for one in held]].sum()
        dosages = all(0 < (number(str(one)) or 0) < 2 for one in strays)
        return bool(share < (0.5 if len(strays) <= 2 or dosages else 0.05))

    def _refuse_strays(self, name: str) -> None:
        if strays := self._strays(name):
            column = self._table[name]
            # In a column of dosages, the fault is a value that is none.
            values = (value for value in column if self._meaning(name, value) in strays)
            value = min(values, key=lambda value: 0 < (number(value) or 0) < 2)
            counts = "-1, 0 or 1" if self._centred else "0, 1 or 2"
            coding = "a pair of alleles" if self._pairs else counts
            if 0 < (number(value) or 0) < 2:
                coding += f"; if the column holds dosages, end its name with {DECLARED}"
            raise InputError(
                f"{column.cell(value)}: {value!r} is not a genotype ({coding}). Correct it, give "
                f"--missing-code={value!r} if it means missing, or list the column in an --exclude file."
            )

    def _from_pairs(self, names: list[str]) -> Iterator[tuple[Variant, Calls]]:
        crowded = []
        for name in names:
            if called := self._of_pairs(name):
                yield called
            else:
                crowded.append(name)
        if crowded:
            self._request.leave_out(MULTIALLELIC, len(crowded))
            self._request.note(f"Columns with more than two alleles are left out: {listing(crowded, 20)}.")

    def _of_pairs(self, name: str) -> tuple[Variant, Calls] | None:
        column = self._table[name]
        pairs = [one if isinstance(one := self._meaning(name, value), tuple) else None for value in column.values]
        counted = count_alleles(pairs)
        return (Variant(name, alleles=counted[0]), counted[1][column.codes]) if counted else None

    def _from_counts(self, names: list[str], lowest: int) -> Iterator[tuple[Variant, Calls]]:
        if self._centred:
            self._request.note("The genotypes are coded -1, 0 and 1; -1 is not taken for a missing call.")
        if binary := [name for name in names if len(self._meanings[self._contents[name]]) == 2]:
            self._request.note(f"Columns with two levels are searched as variants: {listing(binary, 20)}.")
        yield from filter(None, (self._of_counts(name, lowest) for name in names))

    def _of_counts(self, name: str, lowest: int) -> tuple[Variant, Calls] | None:
        """Only a column that is not wanted can be in another coding than `lowest` says."""
        column = self._table[name]
        held = [self._meaning(name, value) for value in column.values]
        calls = [one - lowest if isinstance(one, int) else MISSING for one in held]
        if not set(calls) <= {0, 1, 2, MISSING}:
            return None
        levels = ("-1", "0", "1") if self._centred else (str(lowest), str(lowest + 1), str(lowest + 2))
        return Variant(name, levels=levels), np.array(calls, np.uint8)[column.codes]

    def _lowest_code(self, wanted: list[str], coded: list[str]) -> int:
        """Tell 0/1/2 from 1/2/3, by all the genotype columns if the wanted ones do not show it."""
        zeros, threes = (self._holding(wanted, code) for code in (0, 3))
        if threes and (zeros or self._dosed):
            name, code = (threes[0], 3) if self._dosed or len(threes) <= len(zeros) else (zeros[0], 0)
            column = self._table[name]
            cell = column.cell(next(value for value in column.values if self._meaning(name, value) == code))
            raise InputError(
                f"The genotype columns use all of 0, 1, 2 and 3; see the {code} at {cell}. If 3 or 0 means missing, "
                "give --missing-code 3 or --missing-code 0. If that column is no variant, give it to --factor, "
                "or list it in an --exclude file."
            )
        if self._dosed:
            return 0
        return int(bool(threes) or (not zeros and len(self._holding(coded, 3)) > len(self._holding(coded, 0))))

    def _holding(self, names: list[str], code: int) -> list[str]:
        return [name for name in names if code in self._meanings[self._contents[name]]]


def _has_pairs(kinds: list[tuple[set[object], int]]) -> bool:
    """Tell a table of pairs from one of counts, given each set of meanings and how many columns have it.

    Three genotypes of two alleles settle it. Fewer may be an ancestry such as `AA` and `CA`, so counts outweigh them.
    """
    lettered = varied = counts = 0
    for meanings, columns in kinds:
        pairs = [one for one in meanings if isinstance(one, tuple)]
        if pairs and 2 * len(pairs) >= len(meanings):
            counted = count_alleles(pairs)
            genotypes = len(set(counted[1].tolist())) if counted else 0
            if genotypes == 3:
                return True
            lettered += columns
            varied += columns * (genotypes == 2)
        elif meanings >= {1, 2} and meanings & {0, 3}:
            counts += columns
    return bool(lettered) and varied >= counts
