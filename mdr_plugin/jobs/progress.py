"""Progress on standard error: a bar in a terminal, and a few plain lines anywhere else."""

import logging
import sys
import time
from datetime import timedelta
from typing import TYPE_CHECKING, Self

from mdr_plugin.jobs.limits import JobSize
from mdr_plugin.jobs.watcher import Watcher
from mdr_plugin.readers.pulse import listener
from mdr_plugin.result import Result

if TYPE_CHECKING:
    import rich.progress
    import rich.status

_QUIET_SECONDS = 0.5
"""A job that ends sooner shows no bar."""
_FIRST_LINE_SECONDS = 10.0
_FIRST_READING_LINE_SECONDS = 3.0
_LONGEST_SILENCE_SECONDS = 1800
_LONGEST_SHOWN_SECONDS = 1e13
"""About the most that a timedelta holds."""
_logger = logging.getLogger(__name__)


class Progress(Watcher):
    """Use it as a context manager, so that the terminal gets its cursor back whatever happens."""

    def __init__(self) -> None:
        self._bar: rich.progress.Progress | None = None
        self._in_terminal = sys.stderr.isatty()
        self._estimate, self._next_line = 0.0, _FIRST_LINE_SECONDS
        self._first: tuple[float, float] | None = None
        """The time and share of the first report, which follows compilation and whatever a checkpoint held."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None

    def started(self, job: JobSize) -> None:
        _logger.info("Searching %s.", job)
        self._estimate, self._next_line, self._first = job.seconds, _FIRST_LINE_SECONDS, None

    def observed(self, untested: Result) -> None:
        self._first = None  # The permutations have their own kernel to compile, and their own pace.

    def advanced(self, share_done: float) -> None:
        now = time.monotonic()
        self._first = self._first or (now, share_done)
        elapsed, gained = now - self._first[0], share_done - self._first[1]
        whole = elapsed / gained if gained > 0 and elapsed >= 1 else self._estimate
        time_left = f"{timedelta(seconds=round(min(whole * (1 - share_done), _LONGEST_SHOWN_SECONDS)))} left"
        if self._in_terminal and elapsed >= _QUIET_SECONDS:
            self._draw(share_done, time_left)
        elif not self._in_terminal and elapsed >= self._next_line:
            print(f"{share_done:.0%} done, {time_left}.", file=sys.stderr)
            self._next_line = elapsed + min(elapsed, _LONGEST_SILENCE_SECONDS)

    def _draw(self, share_done: float, time_left: str) -> None:
        if self._bar is None:
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

            columns = ("Searching", BarColumn(), TaskProgressColumn(), TimeElapsedColumn(), "{task.description}")
            self._bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._bar.add_task(time_left, total=1)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=share_done, description=time_left)


class ReadingProgress:
    """Shows how many rows or variants have been read, within its block."""

    def __enter__(self) -> None:
        self._status: rich.status.Status | None = None
        self._start, self._next_line = time.monotonic(), _FIRST_READING_LINE_SECONDS
        self._token = listener.set(self._show)

    def __exit__(self, *_: object) -> None:
        listener.reset(self._token)
        if self._status:
            self._status.stop()

    def _show(self, done: str) -> None:
        elapsed = time.monotonic() - self._start
        if elapsed >= _QUIET_SECONDS and (self._status or sys.stderr.isatty()):
            from rich.console import Console
            from rich.text import Text

            if self._status is None:
                self._status = Console(stderr=True).status("")
                self._status.start()
            self._status.update(Text(f"Reading {done}"))
        elif elapsed >= self._next_line:
            print(f"Reading {done} so far.", file=sys.stderr)
            self._next_line = elapsed + min(elapsed, _LONGEST_SILENCE_SECONDS)
