"""The command that reproduces a result."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from mdr_plugin.outputs.wording import printable
from mdr_plugin.plugins.options import flag_of
from mdr_plugin.result import Result

_COMPANIONS = (".bim", ".fam", ".pvar", ".pvar.zst", ".psam", ".map", ".sample")
_IDLE = {"refit": False, "signals": 0, "interactions": False, "kinship": "auto"}
_FILE_DIGEST = " sha256:"
_WIDTH = 96


def arguments(result: Result) -> list[list[str]]:
    """The words after `mdr run`, each flag grouped with its value. Empty if the data came from no file."""
    files = result.account.files
    genotypes = [file.path for file in files if file.role == "genotypes" and not file.path.endswith(_COMPANIONS)]
    if not genotypes:
        return []
    plugin_files = {text.partition(_FILE_DIGEST)[0] for text in result.versions.values() if _FILE_DIGEST in text}
    options = {**result.account.options, "plugin": sorted(plugin_files), **result.options}
    # The first release had neither option: its p-values were exact at any size, and it looked for no relatives.
    options.setdefault("p_values", result.p_values)
    options.setdefault("kinship", "none")
    options["out"] = "rerun"
    # A result knows a plugin file by its name alone.
    origins = {Path(file.path).name if file.role == "plugin" else file.path: file.origin for file in files}
    groups = [genotypes, *(words for name, value in options.items() for words in _flags(name, value))]
    return [[origins.get(word) or word for word in words] for words in groups]


def command(result: Result) -> str | None:
    """The pipeline's steps come first, if there were any."""
    if not (groups := arguments(result)):
        return None
    lines = ["mdr run"]
    for text in (*map(shlex.quote, groups[0]), *map(shlex.join, groups[1:])):
        if len(lines[-1]) + len(text) < _WIDTH:
            lines[-1] += f" {text}"
        else:
            lines.append(f"    {text}")
    return "\n".join([*_earlier(result), " \\\n".join(lines)])


def _earlier(result: Result) -> list[str]:
    files = result.account.files
    commands = [line for step in result.account.steps for line in step.commands]
    made = dict.fromkeys(file.origin for file in files if file.origin and "/" not in file.origin and not file.recipe)
    if made and not commands:
        commands = [printable(f"# First fetch what earlier steps of the pipeline made: {', '.join(made)}")]
    return commands + [file.recipe for file in files if file.recipe]


def _flags(name: str, value: object) -> Iterator[list[str]]:
    if value is None or _IDLE.get(name) == value:
        return
    if isinstance(value, bool):
        yield [flag_of(name if value else f"no_{name}")]
    elif name == "between" and isinstance(value, list):
        yield from [[flag_of(name), *value]] * bool(value)
    else:
        for item in value if isinstance(value, list | tuple) else [value]:
            yield [flag_of(name), str(item)]
