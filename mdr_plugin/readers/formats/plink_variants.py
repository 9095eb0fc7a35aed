"""The variants of a .bim, .pvar or .map, one at a time."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import chain
from operator import itemgetter
from pathlib import Path

from numpy.typing import ArrayLike

from mdr_plugin.core.errors import InputError
from mdr_plugin.plugins.reader import BLOCK_CALLS, UNKNOWN_ALLELE, Dosages, Request, Variant
from mdr_plugin.readers.formats.vcf import FAILED_FILTER, allele_problem
from mdr_plugin.readers.samples.plink_samples import field_rows, spare_fields, wrong_width
from mdr_plugin.readers.tables.spellings import Pair, in_capitals
from mdr_plugin.readers.tables.values import whole_number

_HEADERS = {
    6: ["CHROM", "ID", "CM", "POS", "ALT", "REF"],
    5: ["CHROM", "ID", "POS", "ALT", "REF"],
    4: ["CHROM", "ID", "CM", "POS"],
    3: ["CHROM", "ID", "POS"],
}
_ABSENT = {"0": UNKNOWN_ALLELE, ".": UNKNOWN_ALLELE}
_MOST_DRAWN = 1024

Line = tuple[Variant, str | None]
"""A variant, and why it cannot be analysed, if so."""


def variant_lines(path: Path, with_alleles: bool = True) -> Iterator[Line]:
    rows = field_rows(path)
    first = next(rows, None)
    if first is None:
        return
    if headed := first[1][0] == "#CHROM":
        names = ["CHROM", *first[1][1:]]
    else:
        usual = 6 if with_alleles else 4
        names, rows = _HEADERS[usual - (len(first[1]) == usual - 1)], chain([first], rows)
    needed = ("CHROM", "ID", "POS", "REF", "ALT")[: 5 if with_alleles else 3]
    if not set(needed) <= set(names):
        raise InputError(f"{path}, line {first[0]}: the header needs the columns {', '.join(needed)}.")
    pick, width = itemgetter(*map(names.index, needed[:3])), len(names)
    width += 0 if headed else spare_fields(path, first, width)
    ref_at, alt_at, filter_at = (names.index(name) if name in names else 0 for name in ("REF", "ALT", "FILTER"))
    for number, fields in rows:
        # An INFO column may hold spaces.
        if len(fields) != width and (len(fields) < width or not headed):
            raise wrong_width(path, number, len(fields), width)
        chromosome, name, place = pick(fields)
        try:
            position = int(place)
        except ValueError:
            position = _whole(place, f"{path}, line {number}")
        pair, problem = allele_pair(fields[ref_at], fields[alt_at]) if with_alleles else (None, None)
        if filter_at and fields[filter_at] not in ("PASS", "."):
            problem = FAILED_FILTER
        yield Variant(name, chromosome, position, pair), "negative position" if position < 0 else problem


@lru_cache(maxsize=4096)
def allele_pair(ref: str, alt: str) -> tuple[Pair, str | None]:
    """Return the alleles as they are shown, and why they cannot be analysed, if so."""
    return in_capitals(_ABSENT.get(ref, ref), _ABSENT.get(alt, alt)), allele_problem(ref, alt)


def _whole(text: str, place: str) -> int:
    if (position := whole_number(text)) is None:
        raise InputError(f"{place}: the position {text!r} is not a whole number. Are the columns in PLINK's order?")
    return position


class Drawn:
    """Gathers the variants of a binary file that are drawn for the background, to decode many at once."""

    def __init__(
        self, request: Request, samples: int, read: Callable[[dict[int, Variant]], Iterable[ArrayLike | Dosages]]
    ) -> None:
        """`read` gives the calls of some variants, by their indices. It may stop short, where the file does."""
        self._request, self._read, self._step = request, read, min(_MOST_DRAWN, BLOCK_CALLS // samples)
        self._variants: dict[int, Variant] = {}

    def consider(self, index: int, line: Line) -> None:
        if not line[1] and self._request.draws(line[0]):
            self._variants[index] = line[0]
            if len(self._variants) >= self._step:
                self.offer()

    def offer(self) -> None:
        if self._variants:
            for variant, calls in zip(self._variants.values(), self._read(self._variants), strict=False):
                self._request.offer(variant, calls)
            self._variants = {}


def is_usable(line: Line, request: Request) -> bool:
    variant, problem = line
    if not request.wants(variant):
        return False
    if problem:
        request.leave_out(problem)
    return not problem
