"""`mdr merge`"""

import logging
from collections.abc import Mapping, Sequence
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mdr_plugin import api
from mdr_plugin.cli.destination import OUT, claim, named, prepare_outputs
from mdr_plugin.cli.flags import PATH, flags
from mdr_plugin.cli.inputs import files_named, files_read
from mdr_plugin.cli.log_file import LogFile, log_suffix
from mdr_plugin.cli.plugin_flags import PluginCommand
from mdr_plugin.core.dataset import Dataset
from mdr_plugin.core.errors import InputError
from mdr_plugin.host.host import Host
from mdr_plugin.jobs.progress import ReadingProgress
from mdr_plugin.outputs import SUFFIXES
from mdr_plugin.plugins.options import names_of, options_of
from mdr_plugin.plugins.settings import Method, Settings
from mdr_plugin.readers.formats.pack_file import is_pack
from mdr_plugin.readers.options import ReadOptions

if TYPE_CHECKING:
    from mdr_plugin.analysis.parts import Parts

_logger = logging.getLogger(__name__)
_MOVED = "Files that have moved"
_NO_FILES = {entry.name for holder in (ReadOptions, Settings) for entry in options_of(holder) if not entry.names_files}


@click.command(cls=PluginCommand, only_files=True)
@click.argument("paths", metavar="PART...", nargs=-1, required=True, type=PATH)
@OUT
@click.option("--data", type=PATH, multiple=True, metavar="GENOTYPES", help="The parts' data, if it has moved.")
@flags(Settings, omit=names_of(Settings) - {"threads"})
@flags(ReadOptions, _MOVED, omit=_NO_FILES)
@flags(Settings, _MOVED, omit=_NO_FILES)
@click.pass_obj
def command(
    words: list[str], host: Host, paths: tuple[Path, ...], out: Path, data: tuple[Path, ...], **options: Any
) -> None:
    """Join the files of `mdr run --part` into the result that one run gives.

    The parts record their options and where their data were; a checksum verifies the data. Give --plugin again.
    """
    from mdr_plugin.analysis.parts import merge, read_parts
    from mdr_plugin.cli.recorder import Recorder

    parts = read_parts(paths)
    reading, analysing = host.split(options)
    method = host.method(**parts.run.options | analysing)
    suffixes = [log_suffix(out), *SUFFIXES]
    prepare_outputs(out, suffixes, [*paths, *data])
    claim(out, ".json")
    # The recorded paths start from the parts' folder. Once a file is named here, all start from this one.
    moved = data or options.keys() - {"threads"} or not Path(parts.folder).is_dir()
    folder = Path.cwd() if moved else Path(parts.folder)
    parts = replace(parts, paths=[path.absolute() for path in parts.paths])
    with LogFile(named(out, suffixes[0]), words) as log:
        log.options(parts.reading_options | reading | method.options)
        with chdir(folder), ReadingProgress():
            dataset = _read_again(host, method, parts, data, reading)
            inputs = [folder / path for path in (*files_read(dataset), *files_named(host, method))]
        prepare_outputs(out, suffixes, [*inputs, *host.plugin_files])
        with chdir(folder):
            result = merge(dataset, method, parts)
        Recorder(out, log).finish(result)
    if len(result.signals) < method.settings.signals and not result.signals_exhausted:
        _logger.warning("Parts search one round of --signals. For the next, run them with --condition %s.json.", out)


def _read_again(host: Host, method: Method, parts: "Parts", data: Sequence[Path], moved: Mapping[str, Any]) -> Dataset:
    paths = data or [Path(path) for path in parts.data_paths]
    try:
        return api.read_for(method, host, paths, {**({} if is_pack(paths[0]) else parts.reading_options), **moved})
    except (InputError, FileNotFoundError) as error:
        raise InputError(
            f"{error}\nThe merge reads the parts' data again. If files have moved, name them with --data, --pheno "
            "and the like."
        ) from error
