"""Where the outputs of a prefix go, checked before any work is done."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from mdr_plugin.core.errors import InputError, UsageError

_MARKS = {".json": (b"{[", b'"mdr-result"'), ".html": (b"<", b"<title>MDR of")}
"""Other programs use these suffixes too: how any such document starts, and what only ours hold."""
_MARK_WITHIN = 1 << 24


def as_prefix(text: str) -> Path:
    if os.path.basename(text) in ("", ".", ".."):
        example = os.path.join(text, "cohort")
        raise UsageError(f"The prefix {text!r} names no file; give the start of the files' names, as in {example}.")
    return Path(text)


def named(prefix: Path, suffix: str) -> Path:
    return prefix.with_name(prefix.name + suffix)


def prepare_outputs(prefix: Path, suffixes: Iterable[str], inputs: Iterable[Path]) -> None:
    """Make the folder, and refuse outputs that cannot be written or would overwrite an input or another's file."""
    existing_inputs = [path for path in inputs if path.exists()]
    for name in map(str, (prefix, *existing_inputs)):
        if (readable := name.encode(errors="replace").decode()) != name:
            raise InputError(f"The name {readable} is not UTF-8, so a result cannot record it. Rename it.")
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=prefix.parent).close()
        existing = [path for suffix in suffixes if (path := named(prefix, suffix)).exists()]
    except OSError as error:
        raise InputError(f"--out {prefix}: cannot write there ({error.strerror}). Choose another prefix.") from error
    for path in existing:
        if path.is_dir():
            raise InputError(f"--out {prefix}: {path} is a folder, so it cannot be written. Choose another prefix.")
        if any(path.samefile(source) for source in existing_inputs):
            raise UsageError(f"--out {prefix} would overwrite the input {path}. Choose another prefix.")
        if _is_foreign(path, path.name.removeprefix(prefix.name)):
            raise UsageError(f"--out {prefix} would overwrite {path}, which mdr did not write. Choose another prefix.")


def _is_foreign(path: Path, suffix: str) -> bool:
    if suffix not in _MARKS or not path.is_file():
        return False
    starts, mark = _MARKS[suffix]
    with path.open("rb") as file:
        content = file.read(_MARK_WITHIN).lstrip()
    return bool(content) and content[0] in starts and mark not in content
