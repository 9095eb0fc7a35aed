"""PLINK 2's binary fileset."""

import os
from array import array
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.dataset import MISSING
from mdr_plugin.core.errors import InputError
from mdr_plugin.plugins.reader import BLOCK_CALLS, Block, Dosages, Request, Samples, Variant
from mdr_plugin.readers.formats.fileset import FilesetReader
from mdr_plugin.readers.formats.haploids import Haploids
from mdr_plugin.readers.formats.pgen_header import with_dosages
from mdr_plugin.readers.formats.plink_variants import Drawn, is_usable, variant_lines
from mdr_plugin.readers.tables.text import text_lines
from mdr_plugin.readers.variants.regions import stated_autosomes


class PgenReader(FilesetReader):
    """PLINK 2 .pgen, .pvar or .pvar.zst, and .psam."""

    name = "pgen"
    suffixes = (".pgen", ".pvar", ".psam")

    def files(self, path: Path) -> Sequence[Path]:
        """`--make-bpgen` writes a .bim and .fam beside the .pgen. Beside a .bed, those are the .bed's."""
        own, mixed = super().files(path), self._members(path, (".pgen", ".bim", ".fam"))
        is_mixed = not own[1].is_file() and all(member.is_file() for member in mixed)
        return mixed if is_mixed and (path == mixed[0] or not mixed[0].with_suffix(".bed").is_file()) else own

    def samples(self, path: Path) -> Samples:
        header = takewhile(lambda line: line.startswith("##"), text_lines(self.files(path)[1]))
        return replace(super().samples(path), autosomes=next(filter(None, map(stated_autosomes, header)), None))

    def blocks(self, path: Path, samples: Samples, request: Request) -> Iterator[Block]:
        import pgenlib

        pgen, pvar, psam = self.files(path)
        variants, indices, allele_counts = [], array("I"), array("I", [0])
        count = len(samples.ids)
        # The drawn variants are read while the .pvar is, by a reader that needs nothing from it.
        early = cache(lambda: _Decoder(pgenlib.PgenReader(os.fsencode(pgen), count), pgen, samples, request))

        def drawn_calls(chosen: dict[int, Variant]) -> list[NDArray[np.uint8] | Dosages]:
            with suppress(RuntimeError):  # A fault that matters is named below.
                calls = early().calls(list(chosen), list(chosen.values()))
                return [calls[row] for row in range(len(chosen))]
            return []

        drawn = Drawn(request, count, drawn_calls)
        for index, line in enumerate(variant_lines(pvar)):
            allele_counts.append(2 + (line[0].alleles or ("", ""))[1].count(","))
            if is_usable(line, request):
                variants.append(line[0])
                indices.append(index)
            else:
                drawn.consider(index, line)
        drawn.offer()
        total = len(allele_counts) - 1
        if not total:
            return
        offsets = np.cumsum(allele_counts, dtype=np.uintp) if max(allele_counts) > 2 else None
        step = max(1, BLOCK_CALLS // count)
        try:
            with pgenlib.PgenReader(os.fsencode(pgen), count, total, allele_idx_offsets=offsets) as reader:
                # Reading the last variant shows that the file is whole, even if that one is not wanted.
                reader.read(total - 1, np.empty(count, np.int8))
                decoder = _Decoder(reader, pgen, samples, request)
                for start in range(0, len(variants), step):
                    own = variants[start : start + step]
                    yield Block(own, decoder.calls(indices[start : start + step], own))
        except RuntimeError as error:
            detail = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
            raise InputError(
                f"{pgen} cannot be read as the {total:,} variants of {pvar.name} and {count:,} samples of {psam.name} "
                f"({detail.strip()}). One of the three is cut short, damaged or from another fileset."
            ) from error


class _Decoder:
    def __init__(self, reader: Any, pgen: Path, samples: Samples, request: Request) -> None:
        self._reader, self._samples, self._haploids = reader, len(samples.ids), Haploids(samples, request)
        self._with_dosages = with_dosages(pgen, reader.get_variant_ct())

    def calls(self, indices: Sequence[int], variants: Sequence[Variant]) -> NDArray[np.uint8] | Dosages:
        """Dosages decide, since PLINK leaves the hard call of an uncertain one missing."""
        chosen, shape = np.array(indices, np.uint32), (len(indices), self._samples)
        # pgenlib names an index that is past the file's end.
        if not (dosed := self._with_dosages.take(chosen, mode="clip")).any():
            calls = np.empty(shape, np.int8)
            self._reader.read_list(chosen, calls)
            return np.where(calls < 0, MISSING, calls.view(np.uint8))
        values = np.empty(shape, np.float32)
        self._reader.read_dosages_list(chosen, values)
        values[values < 0] = np.nan
        chromosomes = [variant.chromosome if has else None for variant, has in zip(variants, dosed, strict=True)]
        return self._haploids.dosages(values, chromosomes)
