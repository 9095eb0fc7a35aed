"""`mdr pack`"""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from mdr_plugin import api, readers
from mdr_plugin.analysis.finishing import Finisher
from mdr_plugin.cli.destination import OUT, claim, named, prepare_outputs
from mdr_plugin.cli.flags import PATH, flags
from mdr_plugin.cli.inputs import GENOTYPES, files_named, files_read, method_files
from mdr_plugin.cli.plugin_flags import PluginCommand
from mdr_plugin.core.dataset import Dataset
from mdr_plugin.host.host import Host
from mdr_plugin.inference.adjustment import response
from mdr_plugin.jobs.planning import columns_needed
from mdr_plugin.jobs.progress import ReadingProgress
from mdr_plugin.jobs.restriction import space_of
from mdr_plugin.plugins.options import build, files_of
from mdr_plugin.plugins.settings import Method, Settings
from mdr_plugin.readers.formats.pack_file import SUFFIX, write_pack
from mdr_plugin.readers.history import History
from mdr_plugin.readers.options import ReadOptions
from mdr_plugin.result.file import write_json

_FORECAST = ".forecast.json"
_logger = logging.getLogger(__name__)


@click.command(cls=PluginCommand)
@GENOTYPES
@OUT
@click.option("--forecast", is_flag=True, help=f"Write the search's size and a number of parts to PREFIX{_FORECAST}.")
@click.option("--history", type=PATH, metavar="FILE.json", help="A pipeline's record of its QC, for the report.")
@flags(ReadOptions, "Reading")
@flags(Settings, "Method")
def command(
    host: Host, genotypes: tuple[Path, ...], out: Path, forecast: bool, history: Path | None, **options: Any
) -> None:
    """Read a cohort once into PREFIX.mdrpack, which `mdr run` and `mdr merge` load without the original files.

    One string of options serves pack and run. Of the phenotype file, the pack keeps only the columns that they use.
    """
    reading, analysing = host.split(options)
    method = host.method(**analysing)
    suffixes = [SUFFIX, *[_FORECAST] * forecast]
    prepare_outputs(out, suffixes, [*genotypes, *files_named(host, method, history, *reading.values())])
    claim(out, SUFFIX)
    earlier = History.load(history) if history else None
    with ReadingProgress():
        dataset = api.read_for(method, host, genotypes, reading)
    prepare_outputs(out, suffixes, files_read(dataset))
    # A misspelt factor or a bad file is better refused here than by every part, or by their merge.
    space_of(dataset, method.settings)
    Finisher(dataset, method)
    if not forecast and "kinship" in files_of(method.settings):  # The forecast reads it too.
        readers.read_grm(method.settings.kinship, dataset)
    if earlier:
        dataset = replace(dataset, account=earlier.added_to(dataset.account, method_files(host, method)))
    if forecast:
        _write_forecast(dataset, method, named(out, _FORECAST))
    holders = [build(ReadOptions, reading), *host.readers(**reading)]
    write_pack(dataset, named(out, SUFFIX), holders, columns_needed(dataset, method), genotypes)
    _logger.info("Wrote %s. It holds each sample's ID and genotypes.", named(out, SUFFIX))


def _write_forecast(dataset: Dataset, method: Method, path: Path) -> None:
    from mdr_plugin.analysis.preparing import prepared
    from mdr_plugin.jobs.forecast import forecast_of
    from mdr_plugin.jobs.job import Job

    analysed = prepared(dataset, method.settings)
    write_json(forecast_of(Job(analysed, method, response(analysed))), path)
