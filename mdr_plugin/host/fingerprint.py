"""A digest of the installed code that a result depends on."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from mdr_plugin.host.discovery import DISTRIBUTION
from mdr_plugin.plugins.hooks import PROJECT


def fingerprint() -> str:
    """Versions alone would miss an edit to a checkout, or a plugin that is built again under its old number."""
    packages = {("mdr_plugin", DISTRIBUTION)}
    packages |= {(entry.module, entry.dist.name) for entry in metadata.entry_points(group=PROJECT) if entry.dist}
    digest = hashlib.sha256()
    for module, distribution in sorted(packages):
        digest.update(repr([module, *_versions(distribution)]).encode())
        for name, path in _files(module.partition(".")[0]):
            digest.update(name.encode(errors="replace") + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def _versions(distribution: str) -> Iterator[str]:
    """Its own, and those of the packages that it needs."""
    needed = [line for line in metadata.requires(distribution) or () if "extra ==" not in line]
    for name in (distribution, *(re.split(r"[^\w.-]", line)[0] for line in needed)):
        with suppress(metadata.PackageNotFoundError):
            yield f"{name} {metadata.version(name)}"


def _files(package: str) -> Iterator[tuple[str, Path]]:
    spec = find_spec(package)
    if spec and spec.submodule_search_locations:
        for folder in map(Path, spec.submodule_search_locations):
            for path in sorted(folder.rglob("*")):
                if path.is_file() and "__pycache__" not in path.parts:
                    yield str(path.relative_to(folder)), path
    elif spec and spec.origin:
        yield package, Path(spec.origin)
