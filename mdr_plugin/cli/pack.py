"""`mdr pack`"""

import logging
from pathlib import Path
from typing import Any

import click

from mdr_plugin import api, readers
from mdr_plugin.analysis.finishing import Finisher
from mdr_plugin.cli.destination import OUT, claim, named, prepare_outputs
from mdr_plugin.cli.flags import flags
from mdr_plugin.cli.inputs import GENOTYPES, files_named, files_read
from mdr_plugin.cli.plugin_flags import PluginCommand
from mdr_plugin.host.host import Host
from mdr_plugin.jobs.planning import columns_needed
from mdr_plugin.jobs.progress import ReadingProgress
from mdr_plugin.jobs.restriction import space_of
from mdr_plugin.plugins.options import build, files_of
from mdr_plugin.plugins.settings import Settings
from mdr_plugin.readers.formats.pack_file import SUFFIX, write_pack
from mdr_plugin.readers.options import ReadOptions

_logger = logging.getLogger(__name__)


@click.command(cls=PluginCommand)
@GENOTYPES
@OUT
@flags(ReadOptions, "Reading")
@flags(Settings, "Method")
def command(host: Host, genotypes: tuple[Path, ...], out: Path, **options: Any) -> None:
    """Read a cohort once into PREFIX.mdrpack, which `mdr run` and `mdr merge` load without the original files.

    One string of options serves pack and run. Of the phenotype file, the pack keeps only the columns that they use.
    """
    reading, analysing = host.split(options)
    method = host.method(**analysing)
    prepare_outputs(out, [SUFFIX], [*genotypes, *files_named(host, method, *reading.values())])
    claim(out, SUFFIX)
    with ReadingProgress():
        dataset = api.read_for(method, host, genotypes, reading)
    prepare_outputs(out, [SUFFIX], files_read(dataset))
    # A misspelt factor or a bad file is better refused here than by every part, or by their merge.
    space_of(dataset, method.settings)
    Finisher(dataset, method)
    if "kinship" in files_of(method.settings):
        readers.read_grm(method.settings.kinship, dataset)
    holders = [build(ReadOptions, reading), *host.readers(**reading)]
    write_pack(dataset, named(out, SUFFIX), holders, columns_needed(dataset, method), genotypes)
    _logger.info("Wrote %s. It holds each sample's ID and genotypes.", named(out, SUFFIX))
