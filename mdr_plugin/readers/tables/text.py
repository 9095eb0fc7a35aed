"""From files, compressed or not, to bytes and lines of text."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from mdr_plugin.core.errors import InputError

_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "cp1252", "latin-1", "utf-16", "utf-16-le", "utf-32"]
_ENCODING_SAMPLE = 1 << 22
BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")


def plain_suffix(path: Path) -> str:
    """Return the extension in lower case, less that of any compression."""
    if path.suffix.lower() in (".gz", ".bgz", ".bz2", ".xz", ".zst"):
        path = path.with_suffix("")
    return path.suffix.lower()


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    """Open a file for its uncompressed bytes."""
    from xopen import xopen

    try:
        _refuse_cut_bgzf(path)
        with xopen(path, "rb", threads=0) as stream:
            yield stream
    except (InputError, MemoryError):
        raise
    except UnicodeError as error:
        raise InputError(f"{path} is not text in one encoding ({error}); save it again as UTF-8.") from error
    except Exception as error:
        # Each decompressor has exceptions of its own.
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
        raise InputError(f"{path} is cut short or damaged ({error}); copy or write it again.") from error


def _refuse_cut_bgzf(path: Path) -> None:
    """A BGZF file that is cut between two blocks is valid gzip: only its end block shows that it is whole."""
    if not path.is_file():
        return
    with path.open("rb") as stream:
        start = stream.read(14)
        if start[:4] == BGZF_END[:4] and start[12:] == BGZF_END[12:14]:
            stream.seek(max(0, os.path.getsize(path) - len(BGZF_END)))
            if stream.read() != BGZF_END:
                raise InputError(f"{path} is cut short: it lacks the end block of BGZF. Copy or write it again.")


def first_bytes(path: Path, count: int) -> bytes:
    """Return the start of a file for recognising it, or nothing if it cannot be read."""
    if not path.is_file():
        return b""
    try:
        with opened(path) as stream:
            return stream.read(count)
    except InputError:
        return b""


def text_lines(path: Path) -> Iterator[str]:
    """Yield a file's lines, whatever its encoding and line ends."""
    from chardet import detect

    with opened(path) as stream:
        # A pipe cannot be wound back, so the sample is only peeked at.
        buffered = io.BufferedReader(cast(io.RawIOBase, stream), _ENCODING_SAMPLE)
        encoding = detect(buffered.peek(), max_bytes=_ENCODING_SAMPLE, include_encodings=_ENCODINGS)["encoding"]
        if encoding is None:
            raise InputError(f"{path} is not text. Is the file damaged, or of another format?")
        # ASCII is UTF-8 that has had no accent yet.
        for number, line in enumerate(io.TextIOWrapper(buffered, encoding.replace("ascii", "utf-8")), 1):
            if "\0" in line:
                raise InputError(f"{path}, line {number}: this is not text. Is the file damaged, or of another format?")
            yield line.lstrip("\ufeff")
