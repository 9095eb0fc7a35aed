"""The checks of a reader, on a small file of its format."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from mdr_plugin.core.dataset import Dataset
from mdr_plugin.core.errors import InputError, PluginError
from mdr_plugin.plugins.reader import Reader
from mdr_plugin.readers import read_dataset
from mdr_plugin.readers.options import ReadOptions

_RUBBISH = "This is\nnot a file of genotypes, of any kind at all.\n"


def recognises_its_file(reader: Reader, path: Path) -> None:
    if not _recognises(reader, path):
        raise _fault(reader, f"does not recognise {path}.")


def leaves_other_files_alone(reader: Reader, path: Path) -> None:
    """Every reader is asked about every path, which may be a prefix that names no file."""
    with TemporaryDirectory() as folder:
        picture = Path(folder, "picture.png")
        picture.write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
        for other in (picture, Path(folder, "absent")):
            if _recognises(reader, other):
                raise _fault(reader, f"claims the path {other.name}, which is not of its format.")


def gives_valid_samples_and_calls(reader: Reader, path: Path) -> None:
    """IDs are distinct strings, and each variant has a call of 0, 1, 2 or MISSING for each sample."""
    _read(reader, path)


def reads_alike_twice(reader: Reader, path: Path) -> None:
    """Each part of a split run reads for itself, and all must agree."""
    first, second = ((data.checksum(), data.sample_ids, data.factors) for data in (_read(reader, path) for _ in "12"))
    if first != second:
        raise _fault(reader, f"read {path} differently the second time; keep no state, and keep the file's order.")


def names_all_its_files(reader: Reader, path: Path) -> None:
    """Outputs are kept from overwriting just the files that `files` names."""
    files = _files(reader, path)
    with TemporaryDirectory() as folder:
        for file in files:
            shutil.copy(file, folder)
        try:
            _read(reader, Path(folder, path.name))
        except PluginError as error:
            raise _fault(reader, f"needs more than the files that files() names. {error}") from error


def refuses_a_bad_file(reader: Reader, path: Path) -> None:
    """Rubbish raises InputError, which users see as a message."""
    files = _files(reader, path)
    with TemporaryDirectory() as folder:
        for file in files:
            Path(folder, file.name).write_text(_RUBBISH)
        try:
            read_dataset([Path(folder, path.name)], ReadOptions(format=reader.name), [reader], need_phenotype=False)
        except InputError:
            return
        except PluginError as error:
            raise _fault(reader, f"must raise InputError for a bad file. {error}") from error
    raise _fault(reader, "read genotypes from rubbish; raise InputError.")


def _read(reader: Reader, path: Path) -> Dataset:
    options = ReadOptions(format=reader.name, keep_sex_chromosomes=True)
    try:
        return read_dataset([path], options, [reader], need_phenotype=False)
    except (InputError, OSError) as error:
        raise _fault(reader, f"gave no usable cohort: {error}") from error


def _files(reader: Reader, path: Path) -> list[Path]:
    return [Path(file.path) for file in _read(reader, path).account.files]


def _recognises(reader: Reader, path: Path) -> bool:
    try:
        return reader.recognises(path)
    except Exception as error:
        raise _fault(reader, f"raised {error!r} when asked about {path.name}; return True or False.") from error


def _fault(reader: Reader, what: str) -> PluginError:
    return PluginError(f"The reader {reader.name!r} {what}")


CHECKS = (
    recognises_its_file,
    leaves_other_files_alone,
    gives_valid_samples_and_calls,
    reads_alike_twice,
    names_all_its_files,
    refuses_a_bad_file,
)
