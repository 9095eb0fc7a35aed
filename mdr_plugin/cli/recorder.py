"""What `mdr run` and `mdr merge` put on disk and on the screen as an analysis goes."""

import logging
from pathlib import Path

import click

from mdr_plugin.cli.log_file import LogFile
from mdr_plugin.core.destination import named
from mdr_plugin.core.errors import InputError
from mdr_plugin.jobs.progress import Progress
from mdr_plugin.outputs import write_outputs
from mdr_plugin.outputs.summary import summarise
from mdr_plugin.result import Result

_logger = logging.getLogger(__name__)


class Recorder(Progress):
    def __init__(self, prefix: Path, log: LogFile) -> None:
        super().__init__()
        self._prefix, self._log = prefix, log

    def observed(self, untested: Result) -> None:
        super().observed(untested)
        if _is_finished(named(self._prefix, ".json")):
            _logger.debug("Searched the observed data. The earlier result stays until this one is tested.")
        else:
            _logger.debug("Searched the observed data. The result is saved, marked as untested.")
            self._save(untested)

    def finish(self, result: Result) -> None:
        summary = summarise(result)
        _logger.debug("Versions: %s.", "; ".join(f"{name}: {version}" for name, version in result.versions.items()))
        _logger.debug("Result:\n%s", summary)
        self._save(result)
        click.echo(summary)
        _logger.info("Wrote the report %s.html, and beside it the JSON, tables and log.", self._prefix)
        if self._log.path != named(self._prefix, ".log"):
            _logger.info("The log is %s, because %s.log is another program's.", self._log.path, self._prefix)

    def _save(self, result: Result) -> None:
        self._log.save_with(lambda: write_outputs(result, self._prefix))


def _is_finished(path: Path) -> bool:
    """Only what an interrupted run left, or nothing, gives way to a result that is not yet tested."""
    try:
        result = Result.load(path)
    except InputError:
        return path.exists()
    return result.null is not None or not result.options.get("permutations")
