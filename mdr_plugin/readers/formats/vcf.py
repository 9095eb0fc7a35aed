"""VCF and BCF.

htslib takes some malformed lines for good ones and crashes on others, so each line of a VCF is screened here and
only its sample columns are handed over. That also spares parsing the variants that are not wanted.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.dataset import MISSING
from mdr_plugin.core.errors import InputError
from mdr_plugin.plugins.reader import UNKNOWN_ALLELE, Block, Dosages, Reader, Request, Samples, Variant, in_blocks
from mdr_plugin.readers.formats.vcf_calls import Called, called_from_dosages, called_from_genotypes, has_alt
from mdr_plugin.readers.formats.vcf_index import (
    indexed_lines,
    indexed_records,
    lines_in,
    open_tabix,
    records_in,
    usable_index,
)
from mdr_plugin.readers.formats.vcf_probes import is_small, probe
from mdr_plugin.readers.formats.vcf_support import AS_TEXT, WITH_DS, WITH_GP, Fields, Support, declarations
from mdr_plugin.readers.tables.spellings import in_capitals
from mdr_plugin.readers.tables.text import first_bytes, opened, plain_suffix
from mdr_plugin.readers.variants.hard_calls import HALFWAY, rounded
from mdr_plugin.readers.variants.regions import stated_autosomes

MULTIALLELIC = "more than two alleles"
NO_GENOTYPES = "no GT field"
FAILED_FILTER = "failed FILTER"
PLACEHOLDER = "* or <*> for an allele"

_PLACEHOLDERS = frozenset(["*", "<*>", "<NON_REF>", "<X>"])
"""They stand for another record's deletion, or for any allele that is not listed."""
_LEADING_PHASE = re.compile(r"(?<![^\t])[/|]")
_FIXED_COLUMNS = 9
_DOSED = ("DS", "GP")
_BOM = b"\xef\xbb\xbf"
_NOT_PLAIN = 16
_PLAIN_ALLELES = bytes({"0": 0, "1": 1, ".": 3}.get(chr(byte), _NOT_PLAIN) for byte in range(256))
_NO_CALLS = np.empty(0, np.uint8)
_Record = tuple[Variant, bool, str, bytes]
"""A line's variant, whether it passed FILTER, its FORMAT and its sample columns."""


class VcfReader(Reader):
    """VCF, compressed or not, and BCF."""

    name = "vcf"

    def recognises(self, path: Path) -> bool:
        start = first_bytes(path, 20).removeprefix(_BOM)
        return plain_suffix(path) in (".vcf", ".bcf") or start.startswith((b"##fileformat=VCF", b"BCF\2"))

    def samples(self, path: Path) -> Samples:
        if _is_bcf(path):
            file, ids = _open_bcf(path)
            stated = map(stated_autosomes, file.raw_header.splitlines())
            return Samples(ids, autosomes=next(filter(None, stated), None))
        return _read_header(path, _numbered_lines(path))[1]

    def blocks(self, path: Path, samples: Samples, request: Request) -> Iterator[Block]:
        return in_blocks(_bcf_variants(path, request) if _is_bcf(path) else _vcf_variants(path, request))


def _is_bcf(path: Path) -> bool:
    with opened(path) as stream:
        return stream.read(3) == b"BCF"


def _htslib(show_errors: bool = False) -> Any:
    import cyvcf2

    cyvcf2.cyvcf2.set_htslib_log_level(int(show_errors))
    return cyvcf2


def _numbered_lines(path: Path) -> Iterator[tuple[str, bytes]]:
    with opened(path) as stream:
        for number, line in enumerate(stream, 1):
            yield f"line {number}", line


