"""Sorts the files of several analyses into results and their replications, by name."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from mdr_plugin.core.errors import InputError, UsageError
from mdr_plugin.result import file, replication_file
from mdr_plugin.result.replication_file import SUFFIX, read_json

_REMEDY = f"Give each analysis's NAME.json, and its NAME{SUFFIX} if it has one."


class Analysis(NamedTuple):
    name: str
    result: Path | None
    """None if it failed."""
    replication: Path | None
    replication_failed: bool


def collect(paths: Iterable[Path], failed: Sequence[str], failed_replications: Sequence[str]) -> list[Analysis]:
    """A result's name may end as another kind's does, so the content decides."""
    results: dict[str, Path | None] = {}
    replications: dict[str, Path | None] = {}
    for path in paths:
        kind = read_json(path, _REMEDY)[0].format
        if kind == file.FORMAT:
            _add(results, path.name.removesuffix(".json"), path)
        elif kind == replication_file.FORMAT:
            _add(replications, path.name.removesuffix(SUFFIX), path)
        elif not path.name.endswith("_mqc.json"):
            raise InputError(f"{path} is neither a result nor a replication. {_REMEDY}")
    for name in sorted(replications.keys() - results.keys()):
        raise InputError(f"{replications[name]} is a replication, but no result is named {name}.json. {_REMEDY}")
    for name in failed:
        _add(results, name, None)
    for name in failed_replications:
        if not results.get(name) or name in replications:
            raise UsageError(f"--failed-replication is {name}; name an analysis that has a result and no replication.")
    if not results:
        raise UsageError("No analysis is given. Give results, or name those that failed with --failed.")
    return [
        Analysis(name, results[name], replications.get(name), name in failed_replications) for name in sorted(results)
    ]


def _add(named: dict[str, Path | None], name: str, path: Path | None) -> None:
    if not name.strip():
        raise UsageError(f"{path or '--failed'} gives its row no name. Give each analysis one.")
    if name in named:
        first, second = (one or f"--failed {name}" for one in (named[name], path))
        raise UsageError(f"{first} and {second} are both named {name}. Give each analysis once, with its own name.")
    named[name] = path
