"""Files that appear whole or not at all, alone or together, and have one writer at a time."""

import fcntl
import os
import stat
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from mdr_plugin.core.errors import InputError

_Drafts = dict[Path, Path | None]
"""The draft that is to replace each file, or None if the file is to go."""
_pending: ContextVar[_Drafts | None] = ContextVar("pending", default=None)


@contextmanager
def written_whole(path: Path, as_private_as: Sequence[Path] = ()) -> Iterator[Path]:
    """Yield a draft path with the same extension, which becomes `path` if the block ends well.

    Whoever cannot read all the files of `as_private_as` cannot read this one.
    """
    draft = _hidden(path, "draft")
    with changed_together() as pending, _naming(path, draft):
        pending[path] = draft
        if as_private_as:
            _restrict(draft, as_private_as)
        yield draft


def remove(path: Path) -> None:
    with changed_together() as pending:
        pending[path] = None


@contextmanager
def changed_together() -> Iterator[_Drafts]:
    """Put off what `written_whole` and `remove` do in this block until it has ended well."""
    if (outer := _pending.get()) is not None:
        yield outer
        return
    pending: _Drafts = {}
    token = _pending.set(pending)
    try:
        yield pending
        _exchange(pending)
    finally:
        _pending.reset(token)
        for draft in filter(None, pending.values()):
            draft.unlink(missing_ok=True)


def _exchange(drafts: _Drafts) -> None:
    """All the old files leave before a new one comes, so that not even a killed process mixes the two."""
    alone = len(drafts) == 1 and all(drafts.values())
    leaving = [] if alone else [(path, _hidden(path, "old")) for path in drafts if os.path.lexists(path)]
    coming = [(draft, path) for path, draft in drafts.items() if draft]
    done = []
    try:
        for source, target in (*leaving, *coming):
            with _naming(source if source in drafts else target, source):
                source.replace(target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            target.replace(source)
        raise
    for _, old in leaving:
        old.unlink()


def _hidden(path: Path, role: str) -> Path:
    return path.with_name(f".{role}-{uuid.uuid4().hex[:12]}{path.suffix}")


@contextmanager
def _naming(path: Path, stand_in: Path) -> Iterator[None]:
    """A full disk names no file, and a draft's name means nothing to the user."""
    try:
        yield
    except OSError as error:
        if error.filename not in (None, stand_in, str(stand_in)):
            raise
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error


def _restrict(draft: Path, sources: Sequence[Path]) -> None:
    draft.touch()
    own, shared = draft.stat(), draft.resolve().parents
    mode = stat.S_IMODE(own.st_mode)
    # A pipe does not show who may read its source, and is how decrypted data come.
    if any(source.is_fifo() for source in sources):
        mode &= stat.S_IRWXU
    for source in (source.resolve() for source in sources if source.is_file()):
        # A closed folder guards its files too, but one that holds the draft as well does so for both.
        for path in (source, *(folder for folder in source.parents if folder not in shared)):
            status = path.stat()
            of_group, of_others = (stat.S_IRGRP, stat.S_IROTH) if path == source else (stat.S_IXGRP, stat.S_IXOTH)
            if not status.st_mode & of_others:
                mode &= ~stat.S_IRWXO
            if not status.st_mode & (of_group if status.st_gid == own.st_gid else of_others):
                mode &= ~stat.S_IRWXG
    if mode != stat.S_IMODE(own.st_mode):
        draft.chmod(mode)


@contextmanager
def claimed(path: Path) -> Iterator[None]:
    """Refuse to go on while another command is to write this file. A claim cannot outlive its process."""
    lock = path.with_name(f".{path.name}.lock")
    while True:
        with lock.open("a") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(
                    f"Another run is in progress that will write {path}. Give each run and each part its own --out."
                ) from None
            except OSError:
                pass  # Some clusters' file systems have no locks, and must still be usable.
            # The last holder may have removed the file between our opening and locking it.
            try:
                if not os.path.samestat(lock.stat(), os.fstat(file.fileno())):
                    continue
            except FileNotFoundError:
                continue
            try:
                yield
            finally:
                lock.unlink(missing_ok=True)
            return