def _read_header(path: Path, lines: Iterator[tuple[str, bytes]]) -> tuple[str, Samples]:
    """Return the version and the samples, and leave `lines` at the first record."""
    version, autosomes = "4.2", None
    for place, line in lines:
        line = line.removeprefix(_BOM).strip()
        if stated := re.match(rb"##fileformat=VCFv(4\.\d)", line):
            version = stated[1].decode()
        autosomes = autosomes or stated_autosomes(line.decode("latin-1"))
        if line.startswith(b"#CHROM"):
            names = line.decode(errors="backslashreplace").split("\t")
            if len(names) < _FIXED_COLUMNS - 1 or names[_FIXED_COLUMNS - 1 : _FIXED_COLUMNS] not in ([], ["FORMAT"]):
                raise InputError(f"{path}, {place}: the #CHROM line lacks some of VCF's columns, or tabs between them.")
            return version, Samples([name.strip() for name in names[_FIXED_COLUMNS:]], autosomes=autosomes)
        if line and not line.startswith(b"##"):
            raise InputError(f"{path}, {place}: a VCF starts with ## lines and a #CHROM line, in UTF-8; this does not.")
    raise InputError(f"{path} ends before the #CHROM line of a VCF; is it empty or cut short?")


def _vcf_variants(path: Path, request: Request) -> Iterator[Called]:
    lines = _numbered_lines(path)
    version, samples = _read_header(path, lines)
    index = usable_index(path, request)
    parser = _LineParser(path, version, list(samples.ids))
    yield from parser.variants(indexed_lines(path, index, request) if index else lines, request, offers=not index)
    if index and request.background:
        # Damage outside the regions only ends the draw.
        with suppress(InputError, OSError, ValueError):
            if is_small(path, request):
                for line in lines:
                    parser.offer(request, line)
            else:
                with open_tabix(path, index) as file:
                    probe(file.contigs, partial(lines_in, file), partial(parser.offer, request), request.background)


def _offered(request: Request, called: Iterator[Called]) -> NDArray[np.uint8]:
    """Offer a drawn variant and return its calls, of which there are none if it is unusable or malformed."""
    with suppress(InputError):
        for variant, calls in called:
            request.offer(variant, calls)
            return rounded(calls, HALFWAY).calls if isinstance(calls, Dosages) else calls
    return _NO_CALLS


