"""`mdr report`: the report and its figures, from a saved result alone."""

from pathlib import Path

import click

from mdr_plugin.cli.destination import OUT, claim, named, prepare_outputs
from mdr_plugin.cli.flags import PATH, Command
from mdr_plugin.core.files import changed_together


@click.command(cls=Command)
@click.argument("result_path", metavar="RESULT.json", type=PATH)
@OUT
@click.option(
    "--figures",
    "formats",
    multiple=True,
    metavar="svg,pdf,png",
    help="Also save each figure in these formats, as PREFIX.FIGURE.FORMAT.",
)
def command(result_path: Path, out: Path, formats: tuple[str, ...]) -> None:
    """Draw the report again from a saved result, as PREFIX.html."""
    from mdr_plugin.outputs.figures import figure_files
    from mdr_plugin.outputs.report import write_report
    from mdr_plugin.result import Result

    result = Result.load(result_path)
    figures = figure_files(result, ",".join(formats).lower().replace(",", " ").split())
    prepare_outputs(out, [".html", *figures], [result_path])
    claim(out, ".json")
    with changed_together():
        write_report(result, named(out, ".html"))
        for suffix, figure in figures.items():
            figure.save(named(out, suffix))
    for suffix in (".html", *figures):
        click.echo(named(out, suffix))
