"""Looks for the background of an indexed VCF or BCF, of which only some regions are fetched."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.background import genotype_counts, is_telling
from mdr_plugin.core.dataset import pack
from mdr_plugin.plugins.reader import Request

_SMALL_BYTES = 2048
"""For each variant that is asked for: 8 MB in all. Reading so much takes about as long as probing."""
_WINDOW = 1 << 14
"""An index leads straight to the multiples of this position, and to others only through the records before them."""
_WINDOWS = (1 << 31) // _WINDOW - 1
_MOST_CONTIGS = 200
_TRIES = 8

Fetch = Callable[[str, int, int], Iterable[Any]]
"""Gives the records that start from one position to another of a contig."""
Offer = Callable[[Any], NDArray[np.uint8] | None]
"""Offers a record for the background, and returns its calls: none if it is unusable, and None if it is not drawn."""


def is_small(path: Path, request: Request) -> bool:
    return path.stat().st_size <= _SMALL_BYTES * request.background


def probe(contigs: Sequence[str], fetch: Fetch, offer: Offer, wanted: int) -> None:
    """Offer the first common variants at places that are spread evenly, in no more than `_TRIES` records for each."""
    spans = list(islice(_spans(contigs, fetch), _MOST_CONTIGS))
    windows = sum(len(span) for _, span in spans)
    step = max(1, -(-windows // wanted))
    places = [(contig, window) for contig, span in spans for window in span[::step]]
    for contig, window in places:
        needed = max(1, wanted // len(places))
        for record in islice(fetch(contig, window * _WINDOW + 1, (window + step) * _WINDOW), _TRIES * needed):
            calls = offer(record)
            needed -= calls is None or _is_common(calls)
            if not needed:
                break


def _is_common(calls: NDArray[np.uint8]) -> bool:
    return bool(len(calls) and is_telling(genotype_counts(pack(calls[None]), len(calls)), len(calls))[0])


def _spans(contigs: Sequence[str], fetch: Fetch) -> Iterator[tuple[str, range]]:
    return ((contig, span) for contig in contigs if (span := _span(contig, fetch)))


def _span(contig: str, fetch: Fetch) -> range:
    """Find the windows from a contig's first record to its last. Its header may give no length."""

    def holds(first: int, last: int) -> bool:
        return any(True for _ in fetch(contig, first * _WINDOW + 1, (last + 1) * _WINDOW))

    if not holds(0, _WINDOWS - 1):
        return range(0)
    end = bisect_left(range(_WINDOWS), True, key=lambda window: not holds(window, _WINDOWS - 1))
    return range(bisect_left(range(end), True, key=lambda window: holds(0, window)), end)
