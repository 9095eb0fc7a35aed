"""`mdr gather`"""

import logging
from pathlib import Path

import click

from mdr_plugin.cli.destination import OUT, claim, prepare_outputs
from mdr_plugin.cli.flags import PATH, Command

_logger = logging.getLogger(__name__)


@click.command(cls=Command)
@click.argument("paths", metavar="RESULT.json...", nargs=-1, type=PATH)
@click.option("--failed", multiple=True, metavar="NAME", help="An analysis with no result, which still counts.")
@click.option("--failed-replication", multiple=True, metavar="NAME", help="An analysis whose replication failed.")
@OUT
def command(paths: tuple[Path, ...], failed: tuple[str, ...], failed_replication: tuple[str, ...], out: Path) -> None:
    """Put several analyses in one table, with their p-values corrected for their number.

    Writes PREFIX.tsv, and PREFIX_mqc.json for MultiQC. A NAME.replication.json among the files joins the row of
    NAME.json.
    """
    from mdr_plugin.outputs.gathered import SUFFIXES, gather, refuse_other_files, summarise_gathered, write_gathered
    from mdr_plugin.outputs.wording import printable
    from mdr_plugin.result.collection import collect

    analyses = collect(paths, failed, failed_replication)
    prepare_outputs(out, SUFFIXES, [path for one in analyses for path in (one.result, one.replication) if path])
    refuse_other_files(out)
    claim(out, ".tsv")
    table = gather(analyses)
    write_gathered(table, out)
    for warning in table.warnings:
        _logger.warning("%s", printable(warning))
    click.echo(summarise_gathered(table))
