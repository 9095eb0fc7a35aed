"""Names the layouts of genotypes that are not read, so that none is taken for a table with a row per sample."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from mdr_plugin.errors import InputError
from mdr_plugin.readers.calls import meaning
from mdr_plugin.readers.columns import Table, clean
from mdr_plugin.readers.ids import bare, is_id_name

_MARKER = re.compile(r"rs\d+|(?i:snp)[._]?\d+|(chr)?(\d\d?|X):\d+.*")
_MARKER_HEADING = re.compile(r"(snp|rs|marker|variant|probeset|locus)(id|name)?")
_SIDES = (("1", "2"), ("a", "b"), ("x", "y"), ("", "1"), ("", "2"))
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
    if _lists_variants(rows[top], rows[top + 1 :]):
        raise InputError(
            f"{path} has variants as rows. Transpose it, or convert it to VCF: give a table {_ONE_ROW_EACH}."
        )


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


def refuse_column_per_allele(table: Table, names: Sequence[str]) -> None:
    """Of these columns, which have few values each, do most stand in pairs that hold a variant's two alleles?"""
    pairs = [pair for pair in pairwise(names) if _are_sides(table, *pair)]
    if 4 * len(pairs) > len(names) and (len(pairs) > 1 or _MARKER.match(pairs[0][0])):
        sample = pairs[:50]
        if sum(_hold_alleles(table, *pair) for pair in sample) >= 0.8 * len(sample):
            raise InputError(
                f"{table.source} has a column for each allele, as in {pairs[0][0]!r} and {pairs[0][1]!r}. Join each "
                "pair into one column, such as AG or 0/1/2, or give the file as PLINK's .ped and .map."
            )


def _are_sides(table: Table, first: str, second: str) -> bool:
    if second in table.unnamed:
        return first not in table.unnamed
    for left, right in _SIDES:
        stem = first.casefold().removesuffix(left)
        # snp1 and snp2 are two variants, but snp1_1 and snp1_2 one.
        apart = re.search(r"\d" if left.isalpha() else r"([\W_]|\d.*a|allele)$", stem) or not left
        if apart and first.casefold().endswith(left):
            joint = "" if left else r"[\W_]+"
            if re.fullmatch(re.escape(stem) + joint + right, second.casefold()):
                return True
    return False


def _hold_alleles(table: Table, first: str, second: str) -> bool:
    left, right = (np.array(table[name].values)[table[name].codes] for name in (first, second))
    # 0 in both columns may be PLINK's missing call.
    called = (left != "0") | (right != "0")
    return (
        len({value for value in {*left[called].tolist(), *right[called].tolist()} if meaning(value) is not None}) <= 2
    )
