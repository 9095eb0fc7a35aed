"""PLINK's text formats, which have a line for each sample: .ped with .map, and .raw."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain
from pathlib import Path

import numpy as np

from mdr_plugin.core.dataset import MISSING
from mdr_plugin.core.errors import InputError
from mdr_plugin.plugins.reader import Block, Dosages, Reader, Request, Samples, Variant, in_blocks
from mdr_plugin.readers.formats.dosage_columns import dosages_in, profile_of
from mdr_plugin.readers.formats.fileset import FilesetReader
from mdr_plugin.readers.formats.plink_variants import allele_pair, is_usable, variant_lines
from mdr_plugin.readers.formats.vcf import MULTIALLELIC, allele_problem
from mdr_plugin.readers.samples.plink_samples import (
    FAM_COLUMNS,
    field_rows,
    of_width,
    pedigree_samples,
)
from mdr_plugin.readers.tables.columns import Column, TextTable, table_of_rows
from mdr_plugin.readers.tables.spellings import Calls, Pair, count_alleles
from mdr_plugin.readers.tables.text import first_bytes, plain_suffix
from mdr_plugin.readers.tables.values import canonical

_LEAD = len(FAM_COLUMNS)
_RAW_NAME = re.compile(r"(.+)_([^_(]+)(?:\(/(.+)\))?")
_RAW_CALLS = {"0": 0, "1": 1, "2": 2, "na": MISSING}


@dataclass(frozen=True, kw_only=True)
class _Lines(Samples):
    """The samples, and the whole file that had to be read to find them."""

    table: TextTable
    header: Sequence[str]


def _read_lines(path: Path, rows: Iterator[tuple[int, list[str]]], header: Sequence[str]) -> _Lines:
    table = table_of_rows(str(path), header, of_width(path, rows, len(header)))
    table.positions = {name: position for position, name in enumerate(FAM_COLUMNS)}
    return _Lines(**vars(pedigree_samples(table, FAM_COLUMNS)), table=table, header=header)


class PedReader(FilesetReader):
    """PLINK .ped and .map."""

    name = "ped"
    suffixes = (".ped", ".map")

    def samples(self, path: Path) -> Samples:
        ped, variants = self.files(path)
        names = [variant.id for variant, _ in variant_lines(variants, with_alleles=False)]
        rows = field_rows(ped)
        first = next(rows, None)
        if first is None:
            return Samples([])
        fields = len(first[1]) - _LEAD
        if fields not in (len(names), 2 * len(names)):
            raise InputError(
                f"{ped}, line {first[0]}: there are {fields + _LEAD:,} fields, but the {len(names):,} variants of "
                f"{variants.name} need {_LEAD + 2 * len(names):,}. Is one file cut short, or from another fileset?"
            )
        header = [*FAM_COLUMNS, *(name for name in names for _ in range(fields // len(names)))]
        return _read_lines(ped, chain([first], rows), header)

    def blocks(self, path: Path, samples: Samples, request: Request) -> Iterator[Block]:
        assert isinstance(samples, _Lines)
        return in_blocks(self._variants(self.files(path)[1], samples, request))

    def _variants(self, path: Path, samples: _Lines, request: Request) -> Iterator[tuple[Variant, Calls]]:
        lines = list(variant_lines(path, with_alleles=False))
        compound = len(samples.header) == _LEAD + len(lines)
        for index, line in enumerate(lines):
            if is_usable(line, request):
                yield from _called(line[0], samples.table, index, compound, request)
            elif not line[1] and request.draws(line[0]):
                with suppress(InputError):
                    for variant, calls in _called(line[0], samples.table, index, compound, Request()):
                        request.offer(variant, calls)


def _called(
    variant: Variant, table: TextTable, index: int, compound: bool, request: Request
) -> Iterator[tuple[Variant, Calls]]:
    """Yield the variant with its alleles and calls, unless they show that it must be left out."""
    if compound:
        column = table.at(_LEAD + index)
        pairs, rows = [_compound(column, value) for value in column.values], column.codes
    else:
        first, second = (table.at(_LEAD + 2 * index + side) for side in (0, 1))
        used, rows = np.unique(first.codes * len(second.values) + second.codes, return_inverse=True)
        sides = (divmod(code, len(second.values)) for code in used.tolist())
        pairs = [_pair(first.values[left], second.values[right]) for left, right in sides]
    if not (counted := count_alleles(pairs)):
        request.leave_out(MULTIALLELIC)
    elif problem := allele_problem(*counted[0]):
        request.leave_out(problem)
    else:
        yield variant._replace(alleles=counted[0]), counted[1][rows]


def _pair(first: str, second: str) -> Pair | None:
    return None if {first, second} & {"0", ".", "N"} else (first, second)


def _compound(column: Column, value: str) -> Pair | None:
    if len(value) != 2:
        raise InputError(f"{column.cell(value)}: {value!r} is not two alleles. Is the .map of this .ped?")
    return _pair(value[0], value[1])


class RawReader(Reader):
    """PLINK's --recode A and --export A."""

    name = "raw"

    def recognises(self, path: Path) -> bool:
        start = first_bytes(path, 64).decode("latin-1").split()
        return plain_suffix(path) == ".raw" or tuple(start[:_LEAD]) == FAM_COLUMNS

    def samples(self, path: Path) -> Samples:
        rows = field_rows(path)
        number, header = next(rows, (1, [""]))
        if tuple(name.upper().strip('#"') for name in header[:_LEAD]) != FAM_COLUMNS:
            raise InputError(f"{path}, line {number}: a .raw starts with {' '.join(FAM_COLUMNS)}; try --format table.")
        return _read_lines(path, rows, [name.strip('"') for name in header])

    def blocks(self, path: Path, samples: Samples, request: Request) -> Iterator[Block]:
        assert isinstance(samples, _Lines)
        request.note("A .raw names no chromosomes, so X and Y are left out only where SEX and the calls show them.")
        return in_blocks(self._variants(samples, request))

    def _variants(self, samples: _Lines, request: Request) -> Iterator[tuple[Variant, Calls | Dosages]]:
        has_dosages = cache(partial(_has_dosages, samples))
        for position, name in enumerate(samples.header[_LEAD:], _LEAD):
            match = _RAW_NAME.fullmatch(name)
            if match and match[2] == "HET":
                continue
            alleles, problem = allele_pair(match[3] or ".", match[2]) if match else (None, None)
            variant = Variant(match[1] if match else name, alleles=alleles)
            if is_usable((variant, problem), request):
                yield variant, _raw_calls(samples.table.at(position), has_dosages)
            elif not problem and request.draws(variant):
                with suppress(InputError):
                    request.offer(variant, _raw_calls(samples.table.at(position), has_dosages))


def _has_dosages(samples: _Lines) -> bool:
    profiles = (profile_of(samples.table.at(position)) for position in range(_LEAD, len(samples.header)))
    return any(profile and profile.is_varied for profile in profiles)


def _raw_calls(column: Column, has_dosages: Callable[[], bool]) -> Calls | Dosages:
    stray = next((value for value in column.values if canonical(value) not in _RAW_CALLS), None)
    if stray is not None:
        if has_dosages():
            return dosages_in(column)
        raise InputError(
            f"{column.cell(stray)}: {stray!r} is not 0, 1, 2 or NA, and the file has too few such values to be one "
            "of dosages. Correct it, or give the .pgen, BGEN or VCF that it was exported from."
        )
    return np.array([_RAW_CALLS[canonical(value)] for value in column.values], np.uint8)[column.codes]
