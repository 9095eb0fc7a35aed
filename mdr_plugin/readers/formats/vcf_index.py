"""Fetches regions of a VCF or BCF through its index."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from mdr_plugin.core.errors import InputError
from mdr_plugin.plugins.reader import Region, Request
from mdr_plugin.readers.journal import log
from mdr_plugin.readers.tables.text import BGZF_END, first_bytes
from mdr_plugin.readers.variants.selection import OUTSIDE_REGIONS

_NEAR = 100_000
"""Regions this close are fetched as one, since each fetch inflates a block anew."""


def usable_index(path: Path, request: Request) -> Path | None:
    """Return the file's index, if regions are wanted and it was made from the file as it is now."""
    if request.regions("") is None:
        return None
    index = next((index for suffix in (".csi", ".tbi") if (index := Path(f"{path}{suffix}")).is_file()), None)
    if index is None:
        return None
    # Copying changes dates, so the index must also point to where the file ends: once for its last records, and
    # once beside the count of records, which very old indexes lack.
    ends = [((path.stat().st_size - tail) << 16).to_bytes(8, "little") for tail in (len(BGZF_END), 0)]
    content = first_bytes(index, -1)
    if index.stat().st_mtime >= path.stat().st_mtime and sum(map(content.count, ends)) >= 2:
        return index
    log.info("%s may be out of date, so the whole file is read.", index)
    return None


def _spans(regions: Sequence[Region] | None) -> list[Region]:
    spans: list[Region] = []
    for start, end in regions or ():
        if spans and start - spans[-1].end < _NEAR:
            start = spans.pop().start
        spans.append(Region(start, end))
    return spans


def open_tabix(path: Path, index: Path) -> Any:
    import pysam

    pysam.set_verbosity(0)
    return pysam.TabixFile(str(path.resolve()), index=str(index.resolve()), encoding="utf-8")


def lines_in(file: Any, contig: str, start: int, end: int) -> Iterator[tuple[str, bytes]]:
    for line in file.fetch(contig, max(start - 1, 0), max(end, 1)):
        # A long deletion overlaps regions that it does not start in.
        if start <= (position := int(line.split("\t", 2)[1])) <= end:
            yield f"at {contig}:{position}", line.encode() + b"\n"


def records_in(file: Any, contig: str, start: int, end: int) -> Iterator[Any]:
    return (record for record in file(f"{{{contig}}}:{max(start, 1)}-{max(end, 1)}") if start <= record.POS <= end)


def indexed_lines(path: Path, index: Path, request: Request) -> Iterator[tuple[str, bytes]]:
    """Yield the lines of a VCF that start in or near the regions, and count the rest as left out."""
    import cyvcf2

    fetched = 0
    try:
        with open_tabix(path, index) as file:
            for contig in file.contigs:
                for start, end in _spans(request.regions(contig)):
                    for line in lines_in(file, contig, start, end):
                        fetched += 1
                        yield line
        total = cyvcf2.VCF(str(path.resolve())).num_records
    except Exception as error:
        raise InputError(f"{path} cannot be read through {index.name} ({error}); index it again.") from error
    request.leave_out(OUTSIDE_REGIONS, total - fetched)


def indexed_records(file: Any, request: Request) -> Iterator[Any]:
    """Yield the records of a BCF that start in or near the regions, and count the rest as left out."""
    fetched = 0
    for contig in file.seqnames:
        for start, end in _spans(request.regions(contig)):
            for record in records_in(file, contig, start, end):
                fetched += 1
                yield record
    request.leave_out(OUTSIDE_REGIONS, file.num_records - fetched)
