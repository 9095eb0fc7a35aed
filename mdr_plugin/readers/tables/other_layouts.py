"""Names the layouts of genotypes that are not read, so that none is taken for a table with a row per sample."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise, takewhile
from pathlib import Path

import numpy as np

from mdr_plugin.core.errors import InputError
from mdr_plugin.readers.tables.columns import TextTable, clean
from mdr_plugin.readers.tables.headings import bare, is_id_name
from mdr_plugin.readers.tables.spellings import meaning
from mdr_plugin.readers.tables.values import number

_MARKER = re.compile(r"rs\d+|(?i:snp)[._]?\d+|(chr)?(\d\d?|X):\d+.*")
_MARKER_HEADING = re.compile(r"(snp|rs|marker|variant|probeset|locus)(id|name)?")
_CHROMOSOME = re.compile(r"(chr)?(\d\d?|[XY]|XY|MT?)")
_ONE_ROW_EACH = "with a row for each sample and a column for each variant"


def refuse_other_layout(path: Path, rows: Sequence[list[str]], top: int) -> None:
    """Look at a file's first rows, of which number `top` seems to be the header."""
    header = [bare(cell) for cell in rows[top][:12]]
    if header[:2] == ["rs", "alleles"]:
        raise InputError(f"{path} is in the HapMap format, which is not read. Convert it to VCF, as with TASSEL.")
    if rows[0][0].strip() == "[Header]" or {"snpname", "sampleid"} <= set(header):
        raise InputError(
            f"{path} is an Illumina report, which is not read. Export the calls from GenomeStudio in PLINK's format."
        )
    if all(map(_is_gen_line, rows[:5])):
        raise InputError(
            f"{path} is an Oxford .gen file, which is not read. Convert it, with its dosages: "
            f"plink2 --gen {path} ref-first --sample FILE.sample --make-pgen --out cohort"
            + " --oxford-single-chr CHROMOSOME"
            * (not _CHROMOSOME.fullmatch(rows[0][0]))
        )
    if _lists_variants(rows[top], rows[top + 1 :]):
        raise InputError(
            f"{path} has variants as rows. Transpose it, or convert it to VCF: give a table {_ONE_ROW_EACH}."
        )


def _is_gen_line(cells: list[str]) -> bool:
    """Perhaps a chromosome, then two IDs, a position, two alleles, and three probabilities for each sample."""
    lead = 5 if len(cells) % 3 == 2 else 6
    if len(cells) < lead + 6 or len(cells) % 3 == 1 or not cells[lead - 3].isdecimal():
        return False
    chances = [number(cell) for cell in cells[lead : lead + 60]]
    if any(chance is None or chance < 0 for chance in chances) or all(map(str.isdecimal, cells[lead - 2 : lead])):
        return False
    totals = np.array(chances, float).reshape(-1, 3).sum(axis=1)
    return bool(totals.max() < 1.02 and np.median(totals) > 0.9)


def _lists_variants(header: list[str], body: Sequence[list[str]]) -> bool:
    names = {bare(cell) for cell in header[:6]}
    if names & {"chr", "chrom", "chromosome"} and names & {"pos", "position", "bp"}:
        return True
    if len(body) < 2 or any(_MARKER.fullmatch(clean(cell)) for cell in header):
        return False
    first = [clean(cells[0]) for cells in body]
    if not is_id_name(header[0]) and all(map(_MARKER.fullmatch, first)):
        return True
    labels = len(set(first)) == len(first) and all(isinstance(meaning(cell), str) for cell in first)
    return labels and bool(
        _MARKER_HEADING.fullmatch(bare(header[0])) or all(re.fullmatch(r"rs\d{3,}", c) for c in first)
    )


def refuse_column_per_allele(table: TextTable, names: Sequence[str]) -> None:
    """Of these columns, which have few values each, do most stand in pairs that hold a variant's two alleles?"""
    by_sides: defaultdict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
    for first, second in pairwise(names):
        if sides := _sides(first, first + "?" if second in table.unnamed else second):
            by_sides[sides].append((first, second))
    pairs = max(by_sides.values(), key=len, default=[])
    if 4 * len(pairs) > len(names) and (len(pairs) > 1 or _MARKER.match(pairs[0][0][: _shared(*pairs[0])])):
        sample = pairs[:50]
        if sum(_hold_alleles(table, *pair) for pair in sample) >= 0.8 * len(sample):
            raise InputError(
                f"{table.source} has a column for each allele, as in {pairs[0][0]!r} and {pairs[0][1]!r}. Join each "
                "pair into one column, such as AG or 0/1/2. If they are different variants, give them unlike names."
            )


def _shared(left: Sequence[str], right: Sequence[str]) -> int:
    """Count the items with which both start."""
    return sum(takewhile(bool, map(str.__eq__, left, right)))


def _sides(first: str, second: str) -> tuple[str, str] | None:
    """Return what tells two names apart, such as 1 and 2 of rs5_1 and rs5_2. Those of snp11 and snp12 are 11 and 12."""
    left, right = (re.findall(r"\d+|[^\W\d_]+|.", name) for name in (first, second))
    start = _shared(left, right)
    end = _shared(left[start:][::-1], right[start:][::-1])
    return ("".join(left[start : len(left) - end]), "".join(right[start : len(right) - end])) if start or end else None


def _hold_alleles(table: TextTable, first: str, second: str) -> bool:
    left, right = (np.array(table[name].values)[table[name].codes] for name in (first, second))
    alleles = {value for value in {*left.tolist(), *right.tolist()} if meaning(value) is not None}
    # 0 may be PLINK's missing allele, if it mostly comes in both columns at once.
    both, either = ((left == "0") & (right == "0")).mean(), ((left == "0") | (right == "0")).mean()
    if len(alleles) > 2 and (either < 0.03 or (either < 0.3 and 2 * both > either)):
        alleles -= {"0"}
    if len(alleles) != 2:
        return len(alleles) < 2
    # Two alleles of one variant are in order, or equally common. Carriers of two variants are neither.
    called = np.isin(left, list(alleles)) & np.isin(right, list(alleles))
    before, after = int((left < right)[called].sum()), int((left > right)[called].sum())
    return min(before, after) == 0 or (before - after) ** 2 < 9 * (before + after)
