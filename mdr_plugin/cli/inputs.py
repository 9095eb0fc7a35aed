"""The files that a command reads, which its outputs must not overwrite."""

from pathlib import Path

import click

from mdr_plugin.cli.flags import PATH
from mdr_plugin.core.dataset import Dataset
from mdr_plugin.host.host import Host
from mdr_plugin.plugins.options import files_of
from mdr_plugin.plugins.settings import Method

GENOTYPES = click.argument("genotypes", metavar="GENOTYPES...", nargs=-1, required=True, type=PATH)


def method_files(host: Host, method: Method) -> dict[Path, str]:
    """Return the plugin files and the files that the method's options name, each with its role."""
    files = dict.fromkeys(host.plugin_files, "plugin")
    for holder in (method.settings, *method.plugins.values()):
        files |= {path: name.replace("_", " ") for name, paths in files_of(holder).items() for path in paths}
    return files


def files_named(host: Host, method: Method, *values: object) -> list[Path]:
    """Return the method's files, and those of `values` that are paths."""
    return [value for value in (*method_files(host, method), *values) if isinstance(value, Path)]


def files_read(dataset: Dataset) -> list[Path]:
    return [Path(file.path) for file in dataset.account.files]
