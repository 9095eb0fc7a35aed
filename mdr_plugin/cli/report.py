"""`mdr report`: the report and its figures, from saved files alone."""

from pathlib import Path

import click

from mdr_plugin.cli.destination import OUT, claim, named, prepare_outputs
from mdr_plugin.cli.flags import PATH, Command
from mdr_plugin.core.errors import UsageError
from mdr_plugin.core.files import changed_together

_FORMATS = ("svg", "pdf", "png")


def _as_formats(context: click.Context, flag: click.Parameter, texts: tuple[str, ...]) -> list[str]:
    formats = ",".join(texts).lower().replace(",", " ").split()
    for name in formats:
        if name not in _FORMATS:
            raise UsageError(f"--figures names the format {name!r}; choose from {', '.join(_FORMATS)}.")
    return formats


FIGURES = click.option(
    "--figures",
    "formats",
    multiple=True,
    metavar="svg,pdf,png",
    callback=_as_formats,
    help="Also save each figure in these formats, as PREFIX.FIGURE.FORMAT.",
)


@click.command(cls=Command)
@click.argument("result_path", metavar="RESULT.json", type=PATH)
@OUT
@click.option(
    "--replication",
    "replication_path",
    type=PATH,
    metavar="FILE",
    help="Also show this PREFIX.replication.json, which mdr predict wrote for the result.",
)
@FIGURES
def command(result_path: Path, out: Path, replication_path: Path | None, formats: list[str]) -> None:
    """Draw the report again from a saved result, as PREFIX.html."""
    from mdr_plugin.outputs.figures import figure_files, figures_of
    from mdr_plugin.outputs.report import write_report
    from mdr_plugin.result import Result
    from mdr_plugin.result.replication_file import load_replication

    result = Result.load(result_path)
    replication = load_replication(replication_path, result) if replication_path else None
    figures = figure_files(figures_of(result), formats)
    prepare_outputs(out, [".html", *figures], filter(None, [result_path, replication_path]))
    claim(out, ".json")
    with changed_together():
        write_report(result, named(out, ".html"), replication)
        for suffix, figure in figures.items():
            figure.save(named(out, suffix))
    for suffix in (".html", *figures):
        click.echo(named(out, suffix))
