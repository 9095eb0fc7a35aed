"""`PREFIX.log`: the command, its options, what became of the data, and when each step ended."""

import logging
import os
import platform
import shlex
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from datetime import datetime
from pathlib import Path
from typing import Self

from mdr_plugin.cli import explain
from mdr_plugin.core.destination import named
from mdr_plugin.core.files import changed_together, written_whole
from mdr_plugin.plugins.options import flag_of

_logger = logging.getLogger("mdr_plugin")


def log_suffix(prefix: Path) -> str:
    """PLINK and others write PREFIX.log too, and theirs may be the only record of how the data were made."""
    path = named(prefix, ".log")
    if os.path.isfile(path):
        with path.open("rb") as file:
            if file.read(4) not in (b"mdr ", b""):
                return ".mdr.log"
    return ".log"


class LogFile(logging.Handler):
    """Gathers the package's records. It is saved only beside results, so that it never describes another run's."""

    def __init__(self, path: Path, words: Sequence[str]) -> None:
        super().__init__()
        self.path, self._saved = path, False
        self._start, self._cpu_start = time.time(), time.process_time()
        self._lines = [
            shlex.join(["mdr", *words]),
            f"Started at {datetime.now().astimezone():%Y-%m-%d %H:%M:%S %z} in {Path.cwd()}, on {platform.platform()}.",
        ]

    def __enter__(self) -> Self:
        _logger.addHandler(self)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        _logger.removeHandler(self)
        if self._saved:
            cpu = time.process_time() - self._cpu_start
            self._add(explain(error) if error else f"Done, in {cpu:.2f} s of CPU time.")
            with suppress(OSError) if error else nullcontext():
                self._write()

    def options(self, options: Mapping[str, object]) -> None:
        self._lines.append("Options:")
        for name, value in options.items():
            values = value if isinstance(value, list | tuple) else [value]
            self._lines += [f"  {flag_of(name)} {one}" for one in values if one is not None]

    def emit(self, record: logging.LogRecord) -> None:
        self._add(("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())

    def save_with(self, write_results: Callable[[], None]) -> None:
        with changed_together():
            write_results()
            self._write()
        self._saved = True

    def _write(self) -> None:
        with written_whole(self.path) as draft:
            draft.write_text("\n".join(self._lines) + "\n", encoding="utf-8", errors="backslashreplace")

    def _add(self, text: str) -> None:
        self._lines.append(f"[{time.time() - self._start:8.2f} s] {text}")
