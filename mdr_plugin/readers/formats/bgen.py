"""BGEN 1.1 to 1.3.

A .bgi is never consulted, so a stale one does no harm. The library skips from one variant's name to the next.
"""

import logging
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from mdr_plugin.core.errors import InputError
from mdr_plugin.plugins.reader import Block, Dosages, Reader, Request, Samples, Variant, in_blocks
from mdr_plugin.readers.formats.bgen_samples import named_samples
from mdr_plugin.readers.formats.haploids import Haploids
from mdr_plugin.readers.formats.plink_variants import Line, allele_pair, is_usable
from mdr_plugin.readers.formats.vcf_calls import POLYPLOID

_FAULTS = (ValueError, RuntimeError, IndexError, OverflowError, MemoryError, zlib.error)
"""What the library raises for damage. A damaged length can ask for any amount of memory."""
_FIXED_BYTES = {1: 18, 2: 20}
"""By layout: the counts, lengths and position that come before a variant's probabilities, alleles' lengths apart."""


class BgenReader(Reader):
    """BGEN, with an Oxford .sample or its own sample IDs."""

    name = "bgen"

    def __init__(self, sample: Path | None = None) -> None:
        self._sample = sample

    def recognises(self, path: Path) -> bool:
        return path.suffix == ".bgen" or (not path.is_file() and Path(f"{path}.bgen").is_file())

    def files(self, path: Path) -> Sequence[Path]:
        bgen = path if path.suffix == ".bgen" or path.is_file() else Path(f"{path}.bgen")
        sample = self._sample or bgen.with_suffix(".sample")
        return [bgen, sample] if self._sample or sample.is_file() else [bgen]

    def samples(self, path: Path) -> Samples:
        bgen, *sample = self.files(path)
        try:
            with _opened(bgen) as file:
                count, embedded = file.header.nsamples, file.samples if file.header.has_sample_ids else []
        except _FAULTS as error:
            raise _damaged(bgen, "in its header, or is no BGEN", error) from error
        return named_samples(bgen, count, embedded, next(iter(sample), None), is_chosen=bool(self._sample))

    def blocks(self, path: Path, samples: Samples, request: Request) -> Iterator[Block]:
        return in_blocks(_variants(self.files(path)[0], Haploids(samples, request), request))


def without_companions(paths: Sequence[Path], sample: Path | None) -> tuple[list[Path], Path | None]:
    """Take the .sample and .bgi files out of the arguments. Return the rest, and any .sample that serves them all."""
    beside = {path.with_suffix(".sample").resolve() for path in paths if path.suffix == ".bgen"}
    if not beside:
        return [_bgen_beside(path) for path in paths], sample
    strays = list(dict.fromkeys(path for path in paths if path.suffix == ".sample" and path.resolve() not in beside))
    if strays and not sample:
        if len(strays) > 1 or any(path.is_file() for path in beside):
            raise InputError(
                f"{strays[0]} has the prefix of no BGEN that is given. If it serves them all, name it with --sample."
            )
        sample = strays[0]
    return [path for path in paths if path.suffix not in (".sample", ".bgi")], sample


def _bgen_beside(path: Path) -> Path:
    return path.with_suffix(".bgen") if path.suffix == ".sample" and path.with_suffix(".bgen").is_file() else path


def _damaged(path: Path, where: str, cause: object) -> InputError:
    return InputError(f"{path} is cut short or damaged {where} ({cause}); copy or write it again.")


@contextmanager
def _unlogged() -> Iterator[None]:
    """The library warns of bad probabilities through the root logger, and gives that a handler if it has none."""

    def refuse(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.WARNING:
            raise ValueError("probabilities add up to more than 1")
        return False

    root, handler = logging.getLogger(), logging.NullHandler()
    root.addHandler(handler)
    root.addFilter(refuse)
    try:
        yield
    finally:
        root.removeFilter(refuse)
        root.removeHandler(handler)


def _opened(path: Path) -> Any:
    import bgen

    with _unlogged():
        return bgen.BgenReader(str(path.absolute()), delay_parsing=True)


def _variants(path: Path, haploids: Haploids, request: Request) -> Iterator[tuple[Variant, Dosages]]:
    with _opened(path) as file, path.open("rb") as stream:
        total, end, number = file.header.nvariants, file.header.offset + 4, 1
        try:
            for record in islice(file, total):
                line, end = _line(record), record.next_variant_offset
                if is_usable(line, request):
                    if dosages := _dosages(record, stream, haploids):
                        yield line[0], dosages
                    else:
                        request.leave_out(POLYPLOID)
                elif not line[1] and request.draws(line[0]):
                    with suppress(*_FAULTS):
                        if dosages := _dosages(record, stream, haploids):
                            request.offer(line[0], dosages)
                number += 1
        except _FAULTS as error:
            raise _damaged(path, f"at variant {number:,} of {total:,}", error) from error
    if end != (size := path.stat().st_size):
        raise _damaged(path, "at its end", f"it has {size:,} bytes, but its {total:,} variants need {end:,}")


def _line(record: Any) -> Line:
    """A BGEN names no reference allele. PLINK 2 writes it last, as in a .bim."""
    *others, last = record.alleles
    alleles, problem = allele_pair(last, ",".join(others) or ".")
    name = next((name for name in (record.rsid, record.varid) if name not in ("", ".")), ".")
    return Variant(name, record.chrom or None, record.pos, alleles), problem if others else "one genotype"


def _verify(record: Any, stream: BinaryIO) -> None:
    """The library ignores zlib's checksum, and would give wrong calls for a damaged variant."""
    texts = (record.varid, record.rsid, record.chrom, *record.alleles)
    start = record.fileoffset + _FIXED_BYTES[record.layout] + 4 * len(record.alleles) + len("".join(texts).encode())
    stream.seek(start)
    zlib.decompress(stream.read(record.next_variant_offset - start))


def _dosages(record: Any, stream: BinaryIO, haploids: Haploids) -> Dosages | None:
    """Count the first allele, unless some sample has over two copies."""
    if record.compression == "zlib":
        _verify(record, stream)
    with _unlogged():
        if record.layout == 1:
            # Here the three probabilities need not add up to 1, which the library's own dosage assumes.
            doubled = Dosages.of_probabilities(record.probabilities[:, ::-1]).values
            return haploids.dosages(doubled[None], [record.chrom])[0]
        ploidy = record.ploidy
        if ploidy.max() > 2:
            return None
        values = ploidy - record.alt_dosage
    if ploidy.min() == 2:
        return Dosages(values)
    return Dosages(np.where(ploidy == 0, np.float32("nan"), values), ploidy == 1)
