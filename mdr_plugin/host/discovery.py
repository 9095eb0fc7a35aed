"""Where plugins come from: this package, installed distributions, and single files."""

import hashlib
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from importlib import import_module, metadata
from pathlib import Path
from types import ModuleType

from mdr_plugin.core.errors import InputError
from mdr_plugin.plugins.hooks import PROJECT

DISTRIBUTION = "mdr-plugin"


@dataclass(frozen=True)
class Provider:
    package: str
    version: str
    load: Callable[[], object]
    """Imports the object that holds the hooks."""
    installed: bool = False
    """Found through an entry point, and so present in runs that never asked for it."""

    def __str__(self) -> str:
        return f"{self.package} {self.version}"


def discover(plugin_files: Iterable[Path]) -> list[Provider]:
    built_in = Provider(DISTRIBUTION, metadata.version(DISTRIBUTION), partial(import_module, f"{__package__}.built_in"))
    installed = [
        Provider(entry.dist.name, entry.dist.version, entry.load, installed=True)
        for entry in metadata.entry_points(group=PROJECT)
        if entry.dist
    ]
    # A file given twice is one plugin, not two that dispute their names.
    files = {provider.version: provider for provider in map(_file_source, plugin_files)}
    return [built_in, *sorted(installed, key=str), *files.values()]


def _file_source(path: Path) -> Provider:
    """A file's version is its digest, so that parts and checkpoints of an edited plugin do not mix."""
    if not path.is_file():
        raise InputError(f"--plugin {path}: there is no such file. Give the path of a Python file.")
    code = path.read_bytes()
    digest = hashlib.sha256(code).hexdigest()[:12]
    module_name = f"{path.stem} sha256:{digest}".replace(".", "_")
    return Provider(path.name, f"sha256:{digest}", partial(_execute, code, path, module_name))


def _execute(code: bytes, path: Path, name: str) -> ModuleType:
    """Run the very bytes that were digested; an import could use stale bytecode."""
    module = ModuleType(name)
    module.__file__ = str(path.resolve())
    sys.modules[name] = module  # Dataclasses look their module up.
    exec(compile(code, module.__file__, "exec"), vars(module))
    return module