class _LineParser:
    def __init__(self, path: Path, version: str, samples: list[str]) -> None:
        self._path, self._version, self._samples = path, version, samples
        columns = "\t".join(["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT", *map(str, range(len(samples)))])
        start = f'##fileformat=VCFv{version}\n##contig=<ID=c>\n##FORMAT=<ID=GT,Number=1,Type=String,Description="">\n'
        self._with_ds, self._with_gp, self._as_text = (
            (types, _htslib().Writer.from_string(os.devnull, f"{start}{declarations(types)}{columns}\n"))
            for types in (WITH_DS, WITH_GP, AS_TEXT)
        )

    def variants(self, lines: Iterable[tuple[str, bytes]], request: Request, offers: bool) -> Iterator[Called]:
        support = Support()
        for place, line in lines:
            if line.isspace():
                continue
            where = f"{self._path}, {place}"
            record = self._split(where, line)
            if request.wants(record[0]):
                yield from self._decoded(where, record, request, support)
            elif offers and request.draws(record[0]):
                _offered(request, self._decoded(where, record, Request(), Support()))
        support.report(request)

    def offer(self, request: Request, line: tuple[str, bytes]) -> NDArray[np.uint8] | None:
        """Offer a line that was not fetched for the regions, if it is drawn."""
        try:
            record = self._split(*line)
        except InputError:
            return _NO_CALLS
        return _offered(request, self._decoded("", record, Request(), Support())) if request.draws(record[0]) else None

    def _decoded(self, where: str, record: _Record, request: Request, support: Support) -> Iterator[Called]:
        variant, passed, keys, cells = record
        has_genotypes = _has_field("GT", keys, cells)
        if problem := _problem(variant, passed, has_genotypes or any(_has_field(key, keys, cells) for key in _DOSED)):
            request.leave_out(problem)
        elif keys == "GT" and has_alt(variant) and (calls := _plain_calls(cells, len(self._samples))) is not None:
            yield variant, calls
        else:
            # htslib cannot be given a GT that every sample drops.
            keys = keys if has_genotypes else keys.partition(":GT")[0]
            fields = self._parse(where, keys, cells)
            called = called_from_genotypes if has_genotypes else called_from_dosages
            yield from called(where, variant, fields, self._samples, request, support)

    def _parse(self, where: str, keys: str, line: bytes) -> Fields:
        names, cells = keys.split(":"), line.decode(errors="backslashreplace")
        parsers = [self._with_ds if "DS" in names else self._with_gp, self._as_text]
        # htslib takes an empty dosage for 0.
        if any(key in names for key in _DOSED) and _has_empty_field(line):
            del parsers[0]
        # Since VCF 4.4, the first allele may have a mark of phase too.
        if self._version >= "4.4":
            cells = _LEADING_PHASE.sub("", cells)
        for types, parser in parsers:
            with suppress(Exception):  # cyvcf2 raises nothing narrower.
                record = parser.variant_from_string(f"c\t1\t.\tA\tC\t.\t.\t.\t{keys}\t{cells}")
                return Fields(record, names, types)
        raise InputError(f"{where}: {self._first_fault(keys, cells)}; correct or remove the line.")

    def _split(self, where: str, line: bytes) -> _Record:
        found, expected = line.count(b"\t") + 1, _FIXED_COLUMNS + len(self._samples)
        if found != expected or b"\0" in line:
            raise InputError(
                f"{where}: there are {found:,} columns of text, but the header has {expected:,}. "
                "Is the file cut short, damaged or joined from two?"
            )
        *fixed, cells = line.rstrip(b" \r\n").split(b"\t", _FIXED_COLUMNS)
        chromosome, position, name, ref, alt, _, verdict, _, keys = (
            b"\t".join(fixed).decode(errors="backslashreplace").split("\t")
        )
        if not (chromosome and ref and alt and verdict and re.fullmatch(r"[0-9]{1,18}", position)):
            raise InputError(f"{where}: CHROM, REF, ALT or FILTER is empty, or POS ({position[:20]!r}) is no number.")
        if not line.endswith(b"\n") and not _is_whole(keys, cells.rpartition(b"\t")[2]):
            raise InputError(f"{where}: the file ends within a call. Is it cut short? If not, end the line.")
        return _variant(name, chromosome, int(position), ref, alt), verdict in ("PASS", "."), keys, cells

    def _first_fault(self, keys: str, cells: str) -> str:
        names = keys.split(":")
        for sample, cell in zip(self._samples, cells.split("\t"), strict=True):
            parts = cell.split(":")
            call = dict(zip(names, parts, strict=False)).get("GT", ".")
            if len(parts) > len(names) or not re.fullmatch(r"(\d+|\.)([/|](\d+|\.))*", call):
                return f"sample {sample!r} has {cell[:40]!r}, which is not a genotype in the format {keys[:40]!r}"
        return f"the sample columns do not follow the format {keys[:40]!r}"


def _has_empty_field(cells: bytes) -> bool:
    text = np.frombuffer(b"\t%b\t" % cells, np.uint8)
    ends = (text == ord("\t")) | (text == ord(":")) | (text == ord(","))
    return bool((ends[1:] & ends[:-1]).any())


def _is_whole(keys: str, cell: bytes) -> bool:
    """A cell that is cut may look like a haploid call, or like one whose last fields were dropped."""
    fields = cell.split(b":")
    cut_call = keys.split(":")[-1] == "GT" and not re.fullmatch(rb".+[/|].+", fields[-1])
    # A dosage that is cut is still a number, and it makes the call unless a GT does.
    call = dict(zip(keys.split(":"), fields, strict=False)).get("GT", b".")
    cut_dosage = keys.split(":")[-1] in _DOSED and b"." in call
    return len(fields) > keys.count(":") and all(fields) and not cut_call and not cut_dosage


def _has_field(key: str, keys: str, cells: bytes) -> bool:
    """htslib ends the process if GT comes late in FORMAT and every sample drops it."""
    before, found, _ = f":{keys}:".partition(f":{key}:")
    return bool(found) and (not before or any(cell.count(b":") >= before.count(":") for cell in cells.split(b"\t")))


