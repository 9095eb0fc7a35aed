"""The files of work that was split into parts, whether of a run or of a power study."""

from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import Protocol, Self, TypeVar

from mdr_plugin.core.errors import InputError, UsageError

_MOST_LISTED = 20


class Share(Protocol):
    """What a part's file says of itself."""

    @property
    def part(self) -> int: ...

    @property
    def parts(self) -> int: ...

    def difference(self, other: Self) -> str | None:
        """Say why the other is not a part of the same work, if it is not."""


S = TypeVar("S", bound=Share)


def complete_set(paths: Sequence[Path], read: Callable[[Path], S]) -> list[S]:
    """Read the files, and check that they are all the parts of one run, each once."""
    shares, found = list(map(read, paths)), dict[int, Path]()
    for path, share in zip(paths, shares, strict=True):
        if difference := share.difference(shares[0]):
            raise InputError(f"{path} and {paths[0]} are not parts of one run: {difference}. Run the odd one again.")
        if share.part in found:
            raise InputError(f"{path} and {found[share.part]} are both part {share.part}. Give each part once.")
        found[share.part] = path
    parts = shares[0].parts
    if count := parts - len(found):
        missing = islice((f"{part}/{parts}" for part in range(1, parts + 1) if part not in found), _MOST_LISTED)
        more = f" and {count - _MOST_LISTED:,} more" if count > _MOST_LISTED else ""
        raise InputError(f"Parts are missing: {', '.join(missing)}{more}. Run them with --part, and give them all.")
    return shares


def spare_other_part(path: Path, own: S, read: Callable[[Path], S]) -> None:
    """Refuse to write a part over another of the same run."""
    try:
        earlier = read(path)
    except (InputError, FileNotFoundError):
        return
    if earlier.part != own.part and not own.difference(earlier):
        raise UsageError(f"{path} is part {earlier.part} of this run, and would be lost. Give each part its own --out.")
