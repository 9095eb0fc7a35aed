"""The `mdr` command. It loads a subcommand only when it is called, and alone turns faults into exit statuses."""

import atexit
import errno
import gc
import io
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from importlib import import_module
from typing import Any, TextIO, cast

import click

from mdr_plugin.core.errors import MdrError
from mdr_plugin.core.interrupts import insistent_interrupts

INTERRUPTED = 130
_COMMANDS = {
    "run": "Search a cohort for the best models, and test them.",
    "check": "Check a run's options, columns and samples, with no search.",
    "inspect": "Show the cells, effects and interaction test of named models.",
    "predict": "Apply a result's model to another cohort.",
    "report": "Draw a result's report again.",
    "pack": "Read a cohort once, into a file that loads at once.",
    "merge": "Join the parts of a split run into its result.",
    "gather": "Put several analyses in one table, corrected across them.",
    "simulate": "Simulate a cohort with known interactions.",
    "power": "Estimate power from simulated cohorts.",
    "plugins": "List the measures, labellers, validation schemes and readers.",
}
_THREAD_POOLS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_debug_flag = click.option("--debug", is_flag=True, expose_value=False, help="Show the traceback of an error.")


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command = import_module(f"{__name__}.{cmd_name}").command
        return command if any(param.name == "debug" for param in command.params) else _debug_flag(command)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="mdr-plugin", message="%(package)s %(version)s")
@_debug_flag
def _mdr() -> None:
    """Multifactor Dimensionality Reduction: an exhaustive search for combinations of variants that predict a trait.

    Start with: mdr run GENOTYPES --out PREFIX
    """


def main(args: Sequence[str | os.PathLike[str]] | None = None) -> int:
    """Run a command line and return its exit status."""
    words = sys.argv[1:] if args is None else [str(word) for word in args]
    if "numpy" not in sys.modules:
        # The search has its own threads. Libraries' pools would only take cores that --threads did not grant.
        os.environ.update(dict.fromkeys(_THREAD_POOLS, "1"))
        # Imports and compiling make so many objects that the usual search for garbage takes a tenth of their time.
        gc.set_threshold(20_000)
        atexit.register(gc.freeze)  # Or the last such search takes a fifth of a small run's time.
    out, err = cast(TextIO, _Stream(sys.stdout)), cast(TextIO, _Stream(sys.stderr, dispensable=True))
    with redirect_stdout(out), redirect_stderr(err):
        return _exit_status(words)


def _exit_status(words: list[str]) -> int:
    try:
        with insistent_interrupts(), _messages_on_stderr(), _mdr.make_context("mdr", list(words), obj=words) as context:
            _mdr.invoke(context)
    except click.exceptions.Exit as finished:
        return finished.exit_code
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except (Exception, KeyboardInterrupt) as error:
        if "--debug" in words:
            sys.excepthook(type(error), error, error.__traceback__)
        click.echo(explain(error), err=True)
        if isinstance(error, KeyboardInterrupt):
            return INTERRUPTED
        return error.exit_status if isinstance(error, MdrError) else 1
    return 0


def explain(error: BaseException) -> str:
    """Word a fault for someone who sees no traceback."""
    match error:
        case KeyboardInterrupt():
            return " ".join(["Interrupted.", *getattr(error, "__notes__", ())])
        case MdrError():
            return f"Error: {error}"
        case OSError(strerror=str(reason)):
            return f"Error: {error.filename2 or error.filename}: {reason}." if error.filename else f"Error: {reason}."
        case MemoryError():
            return "Error: out of memory. Give the job more, or select fewer variants."
    return f"Error: unexpected {type(error).__name__}: {error}\nRun again with --debug to see where."


class _Stream:
    """Stands for stdout or stderr, and goes quiet once nobody reads it, as after `| head`. The work goes on."""

    def __init__(self, stream: Any, dispensable: bool = False) -> None:
        """If `dispensable`, no failure to write stops the work."""
        self._stream, self._dispensable = stream or io.StringIO(), dispensable

    @property
    def buffer(self) -> "_Stream":
        return _Stream(self._stream.buffer, self._dispensable)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with self._until_closed():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._until_closed():
            self._stream.flush()

    @contextmanager
    def _until_closed(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if not self._dispensable and error.errno not in (errno.EPIPE, errno.EIO):
                raise
            # Otherwise Python fails once more, when it flushes the stream at exit.
            with open(os.devnull, "w") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())


class _Console(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        label = "Warning: " if record.levelno >= logging.WARNING else ""
        # Looked up each time, because a progress bar replaces the stream while it is shown.
        print(label + record.getMessage(), file=sys.stderr, flush=True)


@contextmanager
def _messages_on_stderr() -> Iterator[None]:
    """Show the package's records from INFO up; those at DEBUG go only to a log file."""
    logger, console = logging.getLogger("mdr_plugin"), _Console(logging.INFO)
    level = logger.level
    logger.setLevel(logging.DEBUG)
    logger.addHandler(console)
    try:
        yield
    finally:
        logger.removeHandler(console)
        logger.setLevel(level)
