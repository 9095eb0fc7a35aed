"""`mdr check`"""

from pathlib import Path
from typing import Any

import click

from mdr_plugin import readers
from mdr_plugin.analysis.preparing import transformed
from mdr_plugin.cli.flags import flags
from mdr_plugin.cli.inputs import GENOTYPES, method_files
from mdr_plugin.cli.plugin_flags import PluginCommand
from mdr_plugin.core.errors import InputError
from mdr_plugin.host.host import Host
from mdr_plugin.inference.adjustment import phenotype_of
from mdr_plugin.jobs.limits import check_threshold
from mdr_plugin.outputs.wording import counted, printable
from mdr_plugin.plugins.options import build
from mdr_plugin.plugins.settings import Settings
from mdr_plugin.readers.options import ReadOptions


@click.command(cls=PluginCommand)
@GENOTYPES
@click.option("--out", metavar="PREFIX", expose_value=False, help="Ignored, so that a run's command can be pasted.")
@flags(ReadOptions, "Reading")
@flags(Settings, "Method")
def command(host: Host, genotypes: tuple[Path, ...], **options: Any) -> None:
    """Check the options of a run, its columns and its samples, without reading the variants."""
    reading, analysing = host.split(options)
    method = host.method(**analysing)
    for path, role in method_files(host, method).items():
        if not path.exists():
            raise InputError(f"There is no file {path}, which is given as the {role}. Check the path.")
    common, made = build(ReadOptions, reading), host.readers(**reading)
    dataset = readers.read_dataset(genotypes, common, made, background=False, samples_only=True)
    check_threshold(transformed(dataset, method.settings.transform), method)
    samples = counted(len(dataset.sample_ids), "sample")
    click.echo(printable(f"{samples} can be analysed for {phenotype_of(dataset).name}."))
