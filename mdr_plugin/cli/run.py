"""`mdr run`"""

import logging
from pathlib import Path
from typing import Any

import click

from mdr_plugin import api
from mdr_plugin.cli.destination import OUT, claim, named, prepare_outputs
from mdr_plugin.cli.flags import PATH, as_share, flags
from mdr_plugin.cli.inputs import GENOTYPES, files_named, files_read
from mdr_plugin.cli.log_file import LogFile, log_suffix
from mdr_plugin.cli.plugin_flags import PluginCommand
from mdr_plugin.core.dataset import Dataset
from mdr_plugin.host.host import Host
from mdr_plugin.jobs.progress import Progress, ReadingProgress
from mdr_plugin.outputs import SUFFIXES
from mdr_plugin.plugins.settings import Method, Settings
from mdr_plugin.readers.options import ReadOptions
from mdr_plugin.result import Result

_logger = logging.getLogger(__name__)


@click.command(cls=PluginCommand)
@GENOTYPES
@OUT
@click.option("--part", metavar="K/N", callback=as_share, help="Do the K-th of N shares, and write PREFIX.part.")
@click.option("--condition", type=PATH, metavar="RESULT.json", help="Add one round of signals to this result's.")
@flags(ReadOptions, "Reading")
@flags(Settings, "Method")
@click.pass_obj
def command(
    words: list[str],
    host: Host,
    genotypes: tuple[Path, ...],
    out: Path,
    part: tuple[int, int] | None,
    condition: Path | None,
    **options: Any,
) -> None:
    """Search a cohort for the best models of each order, and test them by permutation.

    GENOTYPES is a VCF or BCF, a PLINK fileset or its prefix, a table, or a file from `mdr pack`.
    An interrupted run goes on where it stopped when the same command is given again.
    """
    reading, analysing = host.split(options)
    method = host.method(**analysing)
    log_name = log_suffix(out)
    suffixes = [".checkpoint", *([".part"] if part else [log_name, *SUFFIXES])]
    prepare_outputs(out, suffixes, [*genotypes, *files_named(host, method, condition, *reading.values())])
    claim(out, ".checkpoint")
    if not part:
        claim(out, ".json")
    earlier = Result.load(condition) if condition else None
    with LogFile(named(out, log_name), words) as log:
        log.options(reading | method.options)
        with ReadingProgress():
            dataset = api.read_for(method, host, genotypes, reading)
        prepare_outputs(out, suffixes, files_read(dataset))
        if part:
            _search_part(dataset, method, earlier, out, part, genotypes)
        else:
            _search_whole(dataset, method, earlier, out, log)


def _search_whole(dataset: Dataset, method: Method, condition: Result | None, out: Path, log: LogFile) -> None:
    from mdr_plugin.analysis.whole import analyse
    from mdr_plugin.cli.recorder import Recorder
    from mdr_plugin.jobs.checkpoint import Checkpoint

    with Checkpoint(named(out, ".checkpoint")) as checkpoint:
        with Recorder(out, log) as recorder:
            result = analyse(dataset, method, recorder, checkpoint, condition)
        recorder.finish(result)


def _search_part(
    dataset: Dataset, method: Method, condition: Result | None, out: Path, part: tuple[int, int], data: tuple[Path, ...]
) -> None:
    from mdr_plugin.analysis.parts import search_part
    from mdr_plugin.jobs.checkpoint import Checkpoint

    path = named(out, ".part")
    with Checkpoint(named(out, ".checkpoint")) as checkpoint, Progress() as progress:
        search_part(dataset, method, *part, path, data, progress, checkpoint, condition)
    _logger.info("Wrote part %d of %d to %s. Join the parts with mdr merge.", *part, path)
