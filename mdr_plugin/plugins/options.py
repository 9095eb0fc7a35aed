"""Options are the typed fields of a dataclass; the command line and the Python API are made from them."""

import hashlib
import math
import numbers
import os
from collections.abc import Iterable, Mapping
from dataclasses import MISSING, Field, dataclass, field, fields, is_dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from mdr_plugin.core.errors import UsageError

T = TypeVar("T")

_WANTED = {bool: "True or False", int: "a whole number", float: "a number", str: "text", Path: "a path"}
_ACCEPTED: dict[type, Any] = {
    int: str | numbers.Integral,
    float: str | numbers.Real,
    str: str | numbers.Real,
    Path: str | os.PathLike,
}
_GRM_ENDINGS = (".grm.bin", ".grm", ".grm.gz", ".grm.zst", ".grm.sp", ".rel", ".rel.gz", ".rel.zst", ".rel.bin")


def option(default: Any, help: str, metavar: str | None = None, *, words: int = 1) -> Any:
    """Declare a field with the text that `--help` shows. The flag of a tuple may take several `words` at once."""
    return field(default=default, metadata={"help": help, "metavar": metavar, "words": words})


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass(frozen=True)
class Option:
    """What a field's annotation and metadata say."""

    name: str
    type: type
    default: object
    help: str
    metavar: str | None
    choices: tuple[object, ...]
    repeated: bool
    optional: bool
    words: int

    @property
    def form(self) -> str:
        return "no value" if self.type is bool else "several values" if self.repeated else "one value"

    @property
    def keywords(self) -> list[str]:
        """The values that are no path, of text whose metavar is like `auto|none|FILE`."""
        *words, last = (self.metavar or "").split("|")
        return words if self.type is str and last == "FILE" else []

    @property
    def names_files(self) -> bool:
        return self.type is Path or bool(self.keywords)

    def files(self, value: Any) -> list[Path]:
        """Return the files that a value of this option stands for."""
        values = (value if self.repeated else [value]) if value and self.names_files else []
        paths = [Path(one) for one in values if one not in self.keywords]
        return [file for path in paths for file in _members(path)] if self.keywords else paths

    def parse(self, value: Any) -> object:
        """Give a value, typed at the command line or passed in Python, the field's type."""
        if value is None and self.optional:
            return None
        if not self.repeated:
            return self._parse_one(value)
        several = isinstance(value, Iterable) and not isinstance(value, str)
        return tuple(self._parse_one(item) for item in (value if several else [value]))

    def _parse_one(self, value: Any) -> object:
        if self.keywords and isinstance(value, os.PathLike):
            return os.fspath(value)
        try:
            if self.type is bool:
                fits = value in (True, False)
            else:
                fits = isinstance(value, _ACCEPTED[self.type]) and not isinstance(value, bool)
            parsed = self.type(value) if fits else None
            finite = not isinstance(parsed, float) or math.isfinite(parsed)  # JSON has no other numbers.
            if fits and finite and (not self.choices or parsed in self.choices):
                return parsed
        except ValueError:
            pass
        wanted = "one of " + ", ".join(map(str, self.choices)) if self.choices else _WANTED[self.type]
        if self.keywords:
            wanted = f"{', '.join(map(repr, self.keywords))} or a path"
        raise UsageError(f"{flag_of(self.name)} is {value!r}; give {wanted}.")


def options_of(holder: type) -> list[Option]:
    """Describe the options of a class; it has none unless it is a dataclass."""
    if not is_dataclass(holder):
        return []
    annotations = get_type_hints(holder)
    return [_describe(entry, annotations[entry.name]) for entry in fields(holder) if entry.init]


def _describe(entry: Field[Any], annotation: Any) -> Option:
    members = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
    kind, *others = (member for member in members if member is not NoneType)
    if repeated := get_origin(kind) is tuple:
        kind = get_args(kind)[0]
    if choices := get_args(kind) if get_origin(kind) is Literal else ():
        kind = type(choices[0])
    if others or kind not in _WANTED:
        raise TypeError(
            f"the option {entry.name} has the type {annotation}; use bool, int, float, str, Path or a Literal"
        )
    default = entry.default if entry.default_factory is MISSING else entry.default_factory()
    help, metavar = entry.metadata.get("help", ""), entry.metadata.get("metavar")
    optional, words = NoneType in members or default is None, entry.metadata.get("words", 1)
    return Option(entry.name, kind, default, help, metavar, choices, repeated, optional, words)


def names_of(holder: type) -> set[str]:
    return {entry.name for entry in options_of(holder)}


def build(holder: type[T], given: Mapping[str, object]) -> T:
    """Make an instance from those of the given options that are its own."""
    options = options_of(holder)
    for entry in options:
        if entry.default is MISSING and entry.name not in given:
            owner = getattr(holder, "name", holder.__name__)
            raise UsageError(f"{owner} needs {flag_of(entry.name)}. {entry.help}".strip())
    return holder(**{entry.name: entry.parse(given[entry.name]) for entry in options if entry.name in given})


def given_to(holder: object) -> dict[str, object]:
    """Return the options of an instance that differ from their defaults."""
    return {one.name: value for one in options_of(type(holder)) if (value := getattr(holder, one.name)) != one.default}


def files_of(holder: object) -> dict[str, list[Path]]:
    """Return the files that each option of an instance names, if it names any."""
    return {one.name: files for one in options_of(type(holder)) if (files := one.files(getattr(holder, one.name)))}


def _members(path: Path) -> list[Path]:
    return [file for files in grms_named(path) for file in files] or [path]


def grms_named(path: Path) -> list[tuple[Path, Path]]:
    """Return each matrix that a path may mean, with its ID file. The path is one of the two, or their prefix."""
    name = str(path)
    if name.endswith(_GRM_ENDINGS) and os.path.isfile(name):
        meant = [(name.removesuffix(ending), ending) for ending in _GRM_ENDINGS if name.endswith(ending)]
    else:
        start = name.removesuffix(".id")
        meant = [(start[:-4], ending) for ending in _GRM_ENDINGS if start.endswith(ending[:4])]
        meant += [(name, ending) for ending in _GRM_ENDINGS]
    return [(Path(stem + end), Path(f"{stem}{end[:4]}.id")) for stem, end in meant if os.path.isfile(stem + end)]


def digests_of(*holders: object) -> dict[str, str]:
    """Identify each option that names files by their content, unless one is absent or a pipe."""
    digests = {}
    for name, paths in (entry for holder in holders for entry in files_of(holder).items()):
        if all(path.is_file() or path.is_dir() for path in paths):
            digests[name] = ",".join(map(_digest, paths))
    return digests


def _digest(path: Path) -> str:
    if path.is_dir():
        members = [(str(file.relative_to(path)), _digest(file)) for file in sorted(path.rglob("*")) if file.is_file()]
        return hashlib.sha256(repr(members).encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
