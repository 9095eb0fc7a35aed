"""`mdr check`"""

from pathlib import Path
from typing import Any

import click

from mdr_plugin.cli.flags import flags
from mdr_plugin.cli.inputs import GENOTYPES
from mdr_plugin.cli.plugin_flags import PluginCommand
from mdr_plugin.host.host import Host
from mdr_plugin.outputs.wording import counted, printable
from mdr_plugin.plugins.options import build
from mdr_plugin.plugins.settings import Settings
from mdr_plugin.readers.assemble import read_phenotype
from mdr_plugin.readers.options import ReadOptions


@click.command(cls=PluginCommand)
@GENOTYPES
@flags(ReadOptions, "Reading")
@flags(Settings, "Method")
def command(host: Host, genotypes: tuple[Path, ...], **options: Any) -> None:
    """Check the options of a run, its columns and its samples, without reading the variants."""
    reading, analysing = host.split(options)
    host.method(**analysing)
    phenotype = read_phenotype(genotypes, build(ReadOptions, reading), host.readers(**reading))
    click.echo(printable(f"{counted(len(phenotype.values), 'sample')} can be analysed for {phenotype.name}."))
