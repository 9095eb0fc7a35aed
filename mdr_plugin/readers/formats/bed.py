"""PLINK 1's binary fileset."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import compress, islice
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.dataset import MISSING
from mdr_plugin.core.errors import InputError
from mdr_plugin.plugins.reader import BLOCK_CALLS, Block, Request, Samples
from mdr_plugin.readers.formats.fileset import FilesetReader
from mdr_plugin.readers.formats.plink_variants import Drawn, is_usable, variant_lines

_MAGIC = b"\x6c\x1b\x01"
# Two bits a sample, lowest first: 00 is two copies of the .bim's first allele, 01 missing, 10 one copy, 11 none.
_CALLS_OF_BYTE = (
    np.array([2, MISSING, 1, 0], np.uint8)[(np.arange(256)[:, None] >> [0, 2, 4, 6]) & 3].ravel().view("<u4")
)


class BedReader(FilesetReader):
    """PLINK .bed, .bim and .fam."""

    name = "bed"
    suffixes = (".bed", ".bim", ".fam")

    def recognises(self, path: Path) -> bool:
        bed = self.files(path)[0]
        # A .bim and .fam may go with a .pgen.
        return super().recognises(path) and (bed == path or bed.is_file() or not bed.with_suffix(".pgen").is_file())

    def blocks(self, path: Path, samples: Samples, request: Request) -> Iterator[Block]:
        bed, bim, fam = self.files(path)
        count = len(samples.ids)
        width, lines, seen = -(-count // 4), variant_lines(bim), 0
        paddings: set[int] = set()
        with bed.open("rb") as stream, bed.open("rb", buffering=0) as scattered:
            drawn = Drawn(request, count, partial(_calls_at, scattered, count))
            _check_magic(bed, stream.read(len(_MAGIC)))
            while batch := list(islice(lines, max(1, BLOCK_CALLS // count))):
                usable = [is_usable(line, request) for line in batch]
                for index, line in enumerate(batch, seen) if request.background else ():
                    if not usable[index - seen]:
                        drawn.consider(index, line)
                seen += len(batch)
                if not any(usable):
                    stream.seek(width * len(batch), 1)
                elif len(data := stream.read(width * len(batch))) == width * len(batch):
                    rows = np.frombuffer(data, np.uint8).reshape(-1, width)[usable]
                    paddings.update((rows[:, -1] >> 2 * (count % 4)).tolist() if count % 4 else ())
                    yield Block([variant for variant, _ in compress(batch, usable)], _decode(rows, count))
            drawn.offer()
        if (size := bed.stat().st_size) != (expected := len(_MAGIC) + width * seen):
            raise InputError(
                f"{bed} has {size:,} bytes, but the {seen:,} variants of {bim.name} and {count:,} samples of "
                f"{fam.name} need {expected:,}. One of the three is cut short or from another fileset."
            )
        if len(paddings) > 1:
            raise InputError(
                f"{bed} holds calls for more than the {count:,} samples of {fam.name}. Were lines deleted from it? "
                "Restore them, and leave samples out with --remove."
            )


def _calls_at(stream: BinaryIO, samples: int, indices: Iterable[int]) -> NDArray[np.uint8]:
    width, data = -(-samples // 4), bytearray()
    for index in indices:
        stream.seek(len(_MAGIC) + width * index)
        data += stream.read(width)
    return _decode(np.frombuffer(data, np.uint8, len(data) // width * width).reshape(-1, width), samples)


def _decode(rows: NDArray[np.uint8], samples: int) -> NDArray[np.uint8]:
    return _CALLS_OF_BYTE.take(rows, mode="clip").view(np.uint8)[:, :samples]


def _check_magic(bed: Path, start: bytes) -> None:
    if start == _MAGIC[:2] + b"\0":
        raise InputError(f"{bed} is in PLINK's old sample-major order; rewrite it with plink --make-bed.")
    if start != _MAGIC:
        raise InputError(
            f"{bed} does not start as PLINK's .bed files do. A BED file of regions goes to --regions-file."
        )
