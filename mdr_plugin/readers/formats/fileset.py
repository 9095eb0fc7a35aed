"""The formats that are several files with one prefix."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from mdr_plugin.plugins.reader import Reader, Samples
from mdr_plugin.readers.samples.plink_samples import read_plink_samples


class FilesetReader(Reader):
    """A format of several files, named by any one of them or by their prefix. A text member may be compressed."""

    suffixes: ClassVar[tuple[str, ...]]
    """That of the calls comes first."""

    def recognises(self, path: Path) -> bool:
        members = self.files(path)
        return path in members or (not path.is_file() and members[0].is_file())

    def files(self, path: Path) -> Sequence[Path]:
        return self._members(path, self.suffixes)

    def _members(self, path: Path, suffixes: Sequence[str]) -> list[Path]:
        endings = [suffix + compression for suffix in suffixes for compression in ("", ".zst", ".gz")]
        prefix = next((str(path).removesuffix(ending) for ending in endings if path.name.endswith(ending)), str(path))
        members = []
        for suffix in suffixes:
            choices = [Path(prefix + ending) for ending in endings if ending.startswith(suffix)]
            members.append(path if path in choices else next((one for one in choices if one.is_file()), choices[0]))
        return members

    def samples(self, path: Path) -> Samples:
        return read_plink_samples(self.files(path)[-1])
