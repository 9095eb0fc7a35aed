"""`mdr inspect`"""

import logging
from pathlib import Path
from typing import Any

import click

from mdr_plugin import api
from mdr_plugin.analysis.inspection import SEARCH_SETTINGS, inspect_models
from mdr_plugin.cli.destination import OUT, claim, prepare_outputs
from mdr_plugin.cli.flags import flags
from mdr_plugin.cli.inputs import GENOTYPES, files_named, files_read
from mdr_plugin.cli.plugin_flags import PluginCommand
from mdr_plugin.cli.report import FIGURES
from mdr_plugin.host.host import Host
from mdr_plugin.host.offers import LABELLER, MEASURE, READER
from mdr_plugin.jobs.progress import ReadingProgress
from mdr_plugin.plugins.settings import Settings
from mdr_plugin.readers.options import ReadOptions

_logger = logging.getLogger(__name__)


@click.command(cls=PluginCommand, kinds=[MEASURE, LABELLER, READER])
@GENOTYPES
@click.option("--model", "models", required=True, multiple=True, metavar="A,B", help="A model. May be repeated.")
@OUT
@FIGURES
@flags(ReadOptions, "Reading")
@flags(Settings, "Method", omit=SEARCH_SETTINGS)
def command(
    host: Host, genotypes: tuple[Path, ...], models: tuple[str, ...], out: Path, formats: list[str], **options: Any
) -> None:
    """Show the cells, effects and interaction test of the models named, with no search.

    Writes PREFIX.html, PREFIX.inspection.json, PREFIX.effects.tsv and PREFIX.cells.tsv.
    """
    from mdr_plugin.outputs.inspection import SUFFIXES, figures_to_save, refuse_a_runs_prefix, write_inspection
    from mdr_plugin.outputs.inspection_text import summarise_inspection

    reading, analysing = host.split(options)
    method = host.method(**analysing)
    inputs = [*genotypes, *files_named(host, method, *reading.values())]
    prepare_outputs(out, SUFFIXES, inputs)
    claim(out, ".json")
    refuse_a_runs_prefix(out)
    with ReadingProgress():
        dataset = api.read_for(method, host, genotypes, reading)
    inspection = inspect_models(dataset, method, [[text] for text in models])
    figures = figures_to_save(inspection, formats)
    prepare_outputs(out, [*SUFFIXES, *figures], [*inputs, *files_read(dataset)])
    write_inspection(inspection, out, figures)
    click.echo(summarise_inspection(inspection))
    _logger.info("Wrote the report %s.html, and beside it the JSON and tables.", out)