def _variant(name: str | None, chromosome: str, position: int, ref: str, alt: str) -> Variant:
    return Variant(name or ".", chromosome, position, in_capitals(ref, UNKNOWN_ALLELE if alt in (".", "") else alt))


def _problem(variant: Variant, passed: bool, has_genotypes: bool) -> str | None:
    if not passed:
        return FAILED_FILTER
    return (variant.alleles and allele_problem(*variant.alleles)) or (None if has_genotypes else NO_GENOTYPES)


def allele_problem(ref: str, alt: str) -> str | None:
    if "," in ref or "," in alt:
        return MULTIALLELIC
    return PLACEHOLDER if ref in _PLACEHOLDERS or alt in _PLACEHOLDERS else None


def _plain_calls(cells: bytes, samples: int) -> NDArray[np.uint8] | None:
    """Decode the commonest line, of diploid calls and nothing else, several times faster than htslib."""
    if len(cells) != 4 * samples - 1 or cells[1::4].translate(None, b"/|"):
        return None
    first, second = (np.frombuffer(cells[side::4].translate(_PLAIN_ALLELES), np.uint8) for side in (0, 2))
    total = first + second
    return None if total.max() >= _NOT_PLAIN else total | (total > 2) * np.uint8(MISSING)


def _open_bcf(path: Path) -> tuple[Any, list[str]]:
    try:
        # With lazy=True, reading a record's genotypes crashes. If their type is damaged, htslib ends the process,
        # so it must be left to say why.
        file = _htslib(show_errors=True).VCF(str(path.resolve()))
        return file, list(file.samples)
    except Exception as error:
        raise InputError(f"{path}: the header of this BCF is cut short or damaged; copy or write it again.") from error


def _bcf_variants(path: Path, request: Request) -> Iterator[Called]:
    file, samples = _open_bcf(path)
    number, support = 1, Support()
    # A BCF's index never finds position 0.
    from_zero = any(region.start == 0 for contig in file.seqnames for region in request.regions(contig) or ())
    index = None if from_zero else usable_index(path, request)
    try:
        for record in indexed_records(file, request) if index else file:
            if request.wants(variant := _variant_of(record)):
                yield from _decoded(path, variant, record, samples, request, support)
            elif not index:
                _offer_record(request, samples, record, variant)
            number += 1
        support.report(request)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{path} is cut short or damaged at record {number:,}; copy or write it again.") from error
    if index and request.background:
        file, offer = _open_bcf(path)[0], partial(_offer_record, request, samples)
        with suppress(Exception):  # Damage outside the regions only ends the draw, and cyvcf2 raises nothing narrower.
            if is_small(path, request):
                for record in file:
                    offer(record)
            else:
                probe(file.seqnames, partial(records_in, file), offer, request.background)


def _variant_of(record: Any) -> Variant:
    return _variant(record.ID, record.CHROM, record.POS, record.REF, ",".join(record.ALT))


def _decoded(
    path: Path | None, variant: Variant, record: Any, samples: list[str], request: Request, support: Support
) -> Iterator[Called]:
    has_genotypes = "GT" in record.FORMAT and record.ploidy > 0
    if problem := _problem(
        variant, record.FILTER is None, has_genotypes or any(key in record.FORMAT for key in _DOSED)
    ):
        request.leave_out(problem)
    else:
        where = f"{path}, at {record.CHROM}:{record.POS}"
        called = called_from_genotypes if has_genotypes else called_from_dosages
        yield from called(where, variant, Fields(record, record.FORMAT, {}), samples, request, support)


def _offer_record(
    request: Request, samples: list[str], record: Any, variant: Variant | None = None
) -> NDArray[np.uint8] | None:
    if not request.draws(variant := variant or _variant_of(record)):
        return None
    with suppress(Exception):  # cyvcf2 raises nothing narrower.
        return _offered(request, _decoded(None, variant, record, samples, Request(), Support()))
    return _NO_CALLS
