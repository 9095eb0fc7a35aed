"""The ways in which a cell of a table writes a genotype."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.dataset import MISSING
from mdr_plugin.plugins.reader import UNKNOWN_ALLELE
from mdr_plugin.readers.tables.values import BLANKS, canonical

Calls = NDArray[np.uint8]
Pair = tuple[str, str]

_NO_CALL = BLANKS | {"-9", "-1", "---", "??", "nc", "nocall", "no call", "none", "undetermined"}
_ALLELE = r"[ACGT]+|[BDI]"
_GAP = r"[-.0N?]"
_SEPARATOR = r" ?[/|:_ ] ?"
_PAIR = re.compile(rf"([ACGTBDI])([ACGTBDI])|({_ALLELE}){_SEPARATOR}({_ALLELE})", re.IGNORECASE)
_WITH_GAP = re.compile(rf"(?:{_GAP}|[ACGTBDI1])(?:{_SEPARATOR})?{_GAP}|{_GAP}(?:{_SEPARATOR})?[ACGTBDI1]|N")
_WITH_DELETION = re.compile(rf"(-|[ACGT]+){_SEPARATOR}(-|[ACGT]+)|([-ACGT])([-ACGT])")
_COUNT_OF_GT = {f"{first}{mark}{second}": first + second for first in (0, 1) for second in (0, 1) for mark in "/|"}


@lru_cache(maxsize=4096)
def meaning(value: str) -> int | Pair | str | None:
    """Return the count from 0 to 3 or the pair of alleles that a value writes, None if missing, or else the value."""
    if value in _COUNT_OF_GT:
        return _COUNT_OF_GT[value]
    key = canonical(value)
    if key in ("0", "1", "2", "3") and value != "00":
        return int(key)
    if pair := _PAIR.fullmatch(value):
        return pair[1] or pair[3], pair[2] or pair[4]
    half_called = _WITH_GAP.fullmatch(value.upper()) and not re.fullmatch(r"[-.]?\d+\.?", value)
    return None if key in _NO_CALL or value == "00" or half_called else value


def with_deletion(values: Collection[str]) -> dict[str, Pair]:
    """Read a column such as `A/A`, `A/-` and `-/-`, in which `-` is one of two alleles. Of any other, read nothing."""
    if not any("-" in value for value in values):
        return {}
    matches = {value: match for value in values if (match := _WITH_DELETION.fullmatch(value.upper()))}
    pairs = {value: (match[1] or match[3], match[2] or match[4]) for value, match in matches.items()}
    alleles = {allele for pair in pairs.values() for allele in pair}
    return pairs if len(alleles) == 2 and any(pair.count("-") == 1 for pair in pairs.values()) else {}


def in_capitals(first: str, second: str) -> Pair:
    """Letter case means nothing, unless it alone tells two alleles apart, as in `Aa` or PLINK's simulated D and d."""
    capitals = first.upper(), second.upper()
    return (first, second) if first != second and capitals[0] == capitals[1] else capitals


def count_alleles(pairs: Sequence[Pair | None]) -> tuple[Pair, Calls] | None:
    """Return the two alleles and each pair's copies of the second, or None if there are more alleles."""
    alleles = sorted({allele for pair in pairs if pair for allele in pair})
    has_heterozygote = any(pair and pair[0] != pair[1] for pair in pairs)
    if not (has_heterozygote and len({allele.upper() for allele in alleles}) == 1):
        pairs = [pair and (pair[0].upper(), pair[1].upper()) for pair in pairs]
        alleles = sorted({allele.upper() for allele in alleles})
    if len(alleles) > 2:
        return None
    first, second = [*alleles, UNKNOWN_ALLELE, UNKNOWN_ALLELE][:2]
    return (first, second), np.array([pair.count(second) if pair else MISSING for pair in pairs], np.uint8)
