"""`mdr plugins`"""

import click

from mdr_plugin.cli.plugin_flags import PluginCommand
from mdr_plugin.host.fingerprint import fingerprint
from mdr_plugin.host.host import Host
from mdr_plugin.host.offers import KINDS, Offer
from mdr_plugin.plugins.options import flag_of, options_of


@click.command(cls=PluginCommand, kinds=())
@click.option("--fingerprint", "only_digest", is_flag=True, help="Print only a digest of mdr and installed plugins.")
def command(host: Host, only_digest: bool) -> None:
    """List the measures, labellers, validation schemes and readers, each with its package and version."""
    if only_digest:
        click.echo(fingerprint())
        return
    offers = sorted(host.offers, key=lambda offer: KINDS.index(offer.kind))
    rows = [("KIND", "NAME", "PACKAGE", "VERSION", "OPTIONS"), *map(_row, offers)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(text.ljust(width) for text, width in zip(row, widths, strict=True)).rstrip())


def _row(offer: Offer) -> tuple[str, ...]:
    options = " ".join(flag_of(entry.name) for entry in options_of(offer.plugin))
    return offer.kind.noun, offer.name, offer.provider.package, offer.provider.version, options
