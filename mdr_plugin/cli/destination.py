"""`--out PREFIX`, and what a command needs to honour it."""

from pathlib import Path

import click

from mdr_plugin.core.destination import as_prefix, named, prepare_outputs
from mdr_plugin.core.files import claimed

__all__ = ["OUT", "claim", "named", "prepare_outputs"]

OUT = click.option(
    "--out",
    required=True,
    metavar="PREFIX",
    callback=lambda context, flag, text: as_prefix(text),
    help="The start of the output files' names.",
)


def claim(prefix: Path, suffix: str) -> None:
    """Keep other commands from this output, and from those that go with it, until this one ends."""
    click.get_current_context().with_resource(claimed(named(prefix, suffix)))
